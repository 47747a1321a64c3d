import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.workspace.sheets import read_sheet, write_sheet
from tests.support.rounds import WIN, asks, store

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
        ("Einstein,tall,NO", 'line 4: "tall" is NO, which conflicts with goldens/g.csv, line 3'),
        (
            "Einstein,Was he born in 1879?,YES\nEinstein,Did he die before 1800?,YES",
            "conflicts with",
        ),
        ("Einstein,Old, or young?,NO", "line 4: has more cells than the header"),
        ('Einstein,"Old?,NO\nEinstein,Shy?,NO', "line 4: is not valid CSV"),
        (",Old?,NO", "line 4: has no subject"),
    ],
)
def test_a_bad_golden_is_reported_with_file_and_line(place, row, complaint):
    place.write("goldens/g.csv", CLEAN + row)
    output = place.text("audit", status=2)
    assert "g.csv: line" in output
    assert complaint in output


def test_a_legacy_encoding_is_named_and_never_guessed(place):
    place.write("goldens/g.csv", CLEAN.encode("cp1252", "ignore"))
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


def test_labels_are_saved_one_by_one_and_leave_the_queue(empty):
    noes = asks(*((f"Is it horn {n}?", "NO") for n in range(9)))
    store(
        empty, [*asks(("Is he a jazz man?", "YES")), *noes, *asks(("Tall?", "YES")), *noes[:6], WIN]
    )
    output = empty.text("label", "--by", "model", typed="what\nnu # never played\n")
    assert "A fact." in output
    assert "Is it horn 0?" in output
    assert empty.sql("SELECT question, answer, labelled_by, note, random FROM goldens") == [
        ("Is he a jazz man?", "NO|UNKNOWN", "model", "never played", False)
    ]
    empty.write(
        "goldens/labels.csv", "Mine\nanswer;question;subject;sample\nNO;Is he a jazz man?;Einstein;"
    )
    assert "1/1  albert-einstein: Tall?" in empty.text("label", typed="y\n")
    assert empty.json("audit")["total"]["labelled"] == 2


def test_a_sample_is_seeded_blind_and_survives_a_spreadsheet(place):
    first = place.json("label", "--sample", 2)["items"]
    assert first == place.json("label", "--sample", 3)["items"][:2]
    shown = place.text("label", "--sample", 3, typed="s\ns\ns\n")
    assert not any(word in shown for word in ("YES", "NO", "A fact."))
    sheet = place.root / "goldens/sample.csv"
    place.run("label", "--sample", 3, "--out", sheet)
    assert "YES" not in sheet.read_text("utf-8")
    assert "exists already" in place.text("label", "--sample", 3, "--out", sheet, status=2)
    place.edit("goldens/sample.csv", "'=1+1?,", "'=1+1?,no")
    result = place.json("audit")
    assert ([f["turn"] for f in result["findings"]], result["unlabelled"]) == ([3], 2)
    assert result["error_rates"][0]["sampled"] == 1


def test_a_sample_gives_no_rate_once_outgrown_until_it_is_topped_up(empty):
    def grow(number):
        store(
            empty, [*asks(*((f"Clue {number} {n}?", "YES") for n in range(40))), WIN], number=number
        )

    def label():
        empty.run("label", "--sample", 20, typed="y\n" * 20)

    grow(1)
    label()
    assert empty.json("audit", "--max-error-rate", 0)["error_rates"][0]["sampled"] == 20
    grow(2)
    stale = empty.json("audit", "--max-error-rate", 0, status=1)
    kept = stale["outgrown"][0]["labelled"]
    assert (stale["error_rates"], 0 < kept < 18) == ([], True)
    assert len(empty.json("label", "--sample", 20)["items"]) == 20 - kept
    label()
    assert empty.json("audit", "--max-error-rate", 0)["error_rates"][0]["sampled"] == 20


@pytest.mark.parametrize("answer", ["rather no", "NO|UNKNOWN"])
def test_a_golden_that_leans_against_a_known_year_is_a_conflict(empty, answer):
    rows = f"Einstein,Was he born in 1879?,YES\nEinstein,Was he born before 1900?,{answer}"
    empty.write("goldens/g.csv", f"subject,question,answer\n{rows}")
    assert "conflicts with goldens/g.csv, line 2" in empty.text("audit", status=2)


def test_no_sheet_is_passed_over_in_silence(empty):
    store(empty, [*asks(("Tall?", "YES")), WIN])
    rows = "subject\tquestion\tanswer\tLabeled by\nEinstein\tTall?\tno\tmodel\n"
    empty.write("goldens/g.txt", rows.encode("utf-16"))
    empty.write("goldens/README.txt", "Ask before you edit.")
    empty.write("goldens/old/g.csv", rows)
    result = empty.json("audit")
    assert (result["total"]["wrong"], result["unread"]) == (1, ["goldens/old/g.csv"])
    assert result["labelled_by"] == ["model"]
