import shutil

import openpyxl
import pytest

import harness
from harness import HarnessError

SHEET = """My subjects;;;;;;
Name;Category;Description;Aliases;Notes;Split;Checked by
Paris;Thing;The capital of France.;"Paris, France | City of Light";"Old; big.|On the Seine.";TEST;x
;;;;;;
1984;thing;The novel by Orwell.;;;train;
Teapot;thing;A vessel for tea.
"""
HEADER = "name,category,description"


@pytest.fixture
def place(empty):
    shutil.rmtree(empty.root / "subjects", ignore_errors=True)
    return empty


@pytest.mark.parametrize(
    ("name", "encoding"), [("s.csv", "utf-8"), ("team/S.CSV", "utf-8-sig"), ("s.txt", "utf-16")]
)
def test_a_row_is_the_same_subject_as_a_toml_file(place, name, encoding):
    toml = place.write(
        "subjects/paris.toml",
        'name = "Paris"\ncategory = "thing"\ndescription = "The capital of France."\n'
        'aliases = ["Paris, France", "City of Light"]\nnotes = ["Old; big.", "On the Seine."]',
    )
    written = place.workspace.subjects["paris"]
    toml.unlink()
    path = place.write(f"subjects/{name}", SHEET.encode(encoding))
    notes = place.write("subjects/todo.txt", "Add a café, or two".encode("cp1252"))
    subjects = place.workspace.subjects
    assert subjects["city of light"] == written
    assert [one.id for one in subjects] == ["paris", "1984", "teapot"]
    assert set(subjects.files) == {path, notes}


def test_splits_come_from_sheets_and_toml_files_in_any_case(place):
    place.write("subjects/s.csv", SHEET)
    place.write("subjects/z.toml", 'name="Zoo"\ncategory="thing"\ndescription="A."\nsplit="Test"')
    subjects = place.workspace.subjects
    assert subjects.in_split("tEst") == ["paris", "zoo"]
    assert list(map(subjects.split_of, ["1984", "teapot", "gone"])) == ["train", None, None]
    with pytest.raises(HarnessError, match=r'Unknown split "dev"\. Known: test, train\.'):
        subjects.in_split("dev")


def test_an_open_workspace_sees_a_sheet_added_and_edited(place):
    workspace = place.workspace
    assert list(harness.Workspace.of(workspace).subjects) == []
    place.write("subjects/s.csv", SHEET)
    before = harness.Workspace.of(workspace).subjects["paris"]
    place.edit("subjects/s.csv", "TEST", "dev")
    subjects = harness.Workspace.of(workspace).subjects
    assert (subjects.split_of("paris"), subjects["paris"]) == ("dev", before)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"{HEADER}\nCat,thing,", "s.csv: line 2: description is missing"),
        (f"{HEADER}\nCat,thing,#N/A", "line 2: has the error #N/A as its description"),
        (f"{HEADER}\nCat,thing,A.\nCAT,thing,B.", "line 3: defines CAT a second time, .* line 2"),
        (f"{HEADER},splt\nCat,thing,A.,test", 'has a column "splt". Name it "split"'),
        (f"{HEADER},split,split\nCat,thing,A.,test,", 'has two "split" columns'),
        (
            f"{HEADER},aliases,split\nCat,thing,A.,,train\nOld cat,thing,B.,CAT,test",
            'line 3: Old cat is in the test split, but shares .* "CAT" with Cat, .* line 2',
        ),
        (
            f"{HEADER},aliases,split\nCat,thing,A.,Puss,dev\nKitty,thing,B.,puss,test",
            "Put both in one split",
        ),
        ("name,kind,description\nCat,thing,A.", "no header row with the columns name, category"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_place(place, text, complaint):
    place.write("subjects/s.csv", text)
    with pytest.raises(HarnessError, match=complaint):
        list(place.workspace.subjects)


def test_same_subject_restores_several_and_leaves_their_workbook_alone(starter):
    def move_to_a_workbook(ending):
        book = openpyxl.Workbook()
        book.active.append(HEADER.split(","))
        for one in moved:
            book.active.append([one.name, one.category, one.description + ending])
            (starter.root / f"subjects/{one.id}.toml").unlink(missing_ok=True)
        book.save(path)

    def ranked():
        return starter.json("score", "baseline")["runs"][0]["rank"] is not None

    path = starter.root / "subjects/s.xlsx"
    moved = [starter.workspace.subjects[name] for name in ("Thor", "Ada Lovelace")]
    move_to_a_workbook(" Edited.")
    saved = path.read_bytes()
    assert not ranked()
    result = starter.json("same-subject", "Thor", "Ada Lovelace", "thor")
    assert (result["subjects"], len(result["files"])) == (["thor", "ada-lovelace"], 2)
    assert result["rulings"] > 0
    assert ranked()
    assert path.read_bytes() == saved
    move_to_a_workbook(" Edited again.")
    assert not ranked()


def test_spaces_and_breaks_that_nobody_sees_make_no_other_subject(empty):
    def read(row):
        empty.write("subjects/more.csv", f"name,category,description,aliases\n{row}\n")
        return empty.workspace.subjects["tea pot"]

    pasted = read('Tea\xa0pot,thing,"For brewing\ntea",tea\xa0kettle')
    assert pasted == read("Tea pot,thing,For brewing tea,tea kettle")
