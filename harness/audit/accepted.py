"""Findings that a team knows of and has accepted, so that its gate fails on new ones only."""

from collections.abc import Container, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from harness import files
from harness.matching import wording
from harness.workspace.config import answer_token
from harness.workspace.sheets import edit_rows, read_sheet

ACCEPTED_FILE = "accepted.csv"
_REQUIRED = "ruling", "question", "answer", "verdict"
_COLUMNS = *_REQUIRED, "note"

Key = tuple[str, ...]


@dataclass(frozen=True, order=True)
class Accepted:
    ruling: str
    question: str
    answer: str
    verdict: str
    note: str = ""

    @property
    def key(self) -> Key:
        """The key includes the question, since a round that is recorded again keeps its name."""
        said = wording.exact(self.question), answer_token(self.answer), answer_token(self.verdict)
        return self.ruling, *said


def read_accepted(root: Path) -> dict[int, Accepted]:
    """Return each entry of `accepted.csv`, by its line number."""
    path = root / ACCEPTED_FILE
    rows = read_sheet(path, _REQUIRED) if path.exists() else []
    return {row.line: Accepted(*(row[name] for name in _COLUMNS)) for row in rows}


def write_accepted(root: Path, found: Iterable[Accepted], dropped: Container[Accepted]) -> None:
    """Add the new entries of `found` to `accepted.csv`, and remove those in `dropped`.

    The rows that stay are left as they are, with whatever a team wrote beside them.
    """
    entries = read_accepted(root)
    known = {entry.key for entry in entries.values()}
    new = [asdict(entry) for entry in sorted(found) if entry.key not in known]
    gone = {line for line, entry in entries.items() if entry in dropped}
    edit_rows(root / ACCEPTED_FILE, _COLUMNS, _REQUIRED, new, gone)
    _merge_by_union(root / ".gitattributes")


def _merge_by_union(attributes: Path) -> None:
    """Have git keep the rows of both branches, where it would otherwise stop on a conflict."""
    text = files.read_bytes(attributes) if attributes.exists() else b""
    if (rule := f"/{ACCEPTED_FILE} merge=union".encode()) not in text:
        files.replace(attributes, b"\n".join([*text.splitlines(), rule, b""]))
