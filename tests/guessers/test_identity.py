"""A changed Guesser never gets an old result, and an unchanged one is neither refused nor paid."""

import linecache
import shutil
import sqlite3
from contextlib import closing
from importlib import import_module

import pytest

import harness
from harness.engine import loop
from harness.guessers.changes import changes
from harness.guessers.loading import load_guesser
from tests.guessers.test_params import VIEW
from tests.support.place import ROOT, Place
from tests.support.provider import Provider

HEAD = "import counting, functools, importlib, os, pathlib\nHERE = pathlib.Path(__file__).parent\n"
CALLS_A_MODEL = "import http.client\ndef model(): return http.client\n"


def cell(source):
    """Run source as a notebook does, and return its globals."""
    name = f"ipykernel_1/{abs(hash(source))}.py"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    scope = {"__name__": "__main__"}
    exec(compile(f"{source}\n", name, "exec"), scope)
    return scope


@pytest.mark.parametrize("pays", [False, True])
@pytest.mark.parametrize(
    ("top", "n", "file", "text"),
    [
        ("import knobs", "knobs.N", "knobs.py", "N = {}"),
        ("from pkg.deep import N", "N", "pkg/deep.py", "N = {}"),
        ("def n():\n    import knobs\n    return knobs.N", "n()", "knobs.py", "N = {}"),
        ("", "importlib.import_module('knobs').N", "knobs.py", "N = {}"),
        ("N = int((HERE / 'n.txt').read_text())", "N", "n.txt", "{}"),
        ("", "int(pathlib.Path('n.txt').read_text())", "n.txt", "{}"),
        ("import cached", "cached.n()", "n.txt", "{}"),
        ("N = int(open('.env').read()[2:])", "N", ".env", "N={}"),
        ("", "max(int(p.stem) for p in HERE.glob('many/*'))", "many/{}.txt", "x"),
    ],
)
def test_an_edit_to_any_of_its_files_is_seen(game, top, n, file, text, pays):
    body = f"def guess(view):\n    {'model()' if pays else ''}\n    return counting.play(view, {n})"
    game.write("g.py", f"{HEAD}{CALLS_A_MODEL}{top}\n{body}")
    game.write("cached.py", f"{HEAD}n = functools.cache(lambda: int(open('n.txt').read()))")
    game.write(file.format(1), text.format(1))
    assert [game.score("g.py:guess", run) for run in ("mine", "mine", "second")] == [1, 1, 1]
    game.write(file.format(3), text.format(3))
    for run in ("mine", "second"):
        assert file.split("/{")[0].split("/")[-1] in game.score("g.py:guess", run)
    assert game.score("g.py:guess", "new") == 3


@pytest.mark.parametrize("pays", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        "def guess(view): return play(view, {})",
        "N = {}\ndef guess(view): return play(view, N)",
        "def n(): return {}\ndef guess(view): return play(view, n())",
        "guess = (lambda n: lambda view: play(view, n))({})",
        "guess = [lambda v: play(v, 1), lambda v: play(v, 3)][{} // 2]",
        "import functools\nguess = functools.partial(lambda v, c: play(v, c[0]), c=[{}])",
        "class G:\n    def __call__(self, view): return play(view, self.n)\n"
        "guess = G()\nguess.n = {}",
        "class G:\n    __slots__ = ['n']\n    def go(self, v): return play(v, self.n)\n"
        "g = G()\ng.n = {}\nguess = g.go",
        "class G:\n    N = {}\n    @classmethod\n    def go(cls, v): return play(v, cls.N)\n"
        "guess = G.go",
        "import types\nc = types.SimpleNamespace(n={})\ndef guess(view): return play(view, c.n)",
        "import openai\nc = openai.OpenAI(base_url='http://127.0.0.1/{}/', api_key='none')\n"
        "def guess(view): return play(view, int(c.base_url.path[1]))",
        # A library's object inside another, as in a chain of a prompt and a model.
        "import harness\nc = harness.Limits(progress=harness.Limits(jobs={}))\n"
        "def guess(view): return play(view, c.progress.jobs)",
        "KEYWORDS = 'first-of-them-{}'\ndef guess(view): return play(view, int(KEYWORDS[-1]))",
        "import counting\ncounting.N = {}\ndef guess(view): return play(view, counting.N)",
        "import os\nos.environ['GUESSER_N'] = '{}'\n"
        "def guess(view): return play(view, int(os.environ['GUESSER_N']))",
    ],
)
def test_a_change_in_memory_is_seen(game, monkeypatch, source, pays):
    monkeypatch.setenv("GUESSER_N", "0")
    head = f"{CALLS_A_MODEL}import counting\ndef play(view, n):\n    {'model()' if pays else ''}\n"

    def guesser(n):
        return cell(f"{head}    return counting.play(view, n)\n{source.format(n)}")["guess"]

    assert [game.score(guesser(1)), game.score(guesser(1))] == [1, 1]
    assert "cannot be resumed" in game.score(guesser(3))


def test_a_module_that_was_edited_but_not_reloaded_is_known_by_what_runs(game):
    source = f"{HEAD}{CALLS_A_MODEL}def guess(view): return model() and counting.play(view, 1)"
    game.write("stale.py", source)
    old = import_module("stale").guess
    game.edit("stale.py", "view, 1", "view, 3")
    assert game.score(old) == 1
    assert "guesser.code" in game.score("stale:guess")
    assert game.score("stale:guess", "new") == 3


@pytest.mark.parametrize(
    "body", ["import knobs\ndef guess(view):", "def guess(view):\n    import knobs"]
)
def test_two_helpers_of_one_name_stay_apart(game, body):

    game.write("knobs.py", "N = 2")
    own = import_module("knobs")
    for folder, n in (("a", 0), ("b", 3)):
        game.write(f"{folder}/knobs.py", f"N = {n}")
        game.write(f"{folder}/g.py", f"{HEAD}{body}\n    return counting.play(view, knobs.N)")
    edition = game.workspace.rules()
    both = [load_guesser(game.workspace, f"{one}/g.py:guess", edition).program for one in "ab"]
    moves = [loop.submit(one.move(VIEW)).result().text for one in (*both, *both)]
    assert ["GUESS" in move for move in moves] == [True, False, True, False]
    assert [game.score(f"{one}/g.py:guess", one + "1") for one in "ab"] == [0, 3]
    assert "knobs.py" in game.score("b/g.py:guess", "a1")
    assert import_module("knobs") is own


def test_a_helper_that_a_test_has_patched_stays_patched(game, monkeypatch):
    game.write("knobs.py", "N = 1")
    game.write("g.py", f"{HEAD}import knobs\ndef guess(view): return counting.play(view, knobs.N)")
    assert game.score("g.py:guess") == 1
    monkeypatch.setattr("knobs.N", 3)
    assert "knobs.N" in game.score("g.py:guess")
    assert game.score("g.py:guess", "patched") == 3


def test_what_no_digest_sees_shows_in_its_moves(game):
    def set_n(n):
        with closing(sqlite3.connect(game.root / "n.db")) as database:
            database.execute(f"PRAGMA user_version = {n}")

    n = "sqlite3.connect('n.db').execute('PRAGMA user_version').fetchone()[0]"
    game.write("g.py", f"{HEAD}import sqlite3\ndef guess(view): return counting.play(view, {n})")
    set_n(1)
    assert [game.score("g.py:guess"), game.score("g.py:guess")] == [1, 1]
    set_n(3)
    assert 'mine/albert-einstein/1#2 was "Guess: Albert' in game.score("g.py:guess")


@pytest.mark.parametrize(
    ("top", "n"),
    [
        ("import random", "random.randrange(4)"),
        ("from random import choice", "choice(range(4))"),
        ("import time", "time.perf_counter_ns() // 1000 % 4"),
        ("import itertools\ncalls = itertools.count()", "next(calls) % 4"),
        ("calls = []", "calls.append(1) or len(calls) // 2"),
        ("import time, uuid\nSTART, ID = time.time(), uuid.uuid4().hex", "bool(START and ID)"),
        ("", "print(view.turn, file=open('log.txt', 'a')) or len(open('log.txt').read()) > 0"),
    ],
)
def test_an_unchanged_guesser_resumes_whatever_it_does(game, top, n):
    game.write("g.py", f"{HEAD}{top}\ndef guess(view): return counting.play(view, {n})")
    first = game.score("g.py:guess", rounds=4)
    assert [game.score("g.py:guess", rounds=4) for _ in range(2)] == [float(first)] * 2


def test_a_guesser_that_calls_a_model_is_not_called_again(game, provider):
    guess = cell(
        f"import counting, openai\ncalls = []\nclient = openai.OpenAI(base_url={provider.url!r}, "
        f"api_key={provider.key!r})\ndef guess(view):\n    calls.append(view.turn)\n"
        "    shape = {'json_schema': {'name': 'guesser'}}\n"
        "    create = client.chat.completions.create\n"
        "    create(model='m', messages=view.messages, response_format=shape)\n"
        "    return counting.play(view, 1)"
    )["guess"]
    # The second run is played over connections that are open already.
    assert [game.score(guess, run) for run in ("first", "second") * 2] == [1] * 4
    assert len(provider.seen) == 8
    assert provider.key not in str(game.files("cassettes"))


@pytest.mark.parametrize("effect", ["os.system('echo > spent')", "open('spent', 'w')"])
def test_a_check_stops_a_guesser_before_it_has_an_effect(game, effect):
    act = f"os.path.exists('armed') and {effect}"
    game.write("g.py", f"{HEAD}def guess(view):\n    {act}\n    return counting.play(view, 1)")
    assert game.score("g.py:guess") == 1
    game.write("armed", "")
    assert game.score("g.py:guess") == 1
    assert not (game.root / "spent").exists()


def test_a_copy_of_the_workspace_with_other_line_ends_resumes(game, tmp_path, monkeypatch):
    n = "int((HERE / 'n.txt').read_text())"
    game.write("g.py", f"{HEAD}def guess(view): return counting.play(view, {n})\n")
    game.write("n.txt", "1\n")
    assert game.score("g.py:guess") == 1
    copy = type(game)(shutil.copytree(game.root, tmp_path / "copy"))
    monkeypatch.chdir(copy.root)
    for name in ("g.py", "n.txt"):
        copy.write(name, (game.root / name).read_text().replace("\n", "\r\n"))
    game.write("n.txt", "3")
    assert copy.score("g.py:guess") == 1


def test_a_run_mended_in_a_file_that_it_reads_says_so_and_resumes(game):
    n = "1 // (int(open('n.txt').read()) - len(view.history))"
    game.write("g.py", f"{HEAD}def guess(view): return counting.play(view, {n})")
    game.write("n.txt", "1")
    assert game.score("g.py:guess") is None
    game.write("n.txt", "2")
    assert game.score("g.py:guess") == game.score("g.py:guess") == 1
    assert "code changed" in game.json("score", "mine")["runs"][0]["unranked"]
    game.write("n.txt", "3")
    assert "n.txt" in game.score("g.py:guess")


def test_without_a_name_a_mended_guesser_gets_a_run_of_its_own(game):
    n = "1 // (int(open('n.txt').read()) - len(view.history))"
    game.write("g.py", f"{HEAD}def guess(view): return counting.play(view, {n})")
    played = []
    for text in "122":
        game.write("n.txt", text)
        played += harness.evaluate(game.root, "g.py:guess").runs
    assert played[0].run != played[1].run == played[2].run
    assert played[1].rank


def test_a_settings_file_may_get_another_key_or_be_absent(game):
    top = "os.path.exists('.env') and open('.env').read()"
    game.write("g.py", f"{HEAD}{top}\ndef guess(view): return counting.play(view, 1)")
    for key in ("first", "second"):
        game.write(".env", f"N=1\nexport MY_KEY={key}\n")
        assert game.score("g.py:guess") == 1
    (game.root / ".env").unlink()
    assert game.score("g.py:guess") == 1


def test_a_finished_run_is_not_passed_off_as_another_servers(live, provider):
    def play(run=None, **limits):
        one = {"subjects": "Albert Einstein", "rounds": 1, "limits": harness.Limits(**limits)}
        return harness.record(live.root, "model", run, **one)

    first = play().runs[0].run
    with Provider() as other:
        live.write("harness.toml", other.config())
        assert "another server" in " ".join(play(first).notes)
        assert not other.seen
        (paused,) = play(max_cost=0.03).runs
        assert (paused.run, paused.score) == (f"{first}-2", None)
    # An unfinished run may move, and is then known by either address.
    with Provider() as third:
        live.write("harness.toml", third.config())
        assert [play().runs[0].run for _ in range(2)] == [paused.run] * 2


def test_a_file_edited_during_play_leaves_the_run_unranked(game):
    game.write("g.py", f"{HEAD}def guess(view): return counting.play(view, len(open('n').read()))")
    game.write("n", "x")
    limits = harness.Limits(jobs=1, progress=lambda done, *_: done and game.write("n", "xx"))
    assert game.score("g.py:guess", limits=limits) == 1.5
    assert "code changed" in game.json("score", "mine")["runs"][0]["unranked"]


def test_a_run_of_format_1_resumes_with_its_own_guesser_only(tmp_path, monkeypatch):
    place = Place(shutil.copytree(ROOT / "tests/guessers/format-1", tmp_path / "old"))
    monkeypatch.chdir(place.root)
    command = ["eval", "--guesser", "guesser.py:guess", "--run", "mine", "--goldens"]
    place.edit("knobs.py", "1", "2")
    assert "the Guesser's moves" in place.text(*command, status=2)
    place.edit("knobs.py", "2", "1")
    for _ in range(2):
        (run,) = place.json(*command, "--rounds", 2)["runs"]
        assert (run["score"], "code" in (run["unranked"] or "")) == (1, False)
    place.edit("guesser.py", "def", "# Edited.\ndef")
    assert "code" in place.text(*command, status=2)


def test_the_starters_run_of_the_baseline_is_still_the_baselines(starter):

    workspace, store = starter.workspace, starter.workspace.store()
    stored = list(store.rounds(store.paths("baseline")))
    program = load_guesser(workspace, "baseline", workspace.rules()).program
    assert loop.submit(changes(program, stored, mend=False)).result() == []


@pytest.mark.parametrize(
    ("said", "key"),
    [
        ("Incorrect API key provided: {}", "sk-or-v1-" + "0123456789abcdef" * 4),
        ("invalid api key {}", "abcdefabcdefabcdef0000"),
        ("GET /v1?key={} failed", "AbCdEfGhIjKlMnOp77"),
        ("Authorization: Bearer {}", "Zq81.Zq81.Zq81"),
        ("refused {}", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJtZSJ9.abcdef"),
        ("refused {}", "correct-horse-battery"),
    ],
)
def test_a_key_that_nobody_configured_is_neither_shown_nor_stored(game, said, key):
    game.write(
        "g.py", f"API_KEY = {key!r}\ndef guess(view): raise OSError({said!r}.format(API_KEY))"
    )
    output = game.text("eval", "--guesser", "g.py:guess", "--run", "mine", status=3)
    assert "OSError" in output
    assert key not in output + str(game.files("cassettes"))


def test_a_notebooks_other_variables_are_not_the_guessers(game):
    scope = cell(
        f"{CALLS_A_MODEL}import counting\nfrom dataclasses import dataclass\n"
        "@dataclass\nclass G:\n    n: int\n"
        "    def __call__(self, view): return model() and counting.play(view, self.n)"
    )
    for other in range(2):
        scope.update(n=other, play=other, history=other)
        assert game.score(scope["G"](1)) == 1
    assert "guesser.n" in game.score(scope["G"](3))


def test_an_async_guesser_keeps_one_event_loop_over_runs_and_tests(game):
    scope = cell(
        "import asyncio, counting\nloops = set()\nasync def guess(view):\n"
        "    loops.add(asyncio.get_running_loop())\n    return counting.play(view, 1)"
    )
    assert game.score(scope["guess"]) == 1
    for _ in range(2):
        assert harness.Rehearsal(game.workspace)(scope["guess"], "a/albert-einstein/1").solved
    assert [one.is_running() for one in scope["loops"]] == [True]
