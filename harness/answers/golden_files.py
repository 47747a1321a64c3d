"""Finding the labels in `goldens/`, and any file there whose labels would otherwise be lost.

A sheet is a list, with a row for each label, or a grid, with subjects down the side and questions
along the top. A grid is turned into the rows of a list here, so nothing else knows of it.
A YAML or JSON file is one of Deep20Bench's question suites.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import FileError
from harness.game.records import ANSWERS, Answer, Guess, action_from
from harness.workspace import sheets
from harness.workspace.config import answer_token
from harness.workspace.folders import visible_files
from harness.workspace.sheets import Sheet, SheetRow, column_name, unescaped, within_the_limit
from harness.workspace.workbooks import MERGED_WITH_LEFT

if TYPE_CHECKING:
    from harness.importers.suites import SuiteCase

SUITE_SUFFIXES = (".yml", ".yaml", ".json")
REQUIRED = ("subject", "question", "answer")
_ABOUT_A_ROW = re.compile("subject|labell?ed_by|notes?")
_PROSE = (".txt", ".md", ".rst", "")
_NO_TABLE = re.compile(
    r"(readme|licen[cs]e)(\.(txt|md|rst))?|thumbs\.db|desktop\.ini|.*\.(png|jpe?g|gif|svg|pdf)",
    re.IGNORECASE,
)
_NO_HEADER = (
    "has no header row with the columns subject, question, answer, nor one with subject and "
    "questions that end in a question mark. Add or correct it."
)


class GoldenFiles:
    """`unread` names the files and worksheets that may hold labels, but could not be read."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.rows: list[SheetRow] = []
        self.cases: list[tuple[Path, int, SuiteCase]] = []
        """`cases` holds the cases of suites, each with its file and line."""
        self.unread: list[str] = []
        for path in visible_files(root / "goldens"):
            suffix = path.suffix.lower()
            if _NO_TABLE.fullmatch(path.name):
                continue
            if suffix in _PROSE and not _holds_labels(sheets.rough_rows(path)):
                continue
            if suffix in SUITE_SUFFIXES and self._read_suite(path):
                continue
            # Excel saves "Unicode Text" as `.txt`.
            if suffix in (*sheets.SUFFIXES, ".txt") and self._read(path):
                continue
            if suffix in sheets.SUFFIXES:
                raise FileError(path, _NO_HEADER)
            self._note_unread(path)

    def _read(self, path: Path) -> bool:
        """Take the file's labels, and say whether it had a header."""
        tables = sheets.read_tables(path, lambda cells: _is_list(cells) or _is_grid(cells))
        for table in tables:
            if not table.header and _holds_labels(cells for _, cells in table.body):
                self._note_unread(table.file)
        found = [_list_rows(t) if _is_list(t.header) else _grid_rows(t) for t in tables if t.header]
        self.rows += within_the_limit(chain(*found), path)
        return bool(found)

    def _read_suite(self, path: Path) -> bool:
        """Take the file's cases, and say whether it is a suite."""
        from harness.importers.suites import read_suite

        cases = read_suite(path)
        self.cases += ((path, line, case) for line, case in cases or ())
        return cases is not None

    def _note_unread(self, path: Path) -> None:
        self.unread.append(path.relative_to(self._root).as_posix())


def _is_list(header: list[str]) -> bool:
    return sheets.names_all(header, REQUIRED)


def _list_rows(table: Sheet) -> Iterator[SheetRow]:
    for row in table.rows(REQUIRED):
        if not row["answer"]:
            cells = sheets.rough_cells(row["question"] or row["subject"])
            if _holds_labels([cells]) and cells[-1][-1:] != "?":
                raise row.error("has its answer in the wrong column. Separate it as in the header.")
        yield row


def _is_grid(header: list[str]) -> bool:
    """Return whether the corner says `subject`, or is empty beside a row of questions."""
    questions = [_is_question(heading) for heading in header if heading.strip()]
    if named := set(REQUIRED) & set(map(column_name, header)):
        return named == {"subject"} and any(questions)
    return len(questions) > 1 and all(questions) and not header[0].strip()


def _is_question(heading: str) -> bool:
    return heading.rstrip().endswith("?") or isinstance(action_from(heading.strip()), Guess)


def _grid_rows(table: Sheet) -> Iterator[SheetRow]:
    """Yield a row for each filled cell. A column with an answer counts, whatever its heading."""
    header, records = _spread(table.header), within_the_limit(table.records(), table.file)
    about = {
        name: at for at, name in enumerate(map(column_name, header)) if _ABOUT_A_ROW.fullmatch(name)
    }
    about.setdefault("subject", next(at for at, heading in enumerate(header) if heading) - 1)
    asked = {at for at, heading in enumerate(header) if _is_question(heading)}
    asked |= {at for _, cells, _ in records for at, cell in enumerate(cells) if parse_answers(cell)}
    asked -= set(about.values())
    for line, written, _ in records:
        cells = _spread(written)
        shared = {name: cells[at] for name, at in about.items() if at < len(cells)}
        # A heading that is drawn across the grid has no answers.
        if any(cell for at, cell in enumerate(written) if at != about["subject"]):
            for at, (question, answer) in enumerate(zip(header, cells, strict=False)):
                if answer and at in asked:
                    labelled = shared | {"question": question, "answer": answer}
                    yield SheetRow(table.file, line, labelled)


def _spread(cells: list[str]) -> list[str]:
    """Repeat each merged cell, since it answers every question that it is drawn across."""
    spread: list[str] = []
    for cell in cells:
        spread.append(spread[-1] if cell is MERGED_WITH_LEFT else unescaped(cell))
    return spread


def _holds_labels(rows: Iterable[Sequence[str]]) -> bool:
    """Return whether any row is most of a header, or has an answer beside a question."""
    for row in rows:
        cells = [cell for written in row if (cell := written.strip('" \t').casefold())]
        is_row = len(cells) >= 3 or any(cell.endswith("?") for cell in cells)
        if sheets.has_a_header([row], REQUIRED) or (is_row and any(map(parse_answers, cells[1:]))):
            return True
    return False


@lru_cache(maxsize=2**8)
def parse_answers(text: str) -> tuple[Answer, ...]:
    """Read `yes`, `Rather yes` or `YES|UNKNOWN`. Return nothing if any part is no answer."""
    tokens = {answer_token(part) for part in re.split(r"[|/,;]", text) if part.strip()}
    return tuple(a for a in ANSWERS if a in tokens) if tokens <= set(ANSWERS) else ()
