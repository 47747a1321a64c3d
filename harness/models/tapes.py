"""A round's HTTP cassette, in vcrpy's format.

`vcr.use_cassette` patches the whole process and saves on exit, so concurrent rounds mix their
calls and a crash loses them. A tape belongs to one round, and is on disk after every call.
"""

from collections import defaultdict
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from typing import Any

import orjson
from pydantic_core import to_json
from vcr.request import Request
from vcr.serialize import deserialize, serialize

from harness import files
from harness.errors import FileError
from harness.game.records import Role

MAX_TAPE_BYTES = 256 * 2**20
Slot = tuple[int, Role]
"""The turn and the role that a call belongs to."""


class _Json:
    """vcrpy's JSON layout, written faster, and as ASCII since vcrpy reads in the locale's codec."""

    deserialize = staticmethod(orjson.loads)

    @staticmethod
    def serialize(cassette: dict[str, Any]) -> bytes:
        return to_json(cassette, indent=2, ensure_ascii=True) + b"\n"


@dataclass
class Call:
    url: str
    request: bytes
    response: bytes
    ms: int
    served: bool = False

    def __post_init__(self) -> None:
        self.asked = orjson.loads(self.request)
        self.answered = orjson.loads(self.response)


class Tape:
    """Without a path, the calls are kept in memory only."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.calls: dict[Slot, list[Call]] = defaultdict(list)
        self._requests: list[Request] = []
        self._responses: list[dict[str, Any]] = []
        if path and path.exists():
            self._load(path)

    def _load(self, path: Path) -> None:
        data = files.read_bytes(path, MAX_TAPE_BYTES)
        try:
            self._requests, self._responses, *_ = deserialize(data, _Json)
            for request, response in zip(self._requests, self._responses, strict=True):
                slot = int(request.headers["x-harness-turn"]), request.headers["x-harness-role"]
                ms = int(response["headers"]["x-harness-ms"][0])
                self.calls[slot].append(
                    Call(request.uri, request.body, response["body"]["string"], ms)
                )
        except (ValueError, LookupError, TypeError, AttributeError):
            message = "is not a whole HTTP cassette. Restore it from version control."
            raise FileError(path, message) from None

    def find(self, slot: Slot, body: Any) -> Call | None:
        """The first saved call with this request that has not been served yet."""
        return next((c for c in self.calls[slot] if not c.served and c.asked == body), None)

    def save(self, slot: Slot, call: Call) -> None:
        """Keep a call. Its headers are ours alone, so no key, cookie or account id can be."""
        json = {"content-type": ["application/json"]}
        tags = {"x-harness-turn": str(slot[0]), "x-harness-role": slot[1]}
        self.calls[slot].append(call)
        self._requests.append(Request("POST", call.url, call.request, json | tags))
        self._responses.append(
            {
                "status": {"code": 200, "message": "OK"},
                "headers": json | {"x-harness-ms": [str(call.ms)]},
                "body": {"string": call.response},
            }
        )
        if self.path:
            cassette = {"requests": self._requests, "responses": self._responses}
            files.replace(self.path, serialize(cassette, _Json))

    def diff(self, slot: Slot, body: Any) -> str | None:
        """How a request differs from the one recorded in its place, if one was."""
        if not (waiting := [call for call in self.calls[slot] if not call.served]):
            return None
        recorded, today = _lines(waiting[-1].asked), _lines(body)
        return "\n".join(unified_diff(recorded, today, "recorded", "today", n=2, lineterm=""))


def _lines(body: Any) -> list[str]:
    """A request with its prompts unfolded, so that a diff shows the one line that changed."""
    text = orjson.dumps(body, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS).decode()
    return text.replace("\\n", "\n").splitlines()
