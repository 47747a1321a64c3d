"""Cassette bytes: encode, append, read and verify.

Each line ends with a digest of its parsed content and of the digest before it. An edit or a
removal therefore shows at the line where it happened, and reformatting shows nowhere.
"""

import os
from codecs import BOM_UTF8
from contextlib import closing
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import orjson

from harness import files
from harness.errors import FileError
from harness.game.canon import canon
from harness.store import earlier
from harness.store.lines import FORMAT, LINE_TYPES, Line, LogHeader, RoundHeader
from harness.store.plans import Plan
from harness.store.recording import Log, Recording, Round
from harness.validation import validate

MAX_CASSETTE_BYTES = 64 * 2**20
RESTORE = "Restore it from version control, or delete it and import or record the round again."
_FOREIGN = f"does not belong in this cassette. {RESTORE}"
_TYPE_NAMES = {model: name for name, model in LINE_TYPES.items()}


@dataclass(frozen=True)
class Edit:
    """The first line whose digest does not match."""

    line: int
    turn: int


@dataclass
class Cassette:
    """A round or a log, and the file that holds it."""

    path: Path
    recording: Recording
    digest: str
    edit: Edit | None = None
    whole_bytes: int | None = None
    """Where the last whole line ends, if the file does not end in a line break."""
    data: bytes = b""
    """The bytes that were read from the file, and those written to it since."""
    replays: bool = False
    """Whether the rules are known to give the round as it is recorded."""

    @classmethod
    def create(cls, path: Path, recording: Recording, *, sync: bool = False) -> "Cassette":
        recording.header = recording.header.model_copy(update={"format": FORMAT})
        data, digest = encode(recording)
        files.replace(path, data, sync=sync)
        return cls(path, recording, digest, data=data)

    def append(self, line: Line, kept_open: files.Appender | None = None) -> None:
        data, digest = _encode_line(line, self.digest)
        if self.whole_bytes is not None:
            with files.writing(self.path):
                os.truncate(self.path, self.whole_bytes)
            data = b"\n" + data
        if kept_open:
            kept_open.append(data)
        else:
            with closing(files.Appender(self.path)) as file:
                file.append(data)
        self.whole_bytes, self.digest, self.data = None, digest, self.data + data
        self.replays = False
        self.recording.add(line)

    def verify(self) -> None:
        if self.edit:
            message = f"was edited at turn {self.edit.turn}. Corrections go into goldens. {RESTORE}"
            raise FileError(self.path, message, self.edit.line)


def encode(recording: Recording) -> tuple[bytes, str]:
    """Return the bytes of a whole cassette, and its last digest."""
    chunks, digest = [], ""
    for line in recording.lines():
        data, digest = _encode_line(line, digest)
        chunks.append(data)
    return b"".join(chunks), digest


def _encode_line(line: Line, previous: str) -> tuple[bytes, str]:
    dumped = line.__pydantic_serializer__.to_python(line, mode="json", exclude_defaults=True)
    fields = {"type": _TYPE_NAMES[type(line)], **dumped}
    digest = _chain(previous, fields)
    return orjson.dumps({**fields, "digest": digest}) + b"\n", digest


def _chain(previous: str, fields: dict[str, Any]) -> str:
    return sha256(previous.encode() + canon(fields)).hexdigest()[:16]


def read(path: Path) -> Cassette:
    """Open a cassette. A last line torn by a crash is left out, so that the round can resume."""
    data = files.read_bytes(path, MAX_CASSETTE_BYTES)
    rows = data.removeprefix(BOM_UTF8).split(b"\n")
    whole_bytes = len(data) if rows[-1] else None
    cassette: Cassette | None = None
    for number, row in enumerate(rows, 1):
        if not row or row.isspace():
            continue
        try:
            fields = orjson.loads(row)
            if cassette:
                _add(cassette, fields, number)
            else:
                cassette = _begin(path, fields)
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            if not cassette or number < len(rows):
                raise FileError(path, f"is not a whole line of JSON. {RESTORE}", number) from None
            whole_bytes = len(data) - len(row) - 1
    if not cassette:
        raise FileError(path, f"is empty. {RESTORE}")
    cassette.whole_bytes, cassette.data = whole_bytes, data
    return cassette


def _begin(path: Path, fields: Any) -> Cassette:
    if not isinstance(fields, dict) or fields.get("type") not in ("round", "log"):
        raise FileError(path, "is not a cassette. Move it out of the cassettes folder.")
    if isinstance(version := fields.get("format"), int) and version > FORMAT:
        message = f"has format {version}, which is newer than {FORMAT}. Upgrade deep20-harness."
        raise FileError(path, message)
    digest = str(fields.pop("digest", ""))
    edit = None if digest == _chain("", fields) else Edit(line=1, turn=0)
    fields, plan = earlier.header(fields)
    if fields.pop("type") == "log":
        return Cassette(path, Log(validate(LogHeader, fields, path, RESTORE, 1)), digest, edit)
    played = Round(validate(RoundHeader, fields, path, RESTORE, 1))
    played.plan = validate(Plan, plan, path, RESTORE, 1) if plan else None
    return Cassette(path, played, digest, edit)


def _add(cassette: Cassette, fields: Any, number: int) -> None:
    recording = cassette.recording
    if type(fields) is not dict:
        raise FileError(cassette.path, _FOREIGN, number)
    digest = str(fields.pop("digest", ""))
    if not cassette.edit and digest != _chain(cassette.digest, fields):
        cassette.edit = Edit(number, recording.next_turn)
    cassette.digest = digest
    for line in earlier.lines(fields, recording):
        model = LINE_TYPES.get(str(line.pop("type", "")))
        if model is None or not recording.takes(model):
            raise FileError(cassette.path, _FOREIGN, number)
        recording.add(validate(model, line, cassette.path, RESTORE, number))
