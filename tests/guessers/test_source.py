import shutil

import harness
from tests.guessers.conftest import cell
from tests.support.place import ROOT, Place


def test_the_source_outlives_the_file(game):
    source = "import counting\n\ndef guess(view):\n    return counting.play(view, 1)\n"
    game.write("g.py", source)
    game.score("g.py:guess", "old")
    game.edit("g.py", "1)", "2)  # Edited \x1b[2J.")
    game.score("g.py:guess", "new")
    (game.root / "g.py").unlink()

    assert game.text("runs", "source", "old", "g.py") == source
    diff = game.text("runs", "diff", "old", "new")
    assert "+++ new/g.py" in diff
    assert "\x1b" not in diff
    assert "the same Guesser" in game.text("runs", "diff", "old", "old")
    assert "g.py" in game.text("runs", "source", "old", "g.p", status=2)


def test_a_notebooks_cell_is_kept(game):
    source = "import counting\nN = {}\ndef guess(view): return counting.play(view, N)"
    for n in (1, 3):
        game.score(cell(source.format(n))["guess"], f"n{n}")
    assert "-N = 1\n+N = 3" in harness.diff_guessers(game.root, "n1", "n3").diff


def test_what_format_2_kept_can_be_read_and_removed(tmp_path):
    frozen = Place(shutil.copytree(ROOT / "tests/cassette/format-2", tmp_path / "frozen"))
    assert "def guess" in frozen.text("runs", "source", "stood-in")
    before = frozen.json("score")
    for path in frozen.root.glob("cassettes/*/guesser-*.toml"):
        path.unlink()
    assert "did not keep" in frozen.text("runs", "source", "stood-in")
    scores = [
        {run["run"]: run["score"] for run in one["runs"]} for one in (before, frozen.json("score"))
    ]
    assert scores[0] == scores[1]


def test_an_edited_copy_is_compared_with_the_baseline(starter):
    starter.edit("guesser.py", "CONFIDENCE = 0.6", "CONFIDENCE = 0.25")
    starter.run("eval", "--guesser", "guesser.py:guess", "--run", "bold")
    diff = starter.json("runs", "diff", "baseline", "bold")["diff"]
    assert "-CONFIDENCE = 0.6\n+CONFIDENCE = 0.25" in diff
    assert len(diff.splitlines()) < 25


def test_models_are_compared_by_settings_and_prompt(live):
    record = ("record", "--guesser", "model", "--subject", "Einstein", "--rounds", 1, "--run")
    live.run(*record, "a")
    live.write("p.txt", "Be brief.")
    live.edit("harness.toml", 'model = "guesser-1"', 'model = "guesser-2"\nprompt = "p.txt"')
    live.run(*record, "b")
    diff = live.json("runs", "diff", "a", "b")["diff"]
    assert '+model = "guesser-2"' in diff
    assert "+Be brief." in diff


def test_a_run_without_source_is_not_called_the_same(game):
    result = harness.diff_guessers(game.root, "a", "a")
    assert (result.same, "did not keep" in result.notes[0]) == (None, True)
