"""The cells of a spreadsheet's own file, as text."""

import io
import re
import zipfile
import zlib
from pathlib import Path

from harness import files
from harness.errors import FileError

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_UNPACKED_BYTES = 128 * 2**20
MAX_CELLS = 5_000_000
_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')

Records = list[tuple[int, list[str]]]
"""Each row's number and cells."""


def read_workbook(path: Path) -> dict[str, Records]:
    """Every worksheet, by its name."""
    from python_calamine import CalamineError, CalamineWorkbook

    data = io.BytesIO(files.read_bytes(path))
    try:
        if zipfile.is_zipfile(data):
            _refuse_too_large(zipfile.ZipFile(data), path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data.getvalue()))
        grids = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    # zipfile raises RuntimeError for a password, or a compression that it does not know.
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        message = f"cannot be read as a workbook ({error}). Save it again, without a password."
        raise FileError(path, message) from None
    return {
        name: [(line, list(map(str, row))) for line, row in enumerate(grid, 1)]
        for name, grid in grids.items()
    }


def _refuse_too_large(archive: zipfile.ZipFile, path: Path) -> None:
    """The reader keeps every cell up to the farthest one in memory, empty or not."""
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise files.too_large(path, MAX_UNPACKED_BYTES)
    for name in (name for name in archive.namelist() if "worksheets/" in name):
        cells = _CELL.findall(archive.read(name))
        rows = max((int(row) for _, row in cells), default=0)
        columns = max((_number(column) for column in {column for column, _ in cells}), default=0)
        if rows * columns > MAX_CELLS:
            message = f"spans over {MAX_CELLS:,} cells. Delete the stray ones far from the table."
            raise FileError(path, message)


def _number(column: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(column)))
