"""The tables under `.harness/` never change an answer."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from harness.audit import tables
from harness.audit.views import VIEWS
from harness.workspace.subjects import bundled_subjects
from tests.support.rounds import WIN, asks, store

EVERYTHING = "SELECT " + ", ".join(f"(SELECT list(v::TEXT) FROM {view} AS v)" for view in VIEWS)
QUESTIONS = "Poet?", "Tall?", "Was he born before 1900?", "Was he born after 1950?", "Shy?"


def change_something(place, chance):
    cassettes = sorted(place.root.glob("cassettes/*/*/*.jsonl"))
    step = chance.choice(["record"] * 3 + ["remove", "damage", "label", "label", "rename"])
    if step == "record":
        run, number = chance.choice("abc"), chance.randint(1, 2)
        subject = bundled_subjects()[chance.choice(["albert-einstein", "mario"])]
        (place.root / f"cassettes/{run}/{subject.id}/{number}.jsonl").unlink(missing_ok=True)
        moves = asks(*((q, chance.choice(["YES", "NO"])) for q in chance.sample(QUESTIONS, 3)))
        store(place, [*moves, WIN], run=run, number=number, subject=subject)
    elif step == "remove" and cassettes:
        shutil.rmtree(chance.choice(cassettes).parent)
    elif step == "damage" and cassettes:
        path = chance.choice(cassettes)
        path.write_bytes(path.read_bytes().replace(b"A fact", b"A myth"))
    elif step == "label":
        rows = (f"Einstein,{q},{chance.choice(['YES', 'NO'])}" for q in chance.sample(QUESTIONS, 2))
        place.write("goldens/g.csv", "\n".join(["subject,question,answer", *rows]))
    elif step == "rename":
        aliases = chance.choice(['["Albert Einstein"]', "[]"])
        table = f'name = "Mario"\naliases = {aliases}\ncategory = "thing"\ndescription = "x"'
        place.write("subjects/mario.toml", table)


def test_any_changes_give_what_a_fresh_index_gives(empty, tmp_path):
    chance = random.Random(5)
    for step in range(8):
        for _ in range(3):
            change_something(empty, chance)
        fresh = shutil.copytree(empty.root, tmp_path / str(step), ignore=lambda *_: [".harness"])
        assert harness.sql(empty.root, EVERYTHING) == harness.sql(fresh, EVERYTHING)
    assert harness.sql(empty.root, "FROM suspects").rows


@pytest.fixture
def place(empty):
    for run in "ab":
        store(empty, [*asks(("Poet?", "YES")), WIN], run=run)
    assert empty.sql("SELECT count(*) FROM turns") == [(4,)]
    return empty


def test_only_what_changed_is_read(place, monkeypatch):
    read, rows_of = [], tables.rows_of
    monkeypatch.setattr(tables, "rows_of", lambda held: read.append(held.name) or rows_of(held))
    store(place, [WIN], run="c")
    for _ in range(2):
        assert place.sql("SELECT count(*) FROM turns") == [(5,)]
    assert read == ["c/albert-einstein/1"]


@pytest.mark.parametrize("then_record", [False, True])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data.replace(b"Poet", b"Poem")])
def test_a_damaged_index_is_made_again(place, damage, then_record):
    path = place.root / ".harness/index.sqlite"
    assert damage(path.read_bytes()) != path.read_bytes()
    path.write_bytes(damage(path.read_bytes()))
    if then_record:
        store(place, [WIN], run="c")
    assert place.sql("SELECT question FROM turns WHERE kind = 'question'") == [("Poet?",)] * 2


def test_a_workspace_where_nothing_can_be_kept_still_works(place):
    shutil.rmtree(place.root / ".harness")
    place.write(".harness", "not a folder")
    assert place.sql("SELECT count(*) FROM turns") == [(4,)]


def test_several_commands_update_and_read_at_once(place):
    store(place, [WIN], run="c")
    commands = [place.spawn("sql", "SELECT count(*) FROM turns", "--csv") for _ in range(2)]
    with ThreadPoolExecutor(2) as threads:
        counted = threads.map(lambda _: len(harness.sql(place.root, "FROM turns").rows), range(4))
    assert list(counted) == [5] * 4
    assert [command.communicate()[0].split()[-1] for command in commands] == [b"5"] * 2


def test_a_query_cannot_change_what_is_kept(place):
    change = "CREATE OR REPLACE TABLE kept.turns AS SELECT 1; SELECT 1"
    assert "read-only" in place.text("sql", change, status=2)
