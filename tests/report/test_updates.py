"""A second report redoes only what changed, and is still the one that a first would be."""

import shutil

import pytest

import harness
from tests.support.place import Place
from tests.support.rounds import WIN, asks, scripted, store

FIRST = "report/index_files/data/details/a/0.*.js"


@pytest.fixture
def place(lab, tmp_path):
    return Place(shutil.copytree(lab.root, tmp_path / "old" / lab.root.name))


def written(place):
    pages = place.root.glob("report/index_files/data/details/*/*.js")
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in pages}


def test_a_new_run_leaves_the_other_pages_alone(place):
    before = written(place)
    harness.evaluate(place.workspace, scripted("Is he alive?"), "new", against="a")
    assert place.json("report")["rounds"] == 10
    after = written(place)
    assert {path.parts[-2] for path in after if after[path] != before.get(path)} == {"new"}


def test_no_change_leaves_a_stale_page(place, tmp_path):
    edition, logs = place.workspace.rules(), place.root / "cassettes/asked/albert-einstein"

    def delete(pattern):
        for path in logs.glob(pattern):
            path.unlink()

    changes = [
        lambda: place.edit("goldens/g.csv", "YES,random", "NO,random"),
        lambda: store(place, [*asks(("Was he a physicist?", "NO")), WIN], run="c", edition=edition),
        lambda: (delete("verify-*"), place.run("runs", "hide", "b")),
        lambda: (
            next(place.root.glob(FIRST)).write_text("edited"),
            place.run("runs", "unhide", "b"),
        ),
        lambda: (delete("retest-*"), shutil.rmtree(place.root / "report/index_files/data/runs")),
        lambda: place.run("runs", "hide", "a"),
    ]
    for number, change in enumerate(changes):
        change()
        harness.write_report(place.root)
        updated = place.files("report")
        # A report knows its workspace's place, so the fresh one is written there too.
        kept = shutil.move(place.root, tmp_path / str(number))
        shutil.copytree(kept, place.root, ignore=shutil.ignore_patterns(".harness", "report"))
        harness.write_report(place.root)
        assert place.files("report") == updated, number
        shutil.rmtree(place.root)
        shutil.move(kept, place.root)


def test_a_file_that_changes_gets_a_new_name_unless_it_is_a_page(place):
    harness.write_report(place.root)
    before = place.files("report")
    store(place, [*asks(("Is he shy?", "NO")), WIN], number=3, edition=place.workspace.rules())
    place.edit("goldens/g.csv", "YES,random", "NO,random")
    harness.write_report(place.root)
    after = place.files("report")
    changed = {
        name.rpartition(".")[2] for name in before if after.get(name, before[name]) != before[name]
    }
    assert changed == {"html"}
    assert any("/runs/a." in name for name in after.keys() - before.keys())
    assert any("/runs/a." in name for name in before.keys() - after.keys())
