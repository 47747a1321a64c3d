"""A round's HTTP cassette, in vcrpy's format.

`vcr.use_cassette` patches the whole process and saves on exit, so concurrent rounds mix their
calls and a crash loses them. A cassette belongs to one round, and is on disk after every call.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import unified_diff
from itertools import chain
from pathlib import Path
from typing import Any

import httpx2
import orjson
from pydantic_core import to_json
from vcr.request import Request
from vcr.serialize import deserialize, serialize

from harness import files
from harness.errors import FileError
from harness.game.records import Role
from harness.models.completions import dig
from harness.models.release import release

MAX_BYTES = 256 * 2**20
_TOKEN_CAPS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}
TurnRole = tuple[int, Role]
"""The turn and the role that a call belongs to."""


class _Json:
    """vcrpy's JSON layout, written faster, and as ASCII since vcrpy reads in the locale's codec."""

    deserialize = staticmethod(orjson.loads)

    @staticmethod
    def serialize(cassette: dict[str, Any]) -> bytes:
        return to_json(cassette, indent=2, ensure_ascii=True) + b"\n"


@dataclass(eq=False)
class Call:
    url: str
    request: bytes
    response: bytes
    ms: int
    served: bool = False
    borrowed: bool = False
    """Another round paid for it."""
    release: str | None = field(default_factory=release)

    def __post_init__(self) -> None:
        body = orjson.loads(self.request)
        self.asked, self.cap = _uncapped(body), token_cap(body)
        self.answered = orjson.loads(self.response)

    @property
    def is_earlier(self) -> bool:
        return self.release != release()

    @property
    def messages(self) -> list[str]:
        chat = self.asked.get("messages") or self.asked.get("input") or []
        return [str(dig(message, "content")) for message in chat]

    def went_to(self, base_url: str) -> bool:
        return self.url.startswith(f"{str(httpx2.URL(base_url)).rstrip('/')}/")

    def is_about(self, model: str, texts: Iterable[str]) -> bool:
        """Whether it put these texts to that model, in whatever wording around them."""
        sent = "\n".join(self.messages)
        return self.asked.get("model") == model and all(
            text in sent or json.dumps(text, ensure_ascii=False)[1:-1] in sent for text in texts
        )


def token_cap(body: dict[str, Any]) -> int:
    return max((body[name] for name in _TOKEN_CAPS if type(body.get(name)) is int), default=0)


def _uncapped(body: dict[str, Any]) -> dict[str, Any]:
    """Another token cap does not make a saved reply worth paying for again."""
    return body | dict.fromkeys(body.keys() & _TOKEN_CAPS)


class HttpCassette:
    """Without a path, the calls are kept in memory only."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.calls: dict[TurnRole, list[Call]] = defaultdict(list)
        self._spare: dict[TurnRole, list[Call]] = defaultdict(list)
        self._requests: list[Request] = []
        self._responses: list[dict[str, Any]] = []
        if path and path.exists():
            self._load(path)

    def _load(self, path: Path) -> None:
        data = files.read_bytes(path, MAX_BYTES)
        try:
            self._requests, self._responses, *_ = deserialize(data, _Json)
            for request, response in zip(self._requests, self._responses, strict=True):
                place = int(request.headers["x-harness-turn"]), request.headers["x-harness-role"]
                ms = int(response["headers"]["x-harness-ms"][0])
                borrowed = "x-harness-borrowed" in response["headers"]
                body = response["body"]["string"]
                made_by = request.headers.get("x-harness-release")
                self.calls[place].append(
                    Call(request.uri, request.body, body, ms, borrowed=borrowed, release=made_by)
                )
        except (ValueError, LookupError, TypeError, AttributeError):
            message = "is not a whole HTTP cassette. Restore it from version control."
            raise FileError(path, message) from None

    def borrow(self, path: Path, their_turn: int, turn: int) -> None:
        """Let `find` draw on the calls of a ruling that another round left half made."""
        for (number, role), calls in HttpCassette(path).calls.items():
            if number == their_turn:
                self._spare[turn, role] += (replace(call, borrowed=True) for call in calls)

    def find(self, place: TurnRole, body: Any) -> Call | None:
        """The first saved call with this request that has not been served yet."""
        asked = _uncapped(body)
        waiting = chain(self.calls[place], self._spare[place])
        found = next((call for call in waiting if not call.served and call.asked == asked), None)
        if found and found not in self.calls[place]:
            self.save(place, found)
        return found

    def find_earlier(self, place: TurnRole, model: str, about: Iterable[str]) -> Call | None:
        """A call that an earlier release paid for, in a ruling that it left half made."""
        waiting = (call for call in self.calls[place] if not call.served and call.is_earlier)
        return next((call for call in waiting if call.is_about(model, about)), None)

    def save(self, place: TurnRole, call: Call) -> None:
        """Keep a call. Its headers are ours alone, so no key, cookie or account id can be."""
        kind = {"content-type": ["application/json"]}
        tags = {"x-harness-turn": str(place[0]), "x-harness-role": place[1]}
        if call.release:
            tags["x-harness-release"] = call.release
        marks = {"x-harness-ms": [str(call.ms)]}
        if call.borrowed:
            marks["x-harness-borrowed"] = ["1"]
        self.calls[place].append(call)
        self._requests.append(Request("POST", call.url, call.request, kind | tags))
        self._responses.append(
            {
                "status": {"code": 200, "message": "OK"},
                "headers": kind | marks,
                "body": {"string": call.response},
            }
        )
        if self.path:
            cassette = {"requests": self._requests, "responses": self._responses}
            files.replace(self.path, serialize(cassette, _Json))

    def diff(self, place: TurnRole, body: Any) -> str | None:
        """How a request differs from the one recorded in its place, if one was."""
        if not (waiting := [call for call in self.calls[place] if not call.served]):
            return None
        recorded, today = _lines(waiting[-1].asked), _lines(_uncapped(body))
        return "\n".join(unified_diff(recorded, today, "recorded", "today", n=2, lineterm=""))


def _lines(body: Any) -> list[str]:
    """A request with its prompts unfolded, so that a diff shows the one line that changed."""
    text = orjson.dumps(body, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS).decode()
    return text.replace("\\n", "\n").splitlines()
