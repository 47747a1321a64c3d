"""A program that takes a workbook on standard input, and prints its worksheets as JSON.

`workbooks.py` runs it, and ends it if it grows too large. It imports nothing of ours, so that it
starts quickly.
"""

import io
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of the first cell and of the last, counted from 0."""

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_NO_RESULT = "#UNCALCULATED!"
"""The error that stands for a formula with no saved result, as when a script wrote the file."""
_XLSX_FORMULA = re.compile(
    rb"<(?P<ns>(?:\w+:)?)c\b(?P<attributes>[^<>]*)>\s*"
    rb"<(?P=ns)f\b[^<>]*(?:/>|>[^<]*</(?P=ns)f>)\s*"
    rb"(?P<empty><(?P=ns)v\s*/>|<(?P=ns)v>\s*</(?P=ns)v>)?\s*</(?P=ns)c>"
)
_XLSX_TYPE = re.compile(rb"""\st=["'](\w+)["']""")
_ODS_FORMULA = re.compile(
    rb"(<table:table-cell(?=[^<]*table:formula=)(?![^<]*value-type=)[^<]*?)"
    rb"(?:/>|></table:table-cell>)"
)


def _worksheets(
    data: bytes, most_cells: int, most_bytes: int
) -> Iterator[tuple[str, list[list[str | None]]]]:
    """Yield each visible worksheet.

    None stands for a cell that is merged with the one on its left.
    """
    file, ods_merges = io.BytesIO(data), None
    if is_zipfile(file):
        archive = ZipFile(file)
        if sum(part.file_size for part in archive.infolist()) > most_bytes:
            raise MemoryError
        if "content.xml" in archive.namelist():
            ods_merges = _ods_merges(archive.read("content.xml"))
        data = _with_marked_formulas(archive) or data
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    cells = 0
    for tab in book.sheets_metadata:
        if (tab.typ, tab.visible) != (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
            continue
        sheet = book.get_sheet_by_name(tab.name, load_merged_cells=ods_merges is None)
        height, width = (last + 1 for last in sheet.end or (-1, -1))
        if (cells := cells + height * width) > most_cells:
            raise MemoryError
        values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        rows: list[list[str | None]] = [list(map(_text, row)) for row in values]
        merges = sheet.merged_cell_ranges if ods_merges is None else ods_merges[tab.name]
        for (top, left), (bottom, right) in merges:
            if top < height and left < width:
                merged = [rows[top][left], *[None] * (min(right + 1, width) - left - 1)]
                for row in rows[top : bottom + 1]:
                    row[left : left + len(merged)] = merged
        yield tab.name, [row if any(row) else [] for row in rows]


def _with_marked_formulas(archive: ZipFile) -> bytes | None:
    """Return the workbook with `_NO_RESULT` in each uncalculated formula, or None if it has none.

    Calamine reads no formulas, and would take those cells for empty ones.
    """
    marked = {}
    for name in archive.namelist():
        if name == "content.xml":
            text = f' office:value-type="string" office:string-value="{_NO_RESULT}"/>'.encode()
            new = _ODS_FORMULA.sub(rb"\1" + text, old := archive.read(name))
        elif "worksheets/" in name:
            new = _XLSX_FORMULA.sub(_marked_cell, old := archive.read(name))
        else:
            continue
        if new != old:
            marked[name] = new
    if not marked:
        return None
    with ZipFile(file := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, marked.get(name) or archive.read(name))
    return file.getvalue()


def _marked_cell(cell: re.Match[bytes]) -> bytes:
    """Give a formula's cell the value `_NO_RESULT`, unless it has a saved result.

    An empty value of the type `str` is a saved result, as of `=IF(A1, "NO", "")`.
    """
    if cell["empty"] and _XLSX_TYPE.findall(cell["attributes"]) == [b"str"]:
        return cell[0]
    attributes = _XLSX_TYPE.sub(b"", cell["attributes"])
    ns, text = cell["ns"], _NO_RESULT.encode()
    return b'<%sc%s t="str"><%sv>%s</%sv></%sc>' % (ns, attributes, ns, text, ns, ns)


def _text(value: object) -> str:
    """Return a cell as a spreadsheet shows it, so that the float 1984.0 reads as `1984`."""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    # An error cell holds its text, such as `#N/A`, as its value.
    return str(getattr(value, "value", value))


def _ods_merges(content: bytes) -> dict[str, list[Merge]]:
    """Return the merged cells of each worksheet of an `.ods`, which calamine does not report."""
    from xml.etree.ElementTree import iterparse

    merges: dict[str, list[Merge]] = defaultdict(list)
    if b"-spanned" not in content:
        return merges
    name, row, column = "", 0, 0
    for event, element in iterparse(io.BytesIO(content), ("start", "end")):
        match event, element.tag.removeprefix(_ODS):
            case "start", "table":
                name, row = element.get(f"{_ODS}name", ""), 0
            case "end", "table-row":
                row, column = row + int(element.get(f"{_ODS}number-rows-repeated", 1)), 0
                element.clear()
            case "end", "table-cell" | "covered-table-cell":
                down, across, repeated = (
                    int(element.get(f"{_ODS}number-{what}", 1))
                    for what in ("rows-spanned", "columns-spanned", "columns-repeated")
                )
                if down * across > 1:
                    places = range(column, column + repeated)
                    merges[name] += [
                        ((row, at), (row + down - 1, at + across - 1)) for at in places
                    ]
                column += repeated
    return merges


if __name__ == "__main__":
    found = dict(_worksheets(sys.stdin.buffer.read(), *map(int, sys.argv[1:])))
    sys.stdout.buffer.write(json.dumps(found, ensure_ascii=False).encode())
