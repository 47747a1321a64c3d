"""What a user says about a run, kept beside its cassettes.

Each mark is a file of its own, so that one colleague's note merges with another's hiding.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from harness import files
from harness.errors import HarnessError
from harness.redaction import holds_a_key

NOTE, HIDDEN = "note.txt", "hidden.txt"
LONGEST_NOTE = 2000
_WHY_HIDDEN = b"This run is off boards, reports and gates. `harness runs unhide` brings it back.\n"


class Marks(NamedTuple):
    note: str | None
    hidden: bool


def read_marks(run: Path) -> Marks:
    # Every run is looked at by most commands, and pathlib would double the time.
    noted, hidden = (os.path.exists(f"{run}/{name}") for name in (NOTE, HIDDEN))  # noqa: PTH110
    note = files.read_text(run / NOTE).strip() if noted else ""
    return Marks(note or None, hidden)


def checked_note(note: str | None, key_variables: Iterable[str]) -> str | None:
    if note and len(note := note.strip()) > LONGEST_NOTE:
        raise HarnessError(f"A note has at most {LONGEST_NOTE:,} characters. Shorten it.")
    if note and holds_a_key(note, key_variables):
        raise HarnessError("The note seems to hold a key, and notes are stored. Leave the key out.")
    return note


def set_marks(run: Path, *, note: str | None = None, hidden: bool | None = None) -> None:
    """Set a run's marks. None leaves a mark as it is, and an empty note removes the note."""
    if note is not None:
        _put(run / NOTE, f"{note}\n".encode(errors="replace") if note else None)
    if hidden is not None:
        _put(run / HIDDEN, _WHY_HIDDEN if hidden else None)


def _put(path: Path, data: bytes | None) -> None:
    if data:
        files.replace(path, data)
    elif path.exists():
        with files.writing(path):
            path.unlink()
