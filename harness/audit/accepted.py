"""Findings that a team knows of and has accepted, so that its gate fails on new ones only."""

from collections.abc import Container, Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from harness.matching import wording
from harness.workspace.config import answer_token
from harness.workspace.sheets import read_sheet, write_sheet

ACCEPTED_FILE = "accepted.csv"

Key = tuple[str, ...]


@dataclass(frozen=True)
class Accepted:
    ruling: str
    question: str
    answer: str
    verdict: str
    note: str = ""

    @property
    def key(self) -> Key:
        """A round that is recorded again keeps its name, so the id alone would not do."""
        said = wording.exact(self.question), answer_token(self.answer), answer_token(self.verdict)
        return self.ruling, *said


_COLUMNS = [field.name for field in fields(Accepted)]


def read_accepted(root: Path) -> list[Accepted]:
    path = root / ACCEPTED_FILE
    rows = read_sheet(path, _COLUMNS[:-1]) if path.exists() else []
    return [Accepted(*(row[column] for column in _COLUMNS)) for row in rows]


def write_accepted(root: Path, found: Iterable[Accepted], dropped: Container[Accepted]) -> None:
    """Entries that stay keep their notes."""
    entries = {entry.key: entry for entry in found}
    entries |= {entry.key: entry for entry in read_accepted(root) if entry not in dropped}
    write_sheet(root / ACCEPTED_FILE, [_COLUMNS, *sorted(map(astuple, entries.values()))])
