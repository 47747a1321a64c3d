"""Tables, as spreadsheets really save them and can safely open them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from harness import files
from harness.errors import FileError
from harness.workspace import workbooks

HEADER_WITHIN_ROWS = 50
DELIMITERS = ",;\t|"
# A leading apostrophe keeps a spreadsheet from running a cell. Reading takes it off again.
_FORMULA = re.compile(r"'*[\s]*[=+\-@＝＋－＠]")  # noqa: RUF001


class NoHeader(FileError):
    """The file is not a sheet of the kind that was wanted."""


@dataclass(frozen=True)
class SheetRow:
    file: Path
    """In a workbook, it ends with the worksheet's name in brackets."""
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, message: str) -> FileError:
        return FileError(self.file, message, self.line)


def read_sheet(
    path: Path,
    required: Sequence[str],
    passed_over: Callable[[Path, workbooks.Records], None] = lambda worksheet, records: None,
) -> list[SheetRow]:
    """The rows under the first one that names the required columns, in any order and case.

    Of a workbook, every worksheet with such a row is read. The others go to `passed_over`.
    """
    if path.suffix.lower() not in workbooks.SUFFIXES:
        text = files.read_text(path)
        delimiter, above, header = _layout(text, path, required)
        body = islice(_records(text, delimiter, path, strict=True), above + 1, None)
        return list(_rows(body, header, path, delimiter))
    tables = []
    for name, records in workbooks.read_workbook(path).items():
        worksheet = Path(f"{path} [{name}]")
        if found := _header(records, worksheet, required):
            tables.append(_rows(records[found[0] + 1 :], found[1], worksheet, ""))
        else:
            passed_over(worksheet, records)
    if not tables:
        raise _no_header(path, required)
    return [row for table in tables for row in table]


def append_row(path: Path, cells: dict[str, str], required: Sequence[str]) -> None:
    """Add a row in the layout that the file has now, which a spreadsheet may have changed."""
    text = files.read_text(path) if path.exists() else sheet([list(cells)]).replace("\r", "")
    delimiter, _, header = _layout(text, path, required)
    if lacking := [name for name, cell in cells.items() if cell and name not in header]:
        raise FileError(path, f'has no "{lacking[0]}" column. Add it.')
    row = sheet([[cells.get(name, "") for name in header]], delimiter).replace("\r\n", "\n")
    files.replace(path, (text.rstrip("\n") + "\n" + row).encode("utf-8-sig"))


def remove_row(row: SheetRow, required: Sequence[str]) -> None:
    """Take one row out of a text file, and leave the others as they are."""
    text = files.read_text(row.file)
    delimiter, *_ = _layout(text, row.file, required)
    lines = io.StringIO(text).readlines()
    starts = (line for line, _ in _records(text, delimiter, row.file, strict=True))
    end = next((line for line in starts if line > row.line), len(lines) + 1)
    files.replace(row.file, "".join(lines[: row.line - 1] + lines[end - 1 :]).encode("utf-8-sig"))


def _layout(text: str, path: Path, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter, the number of rows above the header, and the header."""
    for delimiter in DELIMITERS:
        if found := _header(_records(text, delimiter, path, strict=False), path, required):
            return delimiter, *found
    raise _no_header(path, required)


def _header(
    records: Iterable[tuple[int, list[str]]], path: Path, required: Sequence[str]
) -> tuple[int, list[str]] | None:
    for above, (line, cells) in enumerate(islice(records, HEADER_WITHIN_ROWS)):
        header = [_column(cell) for cell in cells]
        if set(required) <= set(header):
            if twice := [name for name in required if header.count(name) > 1]:
                raise FileError(path, f'has two "{twice[0]}" columns. Remove one.', line)
            return above, header
    return None


def _no_header(path: Path, required: Sequence[str]) -> NoHeader:
    columns = ", ".join(required)
    return NoHeader(path, f"has no header row with the columns {columns}. Add or correct it.")


def _records(
    text: str, delimiter: str, path: Path, strict: bool
) -> Iterator[tuple[int, list[str]]]:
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


def _rows(
    records: Iterable[tuple[int, list[str]]], header: list[str], path: Path, delimiter: str
) -> Iterator[SheetRow]:
    for line, cells in records:
        if any(cell.strip() for cell in cells[len(header) :]):
            message = (
                f'has more cells than the header. Put quotes around text with a "{delimiter}".'
            )
            raise FileError(path, message, line)
        repeats_header = [_column(cell) for cell in cells] == header
        if any(cell.strip() for cell in cells) and not repeats_header:
            yield SheetRow(path, line, dict(zip(header, map(_unescaped, cells), strict=False)))


def _column(heading: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


def _unescaped(cell: str) -> str:
    cell = cell.strip()
    return cell[1:].strip() if cell.startswith("'") and _FORMULA.match(cell) else cell


def sheet(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([_escaped(cell) for cell in row] for row in rows)
    return out.getvalue()


def write_sheet(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """With a byte order mark, without which Excel garbles accents."""
    files.replace(path, sheet(rows).encode("utf-8-sig"))


def _escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
