"""Subjects whose ids do not spell their names."""

import pickle
from pathlib import Path

import pytest

import harness
from harness.game.names import slug
from tests.support.rounds import guesser_file

NAME = "Самовар"
NAMED = f"{slug(NAME)} [{NAME}]"


@pytest.fixture
def place(live, provider):
    live.write("subjects/s.csv", f"name,category,description\n{NAME},thing,It boils water.\n")
    edition = f'[editions.own]\nlimit = 3\nrounds = 2\nsubjects = ["{NAME}"]\n'
    live.write("harness.toml", provider.config(edition="own") + edition)
    for run in ("first", "second"):
        live.run("record", "--guesser", "model", "--run", run)
    return live


def test_the_name_follows_the_id_in_tables_sentences_and_errors(place):
    for words in (["compare", "first", "second"], ["explain", "--by-subject"], ["search", "clue"]):
        assert NAMED in place.text(*words), words
    assert f"first/{slug(NAME)}/1#1 [{NAME}]" in place.text("search", "--sources", "clue")
    assert NAMED in place.text("show", "first/kettle/1", status=2)
    assert place.json("search", "clue")["questions"][0]["subject"] == slug(NAME)
    assert NAME not in place.text("sql", "--csv", "SELECT subject FROM rounds")


def test_a_notebook_shows_the_name_and_the_result_stays_plain_data(place):
    compared = harness.compare(place.root, "first", "second")
    assert NAMED in compared._repr_html_()
    assert pickle.loads(pickle.dumps(compared)) == compared


def test_output_that_is_redirected_is_utf_8_whatever_the_code_page(place):
    process = place.spawn("explain", "--by-subject", PYTHONIOENCODING="cp1252")
    text = process.communicate()[0].decode()
    assert NAME in text
    assert "───" in text


def test_labellers_see_the_name_and_their_sheets_are_read_back(place):
    path = place.root / "goldens/sheet.csv"
    place.run("label", "--sample", 1, "--by", "me", "--out", path)
    assert path.read_text("utf-8-sig").splitlines()[1].startswith(f"{NAME},")
    place.edit("goldens/sheet.csv", ",,random", ",YES,random")
    assert f"1/1  {NAME}: " in place.text("label", "--sample", 2, "--by", "me", typed="y\n\n")
    assert f"\n{NAME}," in place.files()["goldens/labels-me.csv"].decode()
    assert place.sql("SELECT subject FROM goldens") == [(slug(NAME),)] * 2


def test_the_sheet_of_misses_holds_the_name(place):
    missed = place.json("eval", "--guesser", guesser_file(place, "Odd?"), status=3)
    (asked,) = harness.read_questions(place.root, path := missed["reuse"]["misses_file"])
    assert f"\n{NAME},Odd?" in Path(path).read_text("utf-8")
    assert asked[0] == slug(NAME)


def test_the_title_of_a_board_names_its_subjects(place):
    place.write("subjects/t.csv", "name,category,description\n熊猫,thing,A bear.\n")
    place.edit("harness.toml", f'["{NAME}"]', f'["{NAME}", "熊猫"]')
    place.run("record", "--guesser", "model", "--run", "once", "--subject", "熊猫")
    titles = [line for line in place.text("score").splitlines() if "on id-" in line]
    assert titles
    assert all("[熊猫]" in title or NAMED in title for title in titles)
