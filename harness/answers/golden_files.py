"""Finding the sheets in `goldens/`, and any file there whose labels would otherwise be lost."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harness import files
from harness.game.records import ANSWERS, Answer
from harness.workspace import workbooks
from harness.workspace.config import answer_token
from harness.workspace.sheets import DELIMITERS, NoHeader, SheetRow, read_sheet

REQUIRED = ("subject", "question", "answer")
_SHEETS = (".csv", ".tsv", *workbooks.SUFFIXES)
_PROSE = (".txt", ".md", ".rst", "")
_NO_TABLE = re.compile(
    r"(readme|licen[cs]e)(\.(txt|md|rst))?|thumbs\.db|desktop\.ini|.*\.(png|jpe?g|gif|svg|pdf)",
    re.IGNORECASE,
)


class GoldenFiles:
    """`unread` names the files and worksheets that may hold labels, but could not be read."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.rows: list[SheetRow] = []
        self.unread: list[str] = []
        for path in self._walk():
            if (suffix := path.suffix.lower()) in _SHEETS:
                self.rows += read_sheet(path, REQUIRED, self._pass_over_worksheet)
            elif suffix in _PROSE:
                self._read_prose(path)
            else:
                self._leave(path)
        for row in self.rows:
            cells = _split(row["question"] or row["subject"])
            if not row["answer"] and _holds_labels([cells]) and cells[-1][-1:] != "?":
                raise row.error("has its answer in the wrong column. Separate it as in the header.")

    def _walk(self) -> Iterator[Path]:
        top, seen = self._root / "goldens", set()
        if not top.exists():
            return
        for folder, subfolders, names in os.walk(
            top, onerror=lambda error: self._leave(Path(error.filename)), followlinks=True
        ):
            if (real := os.path.realpath(folder)) in seen:
                subfolders.clear()
                continue
            seen.add(real)
            subfolders[:] = sorted(name for name in subfolders if name[0] != ".")
            for name in sorted(names):
                if not name.startswith((".", "~$")) and not _NO_TABLE.fullmatch(name):
                    yield Path(folder, name)

    def _read_prose(self, path: Path) -> None:
        """Excel saves "Unicode Text" as `.txt`, but so may anyone's notes be, in any encoding."""
        data = files.read_bytes(path)
        lines = data.decode(json.detect_encoding(data), errors="replace").splitlines()
        if not _holds_labels(map(_split, lines)):
            return
        try:
            if path.suffix.lower() == ".txt":
                self.rows += read_sheet(path, REQUIRED)
            else:
                self._leave(path)
        except NoHeader:
            self._leave(path)

    def _pass_over_worksheet(self, worksheet: Path, records: workbooks.Records) -> None:
        if _holds_labels(cells for _, cells in records):
            self._leave(worksheet)

    def _leave(self, path: Path) -> None:
        self.unread.append(path.relative_to(self._root).as_posix())


def _split(line: str) -> list[str]:
    return re.split(f"[{DELIMITERS}]", line)


def _holds_labels(rows: Iterable[Sequence[str]]) -> bool:
    """Whether any row is most of a header, or an answer beside a question."""
    for row in rows:
        cells = [cell for written in row if (cell := written.strip('" \t').casefold())]
        if len(set(cells) & set(REQUIRED)) >= 2:
            return True
        is_row = len(cells) >= 3 or any(cell.endswith("?") for cell in cells)
        if is_row and any(map(parse_answers, cells[1:])):
            return True
    return False


def parse_answers(text: str) -> tuple[Answer, ...]:
    """`yes`, `Rather yes` or `YES|UNKNOWN`; empty if any part is no answer."""
    tokens = {answer_token(part) for part in re.split(r"[|/,;]", text) if part.strip()}
    return tuple(a for a in ANSWERS if a in tokens) if tokens <= set(ANSWERS) else ()
