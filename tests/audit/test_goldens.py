import csv
import io
import shutil

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.answers.goldens import Goldens
from harness.game.records import spelled
from harness.workspace.sheets import read_sheet, write_sheet
from tests.support.rounds import WIN, asks, guesser_file, store

HEADER = "subject,question,answer\n"
CLEAN = 'subject,question,answer\nEinstein,"Né à Ulm, 德国?",NO\nEinstein,Tall?,RATHER_YES\n'


@pytest.fixture
def place(empty):
    store(empty, [*asks(("Né à Ulm, 德国?", "YES"), ("Tall?", "NO"), ("=1+1?", "YES")), WIN])
    return empty


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("é", "e\u0301").encode(),
        "My labels;;;\n;;;\nAnswer;Extra;Question ;SUBJECT\nno;x;Né à Ulm, 德国?;Einstein\n;;;\n"
        "Rather yes;;Tall?;T-0001\n\n".encode(),
        ("sep=,\n" + CLEAN).encode(),
        CLEAN.replace('"', "").replace(",", "\t").replace("\t ", ", ").encode("utf-16"),
    ],
    ids=["clean", "windows", "mac", "decomposed", "spreadsheet", "sep-line", "unicode-text"],
)
def test_goldens_as_people_save_them(place, saved):
    place.write("goldens/Labels.CSV", saved)
    assert [(f["turn"], f["verdict"]) for f in place.json("audit")["findings"]] == [
        (1, "wrong"),
        (2, "wrong"),
    ]


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("Einstien,Old?,NO", 'line 4: Unknown subject "Einstien". Did you mean "albert-einstein"?'),
        ("Einstein,Old?,maybe", 'line 4: "maybe" is not an answer'),
        ("Einstein,Old, or young?,NO", "line 4: has more cells than the header"),
        ('Einstein,"Old?,NO\nEinstein,Shy?,NO', "line 4: is not valid CSV"),
        ("Einstein;Old?;NO", "line 4: has its answer in the wrong column"),
        ("Einstein,#REF!,NO", "line 4: has the error #REF! as its question"),
        (",Old?,NO", "line 4: has no subject"),
    ],
)
def test_a_bad_golden_is_reported_with_file_and_line(place, row, complaint):
    place.write("goldens/g.csv", CLEAN + row)
    output = place.text("audit", status=2)
    assert "g.csv: line" in output
    assert complaint in output


@pytest.mark.parametrize("note", ["it’s a café pot", "É", "Gödel – “£5”", "São João"])
def test_excels_plain_csv_is_read(place, note):
    text = f"subject,question,answer,note\r\nEinstein,Tall?,NO,{note}\r\n"
    place.write("goldens/g.csv", text.encode("cp1252"))
    assert place.sql("SELECT note FROM goldens") == [(note,)]


@pytest.mark.parametrize(
    "saved",
    [
        f"{HEADER}Einstein,これは急須ですか,NO".encode("shift_jis"),
        f"{HEADER}Einstein,Это чайник или нет?,NO".encode("cp1251"),
        f"{HEADER}Einstein,Né?,NO\n".encode("cp1252") + "Einstein,Âgé?,NO".encode(),
    ],
    ids=["japanese", "russian", "mixed"],
)
def test_another_encoding_is_refused_with_its_line(place, saved):
    place.write("goldens/g.csv", saved)
    assert "line 2: is not in the UTF-8 encoding" in place.text("audit", status=2)


cells = st.text(st.sampled_from("=+-@'\" ,;\nae1é"), min_size=1).map(str.strip).filter(bool)


@given(rows=st.lists(st.tuples(cells, cells), max_size=4))
def test_any_text_survives_a_sheet_and_never_starts_a_formula(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    write_sheet(path, [("subject", "question"), *rows])
    assert [
        (r["subject"], r["question"]) for r in read_sheet(path, ["subject", "question"])
    ] == rows
    written = csv.reader(io.StringIO(path.read_text("utf-8-sig")))
    assert not any(cell[0] in "=+-@" for row in written for cell in row)


@pytest.mark.parametrize(
    "rows",
    [
        "Einstein,Tall?,YES\nEinstein,tall,NO",
        "Einstein,Was he born in 1879?,YES\nEinstein,Did he die before 1800?,YES",
        "Einstein,Was he born in 1879?,YES\nEinstein,Was he born before 1900?,rather no",
        "Einstein,Was he born in 1879?,YES\nEinstein,Was he born before 1900?,NO|UNKNOWN",
    ],
)
def test_a_dispute_counts_for_neither_side_and_fails_only_the_gate(empty, rows):
    asked = "Tall?", "Was he born before 1900?", "Did he die before 1800?", "Shy?"
    store(empty, [*asks(*((question, "YES") for question in asked)), WIN])
    for name, row in zip("ab", rows.splitlines(), strict=True):
        empty.write(f"goldens/{name}.csv", f"subject,question,answer\n{row}\nEinstein,Shy?,YES")
    result = empty.json("audit")
    (dispute,) = result["disputed"]
    assert "goldens/a.csv, line 2" in dispute
    assert "goldens/b.csv, line 2" in dispute
    assert (result["total"]["labelled"], result["findings"], result["unmatched"]) == (1, [], [])
    assert empty.sql("SELECT disputed FROM goldens") == [(True,), (False,)] * 2
    empty.run("label", "--json")
    assert "Failed: Disputed" in empty.text("audit", "--max-wrong", 9, status=1)


def test_a_disputed_year_leaves_the_other_years_in_force(empty):
    store(empty, [*asks(("Was he born before 1900?", "NO"), ("Did he die after 1900?", "NO")), WIN])
    years = ["Was he born in 1879?", "Was he born in 1880?", "Did he die in 1955?"]
    empty.write("goldens/g.csv", HEADER + "".join(f"Einstein,{year},YES\n" for year in years))
    assert [finding["turn"] for finding in empty.json("audit")["findings"]] == [2]


def workbook(place, name, merged=(), **worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in worksheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(place.write(name, ""))


def test_subfolders_workbooks_and_text_sheets_are_all_read(place):
    header = ["Subject", "Question", "Answer"]
    place.write("goldens/g.csv", HEADER)
    workbook(
        place,
        "goldens/g.xlsx",
        About=[["Ask before you edit."]],
        Labels=[["My labels"], [], [None, *header], [None, "Einstein", "Old?", None]],
        More=[header, ["Einstein", "Né à Ulm, 德国?", "no"]],
    )
    place.write("goldens/team/deep/a.csv", f"{HEADER}Einstein,'=1+1?,NO")
    rows = "subject\tquestion\tanswer\tLabeled by\nEinstein\tTall?\tyes\tmodel\n"
    place.write("goldens/g.txt", rows.encode("utf-16"))
    place.write("goldens/README.md", f"For example:\n{CLEAN}")
    place.write("goldens/notes.txt", "Café, no sugar".encode("cp1252"))
    result = place.json("audit", "--max-wrong", 3)
    assert [finding["golden"] for finding in result["findings"]] == [
        "goldens/g.xlsx [More], line 2",
        "goldens/g.txt, line 2",
        "goldens/team/deep/a.csv, line 2",
    ]
    assert (result["unread"], result["unlabelled"]) == ([], 1)
    assert result["labelled_by"] == ["model", "unknown"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.txt", "subject\tqestion\tanswer\nEinstein\tTall?\tyes"),
        ("g.txt", "Einstein;Tall?;yes"),
        ("team/g.md", "| Einstein | Tall? | YES |"),
        ("g", CLEAN),
        ("g.numbers", "PK"),
        ("g.csv.bak", CLEAN),
    ],
)
def test_a_sheet_that_is_not_read_fails_the_gate_by_name(place, name, content):
    place.write("goldens/good.csv", f"{HEADER}Einstein,Tall?,NO")
    place.write(f"goldens/{name}", content)
    assert place.json("audit")["unread"] == [f"goldens/{name}"]
    assert f"Failed: goldens/{name} may" in place.text("audit", "--max-wrong", 0, status=1)


@pytest.mark.parametrize(
    "grid",
    [
        "subject,Tall?,Guess: Bohr,Is it old\nEinstein,yes,no,\nMoon,,,YES",
        "Ours\nid;Subject;Tall?;Guess: Bohr;Is it old;Note\n1;Einstein;yes;no\n;\n2;Moon;;;YES;no",
        ",Tall?,Guess: Bohr,Is it old?\nEinstein,yes,no,\nMoon,,,YES",
        "Tall?,Guess: Bohr,Is it old?,subject\nyes,no,,Einstein\n,,YES,Moon",
    ],
    ids=["clean", "spreadsheet", "empty-corner", "subject-last"],
)
def test_a_grid_gives_a_golden_for_each_filled_cell(starter, grid):
    shutil.rmtree(starter.root / "goldens")
    starter.write("goldens/g.csv", grid)
    read = Goldens(starter.workspace).all
    assert [(one.subject, spelled(one.action).rstrip("?"), *one.answers) for one in read] == [
        ("albert-einstein", "Tall", "YES"),
        ("albert-einstein", "Guess: Bohr", "NO"),
        ("moon", "Is it old", "YES"),
    ]


@pytest.mark.parametrize(
    ("grid", "complaint"),
    [
        ("subject,Tall?,Old?\nEinstein,yes,5", 'line 2: "5" is not an answer to "Old?"'),
        ("subject,Tall?,\nEinstein,yes,no", "line 2: has no question"),
        ("subject,qestion,answer,Sure?\nEinstein,Tall?,no,yes", "has no header row"),
        ("subject,query,label\nEinstein,Tall?,no", "has no header row"),
    ],
)
def test_what_is_not_quite_a_grid_is_refused(place, grid, complaint):
    place.write("goldens/g.csv", grid)
    assert complaint in place.text("audit", status=2)


def test_a_grid_past_the_limit_is_refused(place, monkeypatch):
    monkeypatch.setattr("harness.workspace.sheets.MAX_ROWS", 3)
    place.write("goldens/g.csv", "subject,Tall?,Old?\nEinstein,yes,no\nEinstein,yes,no")
    assert "g.csv: is over the limit of 3" in place.text("audit", status=2)


def test_a_merged_answer_in_a_grid_covers_its_rows_and_columns(place):
    grid = [["subject", "A?", "B?", "C?"], ["People"], ["Einstein", "no", None, "yes"], ["T-0001"]]
    workbook(place, "goldens/g.xlsx", merged=["A2:D2", "B3:C4"], Grid=grid)
    read = [(one.line, str(one.action), *one.answers) for one in Goldens(place.workspace).all]
    first = [(3, "A?", "NO"), (3, "B?", "NO"), (3, "C?", "YES")]
    assert read == [*first, (4, "A?", "NO"), (4, "B?", "NO")]


def test_a_worksheet_with_a_mistyped_header_is_named(place):
    good = [["subject", "question", "answer"], ["Einstein", "Tall?", "NO"]]
    workbook(place, "goldens/g.xlsx", A=good, B=[["subjet", "question", "answer"]])
    assert place.json("audit", "--max-wrong", 0, status=1)["unread"] == ["goldens/g.xlsx [B]"]


def test_a_workbook_that_cannot_be_read_is_refused(place):
    workbook(place, "goldens/g.xlsx", A=[{"A": "subject"}, *[[]] * 400, {"XFD": "stray"}])
    assert "is too large" in place.text("audit", status=2)
    place.write("goldens/g.xlsx", CLEAN)
    assert "g.xlsx: cannot be read as a workbook" in place.text("audit", status=2)


def test_bad_goldens_stop_only_what_needs_them(place):
    place.write("goldens/g.csv", f"{HEADER}Einstein,これは急須ですか,NO".encode("shift_jis"))
    assert place.sql("SELECT count(*) FROM turns") == [(4,)]
    assert place.sql("SHOW TABLES")
    assert "CSV UTF-8" in place.text("sql", "FROM findings", status=2)
    evaluate = "eval", "--guesser", guesser_file(place, "Tall?"), "--subject", "Einstein"
    assert "g.csv: line 2" in place.text(*evaluate, "--edition", "1.0", "--run", "mine")
    place.run(*evaluate, "--edition", "1.0", "--run", "other", "--goldens", status=2)


def test_a_workbook_with_a_damaged_worksheet_is_refused_by_name(place):
    workbook(place, "goldens/g.xlsx", A=[["subject", "question", "answer"]])
    name, data = b"worksheets/sheet1.xml", (place.root / "goldens/g.xlsx").read_bytes()
    start = data.index(name) + len(name)
    place.write("goldens/g.xlsx", data[:start] + b"\xff" + data[start + 1 :])
    assert "g.xlsx: cannot be read as a workbook" in place.text("audit", status=2)
