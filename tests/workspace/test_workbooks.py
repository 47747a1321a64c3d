import datetime
import re
import zipfile

import openpyxl
import pytest

from harness import HarnessError
from harness.workspace.sheets import read_sheet

HEADER = ["subject", "question", "answer"]


def read(path):
    return [[row[column] for column in HEADER] for row in read_sheet(path, HEADER)]


def xlsx(folder, rows, merged=(), edit=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    edit(book)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def cell(text="", **numbers):
    given = "".join(f' table:number-{k.replace("_", "-")}="{n}"' for k, n in numbers.items())
    given += ' office:value-type="string"' * bool(text)
    return f"<table:table-cell{given}>{text and f'<text:p>{text}</text:p>'}</table:table-cell>"


def row(*cells, times=1):
    inner = "".join(one if one.startswith("<") else cell(one) for one in cells)
    return f'<table:table-row table:number-rows-repeated="{times}">{inner}</table:table-row>'


def ods(folder, *tables):
    kinds = "office", "table", "text", "manifest"
    names = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in kinds)
    body = "".join(
        f'<table:table table:name="S{n}">{"".join(rows)}</table:table>'
        for n, rows in enumerate(tables)
    )
    body = f"<office:body><office:spreadsheet>{body}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(folder / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", f"<manifest:manifest {names}/>")
        book.writestr(
            "content.xml", f"<office:document-content {names}>{body}</office:document-content>"
        )
    return folder / "book.ods"


def test_a_merged_cell_is_in_each_of_its_rows_and_only_its_first_column(tmp_path):
    rows = [
        ["My labels"],
        ["subject", "question", None, "answer", "more"],
        [None, None, None, None, "note"],
        ["Animals"],
        ["Cat", "Tall?", None, "NO"],
        [None, "Old?"],
    ]
    merged = "A1:E1", "A2:A3", "B2:C3", "D2:D3", "A4:E4", "A5:A6", "B5:C5", "D5:D9"
    assert read(xlsx(tmp_path, rows, merged)) == [
        ["Animals", "", ""],
        ["Cat", "Tall?", "NO"],
        ["Cat", "Old?", "NO"],
    ]


def test_merged_cells_of_an_ods_are_found_past_repeated_rows_and_columns(tmp_path):
    gap, covered = cell(columns_repeated=2), "<table:covered-table-cell/>"
    rows = [
        row(gap, times=3),
        row(gap, *HEADER),
        row(gap, cell("Cat", rows_spanned=2), "Tall?", cell("NO", rows_spanned=2)),
        row(gap, covered, "Old?", covered),
        row(gap, "Dog", "Shy?"),
    ]
    labels = [["Cat", "Tall?", "NO"], ["Cat", "Old?", "NO"], ["Dog", "Shy?", ""]]
    assert read(ods(tmp_path, rows, rows)) == labels * 2


def test_numbers_dates_and_booleans_read_as_a_spreadsheet_shows_them(tmp_path):
    rows = [HEADER, [1984, 0.1 + 0.2, True], [datetime.date(2001, 9, 11), -40.0, 10**12]]
    assert read(xlsx(tmp_path, rows)) == [
        ["1984", "0.3", "TRUE"],
        ["2001-09-11", "-40", "1000000000000"],
    ]


def test_an_error_is_refused_only_in_a_column_that_is_read(tmp_path):
    rows = [[*HEADER, "lookup"], ["Cat", "Tall?", "NO", "#REF!"]]
    assert read(xlsx(tmp_path, rows)) == [["Cat", "Tall?", "NO"]]
    with pytest.raises(HarnessError, match="line 3: has the error #N/A as its answer"):
        read(xlsx(tmp_path, [*rows, ["Cat", "Old?", "#N/A"]]))


def test_only_visible_worksheets_are_read(tmp_path):
    def add_tabs(book):
        book.create_chartsheet().add_chart(openpyxl.chart.BarChart())
        for state in ("hidden", "veryHidden"):
            book.copy_worksheet(book.active).sheet_state = state

    rows = [HEADER, ["Cat", "Tall?", "NO"]]
    assert read(xlsx(tmp_path, rows, edit=add_tabs)) == rows[1:]


def test_the_limit_on_cells_is_for_the_whole_workbook(tmp_path, monkeypatch):
    monkeypatch.setattr("harness.workspace.workbooks.MAX_CELLS", 10)
    rows = [row(*HEADER), row("Cat", "Tall?", "NO")]
    assert len(read(ods(tmp_path, rows))) == 1
    with pytest.raises(HarnessError, match="is too large"):
        read(ods(tmp_path, rows, rows))


def test_a_workbook_that_outgrows_memory_while_it_opens_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("harness.workspace.workbooks.MAX_MEMORY_BYTES", 2**26)
    with pytest.raises(HarnessError, match="is too large"):
        read(ods(tmp_path, [row(*HEADER), row("Cat", "Tall?", "NO", times=400_000)]))


def test_a_cell_in_the_farthest_corner_is_refused(tmp_path):
    path = xlsx(tmp_path, [HEADER], edit=lambda book: book.active.cell(2**20, 2**14, "stray"))
    with pytest.raises(HarnessError, match="Delete any stray cells"):
        read(path)


def test_a_formula_with_no_saved_result_is_no_empty_cell(tmp_path):
    rows = [[*HEADER, "lookup"], ["Cat", "Tall?", "NO", "=1+1"]]
    assert read(xlsx(tmp_path, rows)) == [["Cat", "Tall?", "NO"]]
    unsaved = '<table:table-cell table:formula="of:=UPPER([.A1])"/>'
    for path in (
        xlsx(tmp_path, [HEADER, ["Cat", "Old?", '=IF(1<2,"NO","YES")']]),
        ods(tmp_path, [row(*HEADER), row("Cat", "Old?", unsaved)]),
    ):
        with pytest.raises(HarnessError, match="line 2: has the error #UNCALCULATED! as its ans"):
            read(path)


@pytest.mark.parametrize("result", ["", "NO"])
def test_a_formula_reads_as_its_saved_result_even_if_that_is_empty(tmp_path, result):
    with zipfile.ZipFile(xlsx(tmp_path, [HEADER, ["Cat", "Old?", "=A9"]])) as unsaved:
        parts = {name: unsaved.read(name) for name in unsaved.namelist()}
    saved = f'<c r="C2" t="str"><f>A9</f><v>{result}</v></c>'.encode()
    with zipfile.ZipFile(tmp_path / "saved.xlsx", "w") as book:
        for name, part in parts.items():
            book.writestr(name, re.sub(rb'<c r="C2".*?</c>', saved, part))
    assert read(tmp_path / "saved.xlsx") == [["Cat", "Old?", result]]
