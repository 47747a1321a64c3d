import shutil

import harness
from tests.guessers.test_identity import cell

GUESSER = """import counting
API_KEY = "hunter-two-secret"

def guess(view):
    open("key.txt").read(), open(".env").read()
    return counting.play(view, len(open("prompt.txt").read().split()))
"""


def test_the_source_outlives_the_files_and_holds_no_key(game):
    secrets = {"key.txt": "first-private-word", ".env": "A=second-private-word"}
    for name, text in {"g.py": GUESSER, "prompt.txt": "One\n", **secrets}.items():
        game.write(name, text)
    game.score("g.py:guess", "old")
    game.write("prompt.txt", "One two\n")
    game.edit("counting.py", "It scores n.", "Edited \x1b[2J.")
    game.score("g.py:guess", "new")
    (game.root / "g.py").unlink()

    assert game.text("runs", "source", "old", "g.py") == GUESSER.replace(
        "hunter-two-secret", "[redacted]"
    )
    names = [file["name"] for file in game.json("runs", "source", "old")["files"]]
    assert names == ["g.py", "counting.py", "prompt.txt", "(settings)"]
    assert [w for w in ("hunter", "private-word") if w in str(game.files("cassettes"))] == []
    diff = game.text("runs", "diff", "old", "new")
    assert "-One\n+One two\n" in diff
    assert "+++ new/counting.py" in diff
    assert "\x1b" not in diff
    assert "the same Guesser" in game.text("runs", "diff", "old", "old")
    assert "prompt.txt" in game.text("runs", "source", "old", "prompt", status=2)


def test_a_notebooks_cells_and_values_are_kept(game):
    source = "import counting\nN = {}\ndef guess(view): return counting.play(view, N)"
    for n in (1, 3):
        game.score(cell(source.format(n))["guess"], f"n{n}")
    assert "-N = 1\n+N = 3" in harness.diff_guessers(game.root, "n1", "n3").diff
    assert "def guess" in harness.guesser_source(game.root, "n1").files[1].text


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


def test_two_branches_that_extend_a_run_write_no_file_differently(game, tmp_path):

    game.write("g.py", "import counting\ndef guess(view): return counting.play(view, 1)")
    other = type(game)(shutil.copytree(game.root, tmp_path / "other"))
    kept = []
    for place in (game, other):
        place.score(f"{place.root}/g.py:guess")
        kept.append(
            {n: data for n, data in place.files("cassettes/mine").items() if "guesser-" in n}
        )
    assert len(kept[0]) == 1
    assert kept[0] == kept[1]
