import re

import pytest
import yaml

import harness
from tests.support.place import Place
from tests.support.stand_in import add_stand_in

GUESSER = """\
from harness import Guess
def guess(view, name="Alice"):
    return Guess(name, "The one that is meant.")
"""


@pytest.mark.parametrize("empty", [False, True])
def test_the_pack_plays_at_once_with_a_stand_in(tmp_path, provider, empty):
    place = Place(harness.init(tmp_path, empty=empty, pack=True).root)
    add_stand_in(place, provider, lambda question: ("YES", True))
    place.write("mine.py", GUESSER)
    played = place.json("eval", "--guesser", "mine.py:guess", "--split", "dev", "--stand-in")
    (run,) = played["runs"]
    assert (run["edition"], run["rounds"], run["rank"]) == ("pack", 75, None)
    assert place.workspace.rules().key == place.workspace.rules("1.1").key


def test_the_starter_still_passes_beside_the_pack(tmp_path):
    place = Place(tmp_path)
    place.run("init", "--pack")
    assert place.json("check")["replay"]["rounds"] == 12


def test_the_pack_joins_a_workspace_whose_settings_are_kept(starter):
    settings = starter.files()["harness.toml"]
    table = starter.text("init", "--pack").partition("--edition pack:")[2]
    assert starter.files()["harness.toml"] == settings
    starter.write("harness.toml", settings.decode() + table)
    assert len(starter.workspace.edition("pack").subjects) == 318


def test_git_keeps_line_ends_and_leaves_out_what_is_derived(starter):
    starter.git("init")
    derived = [".locks/a.lock", ".harness/index", "report/index.html"]
    assert starter.git("check-ignore", *derived).split() == derived
    assert starter.git("check-attr", "eol", "cassettes/a/thor/1.jsonl").endswith("eol: lf\n")


def test_the_workflow_runs_a_check_that_writes_the_report_it_keeps(starter):
    starter.run("init", "--ci")
    workflow = yaml.safe_load(starter.files()[".github/workflows/check.yml"])
    *_, check, keep = workflow["jobs"]["check"]["steps"]
    starter.run(*check["run"].split()[1:])
    assert (starter.root / keep["with"]["path"] / "index.html").exists()
    assert keep["with"]["include-hidden-files"] is True


def test_the_workflow_needs_nothing_that_a_fork_is_denied(starter):
    starter.run("init", "--ci")
    assert not re.search(rb"\b(vars|secrets)\.\w", starter.files()[".github/workflows/check.yml"])


def test_check_names_the_files_that_may_hold_passwords(starter):
    assert "passwords" not in starter.text("check")
    starter.write(old := "cassettes/baseline/guesser-ed7772aebf84.toml", 'values = ["hunter2"]')
    text = starter.text("check")
    assert "passwords in 1 file" in text
    assert old in text
    assert "hunter2" not in text
