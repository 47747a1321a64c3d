"""Guessers that make their own model calls through the harness."""

import json
import shlex
import subprocess
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path

import harness
from benchmarks.calling import TURNS, served
from benchmarks.confirming import world_of
from benchmarks.growth import SETTLING_SECONDS
from benchmarks.playing import megabytes
from benchmarks.timing import cleared, command, copied, once, python, race, show
from harness import Env, Sourcing, Workspace
from tests.support.place import ROOT
from tests.support.world import add_thinker

REQUEST = "model='model', messages=view.messages, response_format=FORMAT"
FUNCTIONS = f"""
FORMAT = {{"type": "json_schema", "json_schema": {{"name": "reply", "schema": SCHEMA}}}}

async def awaiting(view):
    reply = await view.async_client.chat.completions.create({REQUEST})
    return reply.choices[0].message.content

def blocking(view):
    return view.client.chat.completions.create({REQUEST}).choices[0].message.content
"""
PROGRAM = """
import http.client, json, sys
connection = None
for line in sys.stdin:
    view = json.loads(line)
    connection = connection or http.client.HTTPConnection(view["base_url"].split("/")[2])
    body = json.dumps({"model": "model", "messages": view["messages"]})
    key = {"authorization": "Bearer " + view["api_key"]}
    connection.request("POST", "/v1/chat/completions", body, key)
    print(json.load(connection.getresponse())["choices"][0]["message"]["content"])
"""
FROM_PYTHON = "import sys, harness; harness.evaluate(*sys.argv[1:], limits=harness.Limits(jobs=20))"
FROM_PYTEST = """
import pytest

@pytest.mark.recorded_rounds("e")
def test_round(recorded_round, play_round):
    play_round({guesser!r}, recorded_round).assert_unchanged()
"""


def own_calls(published: Workspace) -> None:
    """a function's or a program's calls with no delay, 20 at once, beside a bare SDK loop"""
    for rounds in 10, 1:
        with served(published, rounds, delay=0) as (workspace, url):
            print(f"  {10 * rounds * TURNS:,} calls")
            _own_calls(workspace, url, 10 * rounds)


def _own_calls(workspace: Workspace, url: str, rounds: int) -> None:
    root, schema = workspace.root, Env(workspace).schema
    (root / "own.py").write_text(f"SCHEMA = {schema!r}\n{FUNCTIONS}")
    (root / "program.py").write_text(PROGRAM)
    bare = python("-m", "benchmarks.sdk_loop", url, rounds, TURNS, 20, json.dumps(schema))
    guessers = {
        "async": "own.py:awaiting",
        "sync": "own.py:blocking",
        "program": f"cmd:{shlex.quote(sys.executable)} program.py",
    }

    def afresh(argv: list[str]) -> list[str]:
        for run in root.glob("cassettes/[eop]*"):
            cleared(run)
        return argv

    for kind, guesser in guessers.items():
        playing = command(workspace, "eval", "--guesser", guesser, "--jobs", 20)
        script = python("-c", FROM_PYTHON, root, guesser)
        first, again, called, floor = race(
            3, partial(afresh, playing), playing, partial(afresh, script), bare
        )
        is_main = kind == "async" and rounds == 100
        show(kind, first.seconds, floor.seconds, 2.5 if is_main else None)
        show(f"{kind}, again", again.seconds, floor.seconds, 1.5 if is_main else None)
        show(f"{kind}, from Python", called.seconds, floor.seconds)
        once(afresh([*playing, "--run", "e"]))
        (test := root / "test_rounds.py").write_text(FROM_PYTEST.format(guesser=guesser))
        tested = once(python("-m", "pytest", "-q", "--rootdir", root, test))
        show(f"{kind}, in pytest", tested.seconds, floor.seconds)


def among_many_runs(published: Workspace) -> None:
    """a new run that takes over its 160 calls, among 200 runs and among 2, in CPU seconds"""
    with served(published, 1, delay=0) as (many, _):
        for number in range(200):
            if number == 2:
                few = copied(many, "few")
            harness.evaluate(many, "model", params={"extra.variant": number})
        time.sleep(SETTLING_SECONDS)
        timeouts = count(100)

        def new_run(workspace: Workspace) -> list[str]:
            # The timeout is no part of a request, but it is a parameter, and so begins a new run.
            params = "--param", "extra.variant=1", "--param", f"timeout={next(timeouts)}"
            return command(workspace, "eval", "--guesser", "model", *params)

        race(1, partial(new_run, many), partial(new_run, few))
        ours, beside = race(5, partial(new_run, many), partial(new_run, few))
    show("among 200 runs", ours.cpu, beside.cpu, 1.5)


def shared_calls(published: Workspace) -> None:
    """the calls that examples/beliefs.py pays for in a sweep and after an edit, and their disk"""
    with world_of(published, subjects=30, limit=40) as (place, world, server):
        calls, live = add_thinker(place, server, world), Sourcing(live=True)
        file = place.write("beliefs.py", (ROOT / "examples/beliefs.py").read_text("utf-8"))
        values, guesser = [0.4, 0.5, 0.6, 0.7], f"{file}:guess"
        harness.sweep(place.root, guesser, {"confidence": values}, rounds=1, sourcing=live)
        swept, runs = len(calls), sorted(place.root.glob("cassettes/sweep-*"))
        moves = place.sql("SELECT count(*) FROM replies")[0][0]
        held = place.sql("SELECT count(*) FROM guesser_calls")[0][0]
        print(f"  four variants paid for {swept:,} of their {held:,} calls, in {moves:,} moves")
        print(f"  the longest made {max(place.sql(_CALLS_BY_RUN))[0]:,}")
        print(f"  {sum(map(megabytes, runs)):.1f} MB on disk, {_in_git(place.root):.2f} MB in git")
        (first,) = harness.evaluate(place.root, guesser, sourcing=live).runs
        print(f"  score {first.score:.1f} {first.ci}, with {first.solve_rate:.0%} solved")
        place.edit("beliefs.py", "confidence: float = 0.4", "confidence: float = 0.45")
        for run in runs:
            cleared(run)
        before = len(calls)
        edited = harness.evaluate(place.root, guesser, sourcing=live)
        paid = len(calls) - before
        print(f"  an edit paid for {paid:,} of {paid + edited.calls_taken:,} (target 15%)")


_CALLS_BY_RUN = "SELECT count(*) FROM guesser_calls GROUP BY run"


def _in_git(root: Path) -> float:
    for words in (
        "init -q",
        "add cassettes/sweep-*",
        "-c user.name=a -c user.email=a@example.org commit -qm sweep",
        "gc -q",
    ):
        subprocess.run(["git", "-C", str(root), *words.split()], check=True)
    return megabytes(root / ".git/objects")
