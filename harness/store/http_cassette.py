"""A recording's model calls, in vcrpy's JSON format.

`vcr.use_cassette` patches the whole process and saves on exit, so concurrent rounds mix their
calls and a crash loses them. Here a file belongs to one recording, and is on disk after each call.
"""

import json
import os
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from difflib import unified_diff
from functools import cached_property
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any

import orjson
from pydantic_core import to_json

from harness import files
from harness.errors import FileError
from harness.game.canon import digest
from harness.game.records import Role
from harness.store.release import release

MAX_BYTES = 256 * 2**20
TOKEN_CAPS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}
_BILLING = {"service_tier", "prompt_cache_options"}
_START, _END_OF_CALL, _END = b'{\n  "version": 1,\n  "interactions": [', b"\n    }", b"\n  ]\n}\n"
TurnRole = tuple[int, Role]
"""The turn and the role that a call belongs to."""


@dataclass(eq=False)
class Call:
    url: str
    request: bytes
    response: bytes
    ms: int
    served: bool = False
    borrowed: bool = False
    """Whether another round paid for the call, as part of a ruling that it left half made."""
    release: str | None = field(default_factory=release)
    key: str | None = None
    """The call's `call_key`. The built-in panel's calls have none."""
    table: str | None = None
    """The table of `harness.toml` that a user's code named as its model."""
    at: datetime | None = None
    cost: float | None = None
    """The cost at the prices of the call's day. It is only shown, as totals use today's prices."""
    taken_from: str | None = None
    """The round that this Guesser's call was copied from. It counts in both rounds' costs."""

    @cached_property
    def asked(self) -> dict[str, Any]:
        return _asked(orjson.loads(self.request))

    @cached_property
    def answered(self) -> Any:
        return orjson.loads(self.response)

    @property
    def cap(self) -> int:
        return token_cap(orjson.loads(self.request))

    @property
    def is_earlier(self) -> bool:
        return self.release != release()

    def is_about(self, model: str, texts: Iterable[str]) -> bool:
        """Tell whether the call put these texts to that model, in whatever wording around them."""
        return self.asked.get("model") == model and _holds(self.request, texts)

    def said(self, text: str) -> bool:
        return _holds(self.response, [text])


def _holds(body: bytes, texts: Iterable[str]) -> bool:
    """Tell whether a body holds every text. A message that is itself JSON escapes them twice."""
    whole = json.dumps(orjson.loads(body), ensure_ascii=False)
    once = (json.dumps(text, ensure_ascii=False)[1:-1] for text in texts)
    return all(
        text in whole or json.dumps(text, ensure_ascii=False)[1:-1] in whole for text in once
    )


def call_key(url: str, body: dict[str, Any], sample: int = 0) -> str:
    """Return a call's key within its turn. `sample` counts the equal requests before it."""
    return digest([url, _asked(body), token_cap(body), sample], 20)


def token_cap(body: dict[str, Any]) -> int:
    return max((body[name] for name in TOKEN_CAPS if type(body.get(name)) is int), default=0)


def _asked(body: dict[str, Any]) -> dict[str, Any]:
    """Return a request without the parts whose change is no reason to pay for a new reply.

    They are the token cap, the way of billing, and the guards against OpenRouter's defaults.
    """
    kept = {name: value for name, value in body.items() if name not in _BILLING}
    if isinstance(plugins := kept.get("plugins", []), list):
        kept["plugins"] = [p for p in plugins if not isinstance(p, dict) or p.get("enabled", True)]
    if isinstance(routing := kept.get("provider"), dict):
        kept["provider"] = routing | {"require_parameters": None}
    return kept | dict.fromkeys(body.keys() & TOKEN_CAPS)


class HttpCassette:
    """The saved calls of one recording. Without a path, they are kept in memory only."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.calls: dict[TurnRole, list[Call]] = defaultdict(list)
        self._spare: dict[TurnRole, list[Call]] = defaultdict(list)
        self._end: int | None = None
        """The offset at which the next call goes, or None if the file must be written whole."""
        self._saving = Lock()
        if path and path.exists():
            self._load(path)

    def _load(self, path: Path) -> None:
        data = files.read_bytes(path, MAX_BYTES)
        if data.endswith(_END):
            self._end = len(data) - len(_END)
        elif data.startswith(_START) and _END_OF_CALL in data:
            # A crash tore the last call. The journal has noted it, and counts it as lost.
            data = data.rpartition(_END_OF_CALL)[0] + _END_OF_CALL + _END
        try:
            for interaction in orjson.loads(data)["interactions"]:
                place, call = _call_in(interaction["request"], interaction["response"])
                self.calls[place].append(call)
        except (ValueError, LookupError, TypeError, AttributeError):
            message = "is not a whole HTTP cassette. Restore it from version control."
            raise FileError(path, message) from None

    @property
    def size(self) -> int:
        return self._end or 0

    def attempts(self, place: TurnRole, key: str | None) -> list[Call]:
        """Return the saved attempts at one call, or without a key, all calls of the role's turn."""
        return [call for call in self.calls.get(place, ()) if key in (None, call.key)]

    def borrow(self, path: Path, their_turn: int, turn: int) -> None:
        """Let `find` draw on the calls of a ruling that another round left half made."""
        for (number, role), calls in HttpCassette(path).calls.items():
            if number == their_turn:
                self._spare[turn, role] += (replace(call, borrowed=True) for call in calls)

    def find(self, place: TurnRole, body: Any, urls: Container[str]) -> Call | None:
        """Return the first saved call with this request that has not been served yet.

        Another round may have had another server, so its call must have gone to one of `urls`.
        """
        spare = (call for call in self._spare[place] if call.url in urls)
        waiting = (call for call in chain(self.calls[place], spare) if not call.served)
        found = next((call for call in waiting if call.asked == _asked(body)), None)
        if found and found not in self.calls[place]:
            self.save(place, found)
        return found

    def attempt(self, place: TurnRole, key: str | None, number: int) -> Call | None:
        """Return that saved attempt at a call, or else copy it from a half-made ruling."""
        if own := self.attempts(place, key)[number:]:
            return own[0]
        if spare := [call for call in self._spare[place] if call.key == key][number:]:
            self.save(place, spare[0])
        return next(iter(spare), None)

    def find_earlier(self, place: TurnRole, model: str, about: Iterable[str]) -> Call | None:
        """Return a call that an earlier release paid for, and that today's words differently."""
        waiting = (call for call in self.calls[place] if not call.served and call.is_earlier)
        return next((call for call in waiting if call.is_about(model, about)), None)

    def save(self, place: TurnRole, call: Call, *, sync: bool = True) -> None:
        """Add a call in place of the file's closing brackets, so that no other is written again."""
        with self._saving:
            self._add(place, call, sync)

    def _add(self, place: TurnRole, call: Call, sync: bool) -> None:
        self.calls[place].append(call)
        if self.path and self._end:
            data = b"," + _encoded(place, call)
            with files.writing(self.path), self.path.open("r+b") as file:
                file.seek(self._end)
                file.write(data + _END)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            self._end += len(data)
        elif self.path:
            every = (_encoded(at, saved) for at, calls in [*self.calls.items()] for saved in calls)
            data = _START + b",".join(every)
            files.replace(self.path, data + _END, sync=sync)
            self._end = len(data)

    def diff(self, place: TurnRole, body: Any) -> str | None:
        """Return how a request differs from the most similar unserved one in its place, if any."""
        if not (waiting := [call for call in self.calls[place] if not call.served]):
            return None
        diffs = (_diff(call.asked, _asked(body)) for call in reversed(waiting))
        return min(diffs, key=len) or _diff(orjson.loads(waiting[-1].request), body) or None


def _encoded(place: TurnRole, call: Call) -> bytes:
    """Return a call as JSON. Only our own headers are kept, so no key, cookie or account id is."""
    tags = {"turn": place[0], "role": place[1], "release": call.release}
    tags |= {"key": call.key, "table": call.table}
    marks: dict[str, object] = {"ms": call.ms, "borrowed": 1 if call.borrowed else None}
    marks |= {"from": call.taken_from, "cost": call.cost}
    marks["at"] = call.at.isoformat() if call.at else None
    request = {"method": "POST", "uri": call.url, "body": call.request, "headers": _headers(tags)}
    response = {
        "status": {"code": 200, "message": "OK"},
        "headers": _headers(marks),
        "body": {"string": call.response},
    }
    # The file is ASCII, because vcrpy reads it in the locale's encoding.
    data = to_json({"request": request, "response": response}, indent=2, ensure_ascii=True)
    return (b"\n" + data).replace(b"\n", b"\n    ")


def _headers(ours: dict[str, Any]) -> dict[str, list[str]]:
    named = {f"x-harness-{name}": [str(value)] for name, value in ours.items() if value is not None}
    return {"content-type": ["application/json"], **named}


def _call_in(request: Any, response: Any) -> tuple[TurnRole, Call]:
    headers = request["headers"] | response["headers"]
    ours = {name.removeprefix("x-harness-"): values[0] for name, values in headers.items()}
    bodies = request["body"].encode(), response["body"]["string"].encode()
    call = Call(
        request["uri"],
        *bodies,
        ms=int(ours["ms"]),
        borrowed="borrowed" in ours,
        release=ours.get("release"),
        key=ours.get("key"),
        table=ours.get("table"),
        at=datetime.fromisoformat(ours["at"]) if "at" in ours else None,
        cost=float(ours["cost"]) if "cost" in ours else None,
        taken_from=ours.get("from"),
    )
    if ours["role"] == "guesser" and not call.key:
        call.key = call_key(call.url, orjson.loads(call.request))
    # Both are parsed now, so that a damaged one is found while its file can be named.
    _ = call.asked, call.answered
    return (int(ours["turn"]), ours["role"]), call


def _diff(recorded: Any, today: Any) -> str:
    lines = _lines(recorded), _lines(today)
    return "\n".join(unified_diff(*lines, "recorded", "today", n=2, lineterm=""))


def _lines(body: Any) -> list[str]:
    """Return a request's lines with prompts unfolded, so that a diff shows only what changed."""
    text = orjson.dumps(body, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS).decode()
    return text.replace("\\n", "\n").splitlines()
