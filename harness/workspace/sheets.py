"""Reads tables as spreadsheets really save them, and writes tables that they can safely open."""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TypeVar

from harness import files
from harness.errors import FileError
from harness.workspace import workbooks

SUFFIXES = (".csv", ".tsv", *workbooks.SUFFIXES)
HEADER_WITHIN_ROWS = 50
MAX_ROWS = 500_000
DELIMITERS = ",;\t|"
# A leading apostrophe keeps a spreadsheet from running a cell. Reading takes it off again.
_FORMULA = re.compile(r"'*[\s]*[=+\-@＝＋－＠]")  # noqa: RUF001
# What a spreadsheet shows, and saves in a CSV, for a formula that failed.
_FAILED = re.compile(r"#(N/A|GETTING_DATA|NAME\?|[A-Z/0]{3,}!)|Err:\d{3}")
_CONFLICT = re.compile(r"<{7}( .*)?|={7}|>{7}( .*)?")

T = TypeVar("T")
Records = Iterable[tuple[int, list[str]]]
"""Each row's line number and cells."""


@dataclass(frozen=True, slots=True)
class SheetRow:
    file: Path
    """The file's path. For a workbook, the worksheet's name follows in brackets."""
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        cell = self.cells.get(column, "")
        if cell and _FAILED.fullmatch(cell):
            remedy = "Correct the formula, or have a spreadsheet calculate it, and save the file."
            raise self.error(f"has the error {cell} as its {column}. {remedy}")
        return cell

    def error(self, message: str) -> FileError:
        return FileError(self.file, message, self.line)


@dataclass(frozen=True)
class Sheet:
    """A text file or a worksheet. If no header was found, `header` is empty and `line` is 0."""

    file: Path
    header: list[str]
    line: int
    """The header's line."""
    body: Records
    delimiter: str = ""

    def records(self, required: Sequence[str] = ()) -> Iterator[tuple[int, list[str], list[str]]]:
        """Yield the line, cells and column names of each row that is neither empty nor a header.

        Text files that were joined, as by a merge, may go on under another header.
        """
        header = [cell.strip().casefold() for cell in self.header]
        columns, names = list(map(column_name, header)), set(required)
        for line, cells in self.body:
            plain = [cell.strip().casefold() for cell in cells]
            if plain and _CONFLICT.fullmatch(plain[0]):
                remedy = "Keep the rows that should stay, and delete the lines of marks."
                raise FileError(self.file, f"holds a git merge conflict. {remedy}", line)
            if names and names.issubset(plain):
                # In a workbook, this is a repeat, or the second row of a header of merged cells.
                columns = list(map(column_name, cells)) if self.delimiter else columns
            elif any(plain[len(columns) :]):
                remedy = f'Put quotes around text with a "{self.delimiter}".'
                raise FileError(self.file, f"has more cells than the header. {remedy}", line)
            elif any(plain) and plain != header:
                yield line, cells, columns

    def rows(self, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[SheetRow]:
        named = list(map(column_name, self.header))
        if twice := [name for name in (*required, *optional) if named.count(name) > 1]:
            raise FileError(self.file, f'has two "{twice[0]}" columns. Remove one.', self.line)
        for line, cells, columns in self.records(required):
            yield SheetRow(self.file, line, dict(zip(columns, map(unescaped, cells), strict=False)))


def read_sheet(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[SheetRow]:
    """Return the rows under the first that names the required columns, in any order and case.

    Every visible worksheet with such a row is read. A worksheet that has only some of the columns
    is refused, because its rows would be lost unnoticed.
    """
    tables = read_tables(path, lambda cells: names_all(cells, required))
    for table in (table for table in tables if not table.header):
        if has_a_header((cells for _, cells in table.body), required):
            raise _no_header(table.file, required)
    if not any(table.header for table in tables):
        raise _no_header(path, required)
    rows = (table.rows(required, optional) for table in tables if table.header)
    return within_the_limit(chain(*rows), path)


def read_tables(path: Path, is_header: Callable[[list[str]], bool]) -> list[Sheet]:
    """Return a text file's one table, or a table for each visible worksheet."""
    if path.suffix.lower() not in workbooks.SUFFIXES:
        return [_text_table(files.read_sheet_text(path), path, is_header)]
    tables = []
    for name, rows in workbooks.read_workbook(path).items():
        line, header = _header(enumerate(rows, 1), is_header)
        body = enumerate(rows[line:], line + 1)
        tables.append(Sheet(Path(f"{path} [{name}]"), header, line, body))
    return tables


def within_the_limit(rows: Iterable[T], path: Path) -> list[T]:
    found = list(islice(rows, MAX_ROWS + 1))
    if len(found) > MAX_ROWS:
        raise FileError(path, f"is over the limit of {MAX_ROWS:,} rows or labels. Split it.")
    return found


def edit_rows(
    path: Path,
    header: Iterable[str],
    required: Sequence[str],
    add: Sequence[dict[str, str]] = (),
    remove: Collection[int] = (),
) -> None:
    """Add rows to a text file, and remove those that start on some lines. All else stays.

    `header` is for a new file. In any other, rows take the layout that a team or a spreadsheet has
    given it.
    """
    text = files.read_sheet_text(path) if path.exists() else ",".join(header)
    table = _text_table(text, path, lambda cells: names_all(cells, required))
    body, lines = list(table.body), text.rstrip("\n").split("\n")
    last = next((cells for _, cells in body[::-1] if names_all(cells, required)), table.header)
    columns = list(map(column_name, last))
    if lacking := [name for row in add for name in row if row[name] and name not in columns]:
        raise FileError(path, f'has no "{lacking[0]}" column. Add it.')
    bounds = pairwise([1, *(line for line, _ in body), len(lines) + 1])
    kept = [line for at, end in bounds if at not in remove for line in lines[at - 1 : end - 1]]
    added = csv_text(([row.get(name, "") for name in columns] for row in add), table.delimiter)
    files.replace(path, "\n".join([*kept, added.replace("\r\n", "\n")]).encode("utf-8-sig"))


def names_all(header: list[str], required: Sequence[str]) -> bool:
    return set(required) <= set(map(column_name, header))


def has_a_header(rows: Iterable[Sequence[str]], required: Sequence[str]) -> bool:
    """Say whether any row names two of the required columns, and so was meant as a header."""
    return any(
        len({cell.strip('" \t').casefold() for cell in row} & {*required}) > 1 for row in rows
    )


def rough_rows(path: Path) -> Iterator[list[str]]:
    """Cut lines at any delimiter, to tell a sheet from notes, which may be in any encoding."""
    data = files.read_bytes(path)
    return map(rough_cells, data.decode(json.detect_encoding(data), errors="replace").splitlines())


def rough_cells(line: str) -> list[str]:
    return re.split(f"[{DELIMITERS}]", line)


def _no_header(path: Path, required: Sequence[str]) -> FileError:
    columns = ", ".join(required)
    return FileError(path, f"has no header row with the columns {columns}. Add or correct it.")


def _text_table(text: str, path: Path, is_header: Callable[[list[str]], bool]) -> Sheet:
    """Read text as a table, with the first delimiter under which it has a header."""
    for delimiter in DELIMITERS:
        line, header = _header(_records(text, delimiter, path, strict=False), is_header)
        if header:
            records = _records(text, delimiter, path, strict=True)
            body = (record for record in records if record[0] > line)
            return Sheet(path, header, line, body, delimiter)
    return Sheet(path, [], 0, ())


def _header(records: Records, is_header: Callable[[list[str]], bool]) -> tuple[int, list[str]]:
    for line, cells in islice(records, HEADER_WITHIN_ROWS):
        if is_header(cells):
            return line, cells
    return 0, []


def _records(text: str, delimiter: str, path: Path, strict: bool) -> Records:
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise FileError(path, f"is not valid CSV ({error}). Check its quotes.", line) from None


def column_name(heading: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


def unescaped(cell: str) -> str:
    cell = cell.strip()
    return cell[1:].strip() if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([_escaped(cell) for cell in row] for row in rows)
    return out.getvalue()


def write_sheet(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file with a byte order mark, without which Excel garbles accents."""
    files.replace(path, csv_text(rows).encode("utf-8-sig"))


def _escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
