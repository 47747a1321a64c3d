import os
import shlex
import shutil
import sys
import time
from contextlib import suppress

import pytest

from harness.engine import scheduling
from harness.game.replies import render
from harness.guessers.loading import load_guesser
from tests.guessers.test_params import VIEW
from tests.support.place import ROOT
from tests.support.rounds import WIN

COMMAND = f"cmd:{shlex.quote(sys.executable)} -S g.py"
PROGRAM = """
import json, os, sys, time
print(os.getpid(), file=open("pids.log", "a"), flush=True)
for line in sys.stdin:
    view = json.loads(line)
    {step}
    move = dict(action="GUESS", question=None, name="Albert Einstein", description="A physicist")
    if len(view["history"]) < {n}:
        move = dict(action="ASK", question="Alive?", name=None, description=None)
    print(json.dumps(dict(result=move)))
"""
EVAL = ("eval", "--guesser", COMMAND, "--run", "mine")


def write(game, step="", n=1):
    game.write("g.py", PROGRAM.format(step=step, n=n))


def pids(game):
    return [int(pid) for pid in (game.root / "pids.log").read_text().split()]


def is_running(pid):
    psutil = pytest.importorskip("psutil")
    # An orphan that has ended stays a zombie until the system gets round to it.
    with suppress(psutil.NoSuchProcess):
        for _ in range(500):
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return False
            time.sleep(0.01)
        return True
    return False


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_example_plays_wherever_a_guesser_is_taken(starter):
    shutil.copy(ROOT / "examples/guesser.js", starter.root)
    guesser = ("--guesser", "cmd:node guesser.js")
    (run,) = starter.json("eval", *guesser, "--run", "js")["runs"]
    assert run["score"] is not None
    assert starter.transcripts("js")["thor/1"][0].startswith("Guess: Thor")
    assert starter.json("probe", *guesser)["positions"] > 12
    fork = ("fork", "js/thor/1", "--turn", 1, "--answer", "NO", "--times", 1)
    assert starter.json(*fork, *guesser)["comparison"]["difference"] > 0


def test_one_process_gets_the_view_of_each_turn_and_is_then_ended(game, monkeypatch):
    write(game, 'print(line, end="", file=open("views.log", "a"), flush=True)')
    monkeypatch.setattr("harness.usercode.command.PATIENCE_SECONDS", 600)
    (run,) = game.json(*EVAL)["runs"]
    seen = (game.root / "views.log").read_text()
    assert (run["score"], len(pids(game)), is_running(pids(game)[0])) == (1, 1, False)
    assert '"history":[{"action":{"question":"Alive?"},"answer":"NO"}]' in seen
    assert "Einstein" not in seen


def test_parameters_come_in_the_line(game):

    write(game, n='view["params"]["n"]')
    guesser = load_guesser(game.workspace, COMMAND, game.workspace.rules(), params={"n": 0})
    assert "GUESS" in scheduling.submit(guesser.program._move(VIEW, None)).result()[0]
    guesser.code.close()


def test_the_panels_keys_are_not_in_its_environment(game, provider, monkeypatch):
    table = f'[oracle]\nbase_url = "{provider.url}"\nmodel = "m"\napi_key_env = "PANEL"\n'
    game.edit("harness.toml", "[editions.small]", f"{table}[editions.small]")
    copies = {"COPY": provider.key, "HEADER": f"Bearer {provider.key}"}
    for name, value in {"PANEL": provider.key, "OWN_KEY": "own", **copies}.items():
        monkeypatch.setenv(name, value)
    write(game, 'print(dict(os.environ), file=open("env.log", "w"), flush=True)')
    game.run(*EVAL)
    seen = (game.root / "env.log").read_text()
    assert (provider.key in seen, "OWN_KEY" in seen) == (False, True)

    for name in ("PANEL", "BACKEND"):
        monkeypatch.setenv(name, "ollama")
    game.score(COMMAND, "placeholder")
    seen = (game.root / "env.log").read_text()
    assert ("'PANEL'" in seen, "'BACKEND'" in seen) == (False, True)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("sys.exit(7)", "ended with status 7"),
        ("print('{', end=''); sys.exit(1)", "ended with status 1"),
        ("time.sleep(600)", "gave no line in 1 s"),
        ("[print('x' * 9999, end='') for _ in iter(int, 1)]", "over the limit"),
        ("[print('y') for _ in iter(int, 1)]", "more than one line"),
        ("print('thinking')", "more than one line"),
    ],
)
@pytest.mark.skipif(os.name != "posix", reason="forks")
def test_a_fault_pauses_shows_standard_error_and_leaves_no_process(game, fault, said):
    timeout = 1 if "sleep" in fault else 60
    game.edit(
        "harness.toml", 'edition = "small"', f'edition = "small"\ncommand_timeout = {timeout}'
    )
    child = "(pid := os.fork()) or (os.closerange(0, 3), time.sleep(600))"
    note = "print(pid, file=open('pids.log', 'a'), flush=True); print('oh no', file=sys.stderr)"
    write(game, f"if view['turn'] == 2 and not os.path.exists('.ok'): {child}; {note}; {fault}")
    output = game.text(*EVAL, "--rounds", 1, status=3)
    assert said in " ".join(output.split())
    assert "oh no" in output
    assert [pid for pid in pids(game) if is_running(pid)] == []
    game.write(".ok", "")
    (run,) = game.json(*EVAL)["runs"]
    assert (run["score"], run["rank"]) == (1, 1)


@pytest.mark.parametrize("turn", [1, 2])
def test_a_slow_programs_line_of_logging_is_not_scored(game, turn):
    write(game, f"view['turn'] == {turn} and print('calling the model'); time.sleep(0.3)")
    assert "more than one line" in " ".join(game.text(*EVAL, "--rounds", 1, status=3).split())
    assert "violation" not in str(game.transcripts("mine"))


def test_a_line_that_is_no_move_is_scored_as_a_violation(game):
    write(game, "if view['turn'] == 1: print('hello'); continue")
    game.run(*EVAL, "--rounds", 1)
    assert game.transcripts("mine")["albert-einstein/1"][0] == "violation: invalid_json"


@pytest.mark.parametrize(
    ("n", "file", "text"),
    [("knobs.N", "knobs.py", "N = {}"), ('int(open("data/n.txt").read())', "data/n.txt", "{}")],
)
def test_it_is_known_by_its_moves(game, n, file, text):
    game.write("knobs.py", "")
    game.write("notes.txt", "")
    write(game, 'import knobs; print(1, file=open("notes.txt", "a"), flush=True)', n)
    game.write(file, text.format(1))
    assert [game.score(COMMAND), game.score(COMMAND)] == [1, 1]
    game.write(file, text.format(3))
    assert "moves changed" in game.score(COMMAND)
    assert game.score(COMMAND, "new") == 3


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("cmd:", "needs a command"),
        ("cmd:no-such-program x", "no program"),
        ("cmd:node 'x", "quotes"),
        (f"{COMMAND} --key sk-or-v1-{'0a' * 20}", "seems to hold a key"),
        (f"{COMMAND} --api-key {'0a' * 16}", "seems to hold a key"),
    ],
)
def test_a_bad_command_is_refused_before_a_run_is_made(game, command, said):
    assert said in game.text("eval", "--guesser", command, "--run", "mine", status=2)
    assert not game.files("cassettes/mine")


def test_no_shell_reads_the_command(game):
    write(game)
    assert game.score(f"{COMMAND} ; echo > made") == 1
    assert not (game.root / "made").exists()


def test_a_busy_program_is_started_again(game, monkeypatch):
    monkeypatch.setattr("harness.usercode.command.PATIENCE_SECONDS", 0.01)
    write(game, 'while len(open("pids.log").read().split()) < 2: time.sleep(0.01)')
    assert game.score(COMMAND) == 1
    assert [is_running(pid) for pid in pids(game)] == [False, False]


@pytest.mark.skipif(os.name != "posix", reason="runs scripts by their first line")
def test_a_move_that_was_never_asked_for_voids_the_run(game):
    write(game)
    game.write("g.py", (game.root / "g.py").read_text() + f"\nprint({render(WIN[0])!r})")
    assert "more moves than it was asked for" in game.text(*EVAL, status=2)
    assert game.json("score", "mine")["runs"][0]["hidden"]


def test_a_hidden_file_that_it_names_is_not_kept(game):
    write(game)
    game.write(".env.local", "A=private-word")
    assert game.score(f"{COMMAND} .env.local") == 1
    assert "private-word" not in str(game.files("cassettes"))
