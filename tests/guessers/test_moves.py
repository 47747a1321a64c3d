"""A function or a program is known by its moves."""

import shlex

import pytest

import harness
from harness.redaction import holds_a_key, source_without_keys
from tests.guessers.conftest import cell

BY_VARIABLE = (
    "import counting, os\ndef guess(view): return counting.play(view, int(os.environ['N']))"
)
OTHER_MOVES = "moves changed: mine/albert-einstein/"


@pytest.mark.parametrize(
    ("source", "file", "text"),
    [
        ("import knobs\ndef n(): return knobs.N", "knobs.py", "N = {}"),
        ("def n():\n    import knobs\n    return knobs.N", "knobs.py", "N = {}"),
        ("from knobs import N\ndef n(): return N", "knobs/__init__.py", "N = {}"),
        ("N = int(open('.env').read()[2:])\ndef n(): return N", ".env", "N={}"),
        ("def n(): return int(open('n.txt').read())", "n.txt", "{}"),
    ],
)
def test_whatever_changes_its_moves_makes_another_guesser(game, source, file, text):
    game.write(
        "g.py", f"import counting\n{source}\ndef guess(view): return counting.play(view, n())"
    )
    game.write(file, text.format(1))
    assert [game.score("g.py:guess"), game.score("g.py:guess", None)] == [1, 1]
    game.write(file, text.format(3))
    assert OTHER_MOVES in game.score("g.py:guess")
    assert game.score("g.py:guess", None) == 3
    game.write(file, text.format(1))
    assert game.score("g.py:guess", None) == 1
    assert len(game.json("runs")["runs"]) == 4


def test_an_edit_that_changes_no_move_keeps_a_named_run(game):
    game.write("g.py", "import counting\ndef guess(view): return counting.play(view, 1)")
    words = "eval", "--guesser", "g.py:guess", "--run", "mine"
    first = game.json(*words)["runs"][0]
    game.edit("g.py", "import", "# Tidied.\nimport")
    assert "another version" in game.text(*words, "--resume", status=2)
    again = game.json(*words)["runs"][0]
    assert (again["run"], again["rank"]) == (first["run"], first["rank"])
    assert "Tidied" in game.text("runs", "source", first["run"], "g.py")
    game.run(*words, "--resume")


def test_closures_and_cells_are_told_apart(game):
    source = "import counting\ndef make(n): return lambda view: counting.play(view, n)"
    make = cell(source)["make"]
    assert [game.score(make(n), None) for n in (1, 3, 1)] == [1, 3, 1]
    assert OTHER_MOVES in [game.score(make(n)) for n in (1, 3)][1]


def test_every_position_is_checked_and_no_move_is_asked_for_twice(game):
    import counting

    asked, last = [], {"n": 2}

    def guess(view):
        asked.append((view.opening.number, view.turn))
        return counting.play(view, last["n"] if view.opening.number == 2 else 1)

    scores = []
    for last["n"] in (2, 2, 3):
        asked.clear()
        scores.append(game.score(guess, None))
        assert len(asked) == len(set(asked)) == 3 + last["n"]
    assert scores == [1.5, 1.5, 2]


def test_resume_lets_a_random_guessers_moves_stand(game):
    source = (
        "import random\nfrom harness import Ask\ndef guess(view):\n"
        "    open('calls', 'a').write('.')\n    return Ask(f'Is it {random.random()}?')"
    )
    game.write("g.py", source)
    words = ["eval", "--guesser", "g.py:guess", "--run", "mine"]
    command = game.json(*words, status=3)["resume_command"]
    assert command.endswith("--run mine --json --resume")
    refused = game.run(*words, status=2)
    notice, error = refused.stderr.splitlines()
    assert notice.endswith("--run mine --resume")
    assert error.endswith("--run mine --resume")
    calls = (game.root / "calls").read_text()
    game.run(*shlex.split(command)[3:], status=3)
    assert (game.root / "calls").read_text() == calls
    assert "guesser.params" in game.text(
        *words, "--resume", "--guesser", "baseline", "--param", "confidence=1", status=2
    )


def test_a_new_run_beside_an_old_one_says_how_to_go_on_with_that(game):
    import counting

    lengths = iter([1, 3])

    def evaluate(**options):
        return harness.evaluate(game.root, guess, rounds=1, **options)

    def guess(view):
        return counting.play(view, length)

    length = next(lengths)
    (first,) = evaluate().runs
    length = next(lengths)
    assert f"run={first.run!r}, resume=True" in evaluate().notes[0]
    assert evaluate(run=first.run, resume=True).runs[0].score == 1


def test_a_mended_crash_goes_on_in_its_run(game):
    game.write(
        "g.py",
        "import counting\ndef guess(v):\n    1 / (2 - v.turn)\n    return counting.play(v, 1)",
    )
    assert game.score("g.py:guess") is None
    game.edit("g.py", "2 -", "9 -")
    (run,) = harness.evaluate(game.root, "g.py:guess", "mine").runs
    assert (run.score, run.unranked) == (1, None)


def test_two_helpers_of_one_name_stay_apart_in_a_sweep(game):
    for folder, n in (("a", 1), ("b", 3)):
        game.write(f"{folder}/knobs.py", f"N = {n}")
        game.write(
            f"{folder}/g.py",
            "import counting, knobs\ndef guess(view): return counting.play(view, knobs.N)",
        )
    both = ["a/g.py:guess", "b/g.py:guess"]
    assert [one.score for one in harness.sweep(game.root, both, rounds=2).variants] == [1, 3]
    game.edit("a/g.py", ", knobs\ndef guess(view): ", "\ndef guess(view):\n    import knobs\n    ")
    with pytest.raises(harness.HarnessError, match="imports knobs inside a function"):
        harness.sweep(game.root, both, rounds=2)


def branches(game, *commands):
    """Run each command on a branch of its own, and merge them."""
    game.git("init", "-b", "trunk")
    game.commit()
    for number, command in enumerate(commands):
        game.git("switch", "-c", f"b{number}", "trunk")
        command()
        game.commit()
    game.git("merge", "b0", "-m", "both")


def test_colleagues_generated_names_never_collide(game):
    branches(game, *[lambda: game.score("baseline", None, subjects=["Einstein"])] * 2)
    assert len(game.json("runs")["runs"]) == 3


def test_a_run_that_grew_on_two_branches_has_no_rank_until_it_is_checked(game, monkeypatch):
    game.write("g.py", BY_VARIABLE)
    game.edit("harness.toml", '["Einstein"]', '["Einstein", "Moon"]')
    game.write(
        "goldens/g.csv", "subject,question,answer\nMoon,Alive?,NO\nMoon,Guess: Albert Einstein,YES"
    )
    monkeypatch.setenv("N", "1")
    words = ["eval", "--guesser", "g.py:guess", "--run", "mine", "--goldens"]
    branches(game, *(lambda s=s: game.run(*words, "--subject", s) for s in ("Einstein", "Moon")))
    assert "two branches" in game.json("score", "mine")["runs"][0]["unranked"]
    assert "two branches" not in game.json(*words)["runs"][0]["unranked"]


def test_only_its_own_file_is_kept_and_code_stays_whole(game, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://app:first-private@db/cache")
    game.write("logins.py", "LOGIN = 'second-private'")
    game.write("settings.yaml", "password: third-private")
    source = (
        "import counting, logins, os\nAPI_KEY = 'fourth-private'\nURL = 'db://me:fifth-private@db'\n"
        "DSN, TEXT = os.environ['DATABASE_URL'], open('settings.yaml').read()\n"
        "def posterior_v2_score(n): return n\nSORT_KEY = 'posterior_v2_score'\n"
        "def guess(view): return counting.play(view, max([1], key=posterior_v2_score))\n"
    )
    game.write("g.py", source)
    game.git("init")
    game.commit()
    assert game.score("g.py:guess") == 1
    assert "-private" not in str(game.files("cassettes"))
    kept = harness.guesser_source(game.root, "mine")
    assert kept.files[0].text == source.replace("fourth-private", "[redacted]").replace(
        "fifth-private", "[redacted]"
    )
    assert kept.commit == game.git("rev-parse", "HEAD").strip()


def test_a_difference_outside_its_file_shows_in_the_diff(game, monkeypatch):
    game.write("g.py", BY_VARIABLE)
    for run, n in (("x", "1"), ("y", "1"), ("z", "2")):
        monkeypatch.setenv("N", n)
        game.score("g.py:guess", run)
    assert [harness.diff_guessers(game.root, "x", other).same for other in "yz"] == [True, False]


def test_resume_goes_on_with_the_run_that_the_command_last_reported(game, monkeypatch):
    game.write("g.py", BY_VARIABLE)
    for n in "131":
        monkeypatch.setenv("N", n)
        assert game.score("g.py:guess", None) == int(n)
    assert game.json("eval", "--guesser", "g.py:guess", "--resume")["runs"][0]["score"] == 1


def test_a_failure_while_moves_are_checked_starts_no_new_run(game, monkeypatch):
    game.write("g.py", BY_VARIABLE)
    monkeypatch.setenv("N", "1")
    game.score("g.py:guess", None)
    before = game.files()
    monkeypatch.delenv("N")
    assert "raised KeyError" in game.text("eval", "--guesser", "g.py:guess", status=2)
    assert game.files() == before


def test_a_packages_guesser_is_known_by_the_file_that_defines_it(game):
    game.write("pkg/__init__.py", "from pkg.core import guess")
    game.write("pkg/core.py", "import counting\ndef guess(view): return counting.play(view, 1)")
    assert game.score("pkg:guess") == 1
    game.edit("pkg/core.py", "1", "3")
    words = "eval", "--guesser", "pkg:guess", "--run", "mine", "--resume"
    assert "another version" in game.text(*words, status=2)


def test_a_file_that_git_ignores_is_not_kept(game):
    game.git("init")
    game.write(".gitignore", "g.py")
    game.write("g.py", "import counting\ndef guess(view): return counting.play(view, 1)  # Private")
    game.score("g.py:guess")
    assert not any(b"Private" in data for data in game.files("cassettes").values())


def test_a_shells_unquoted_secrets_go_and_code_stays():
    script = "export AZURE_API_KEY=3f9a77bc01de\nDB_PASSWORD=hunter2hunter2\nAPI_KEY=$OTHER_KEY\n"
    assert source_without_keys(script, (), is_shell=True) == (
        "export AZURE_API_KEY=[redacted]\nDB_PASSWORD=[redacted]\nAPI_KEY=$OTHER_KEY\n"
    )
    code = 'f(\n    api_key=loaded_key_v2\n)\neos_token = "<|endoftext|>"\nHF_TOKEN = "Zq8-made-up"'
    assert source_without_keys(code, ()) == code.replace("Zq8-made-up", "[redacted]")
    assert holds_a_key("client={'api_key': '7d1e55aa90'}", ())
