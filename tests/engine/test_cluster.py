import os
import shutil

import pytest

from tests.support.place import Place
from tests.support.rounds import guesser_file

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")

KILLER = """
import functools, os, pathlib
from harness import baseline

@functools.cache
def path(depth):
    return path(depth - 1) if depth else pathlib.Path({flag!r})

def guess(view):
    flag = path(2)
    if os.getpid() != {caller} and view.turn == 2 and view.category == "thing":
        try:
            flag.touch(exist_ok=False)
        except FileExistsError:
            pass
        else:
            os._exit(1)
    return baseline.guess(view)
"""
SLOW = """
from harness import Ask, Guess

def guess(view, waste: int = 0):
    return Ask({question!r}) if view.turn <= waste else Guess("Thor", "A god")
"""


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        yield cluster.scheduler_address


def test_a_cluster_gives_the_local_result_though_a_worker_dies(starter, address, tmp_path):
    flag = tmp_path / "killed"
    starter.write("killer.py", KILLER.format(flag=str(flag), caller=os.getpid()))
    command = ["eval", "--guesser", "killer.py:guess", "--rounds", 4]
    (local,) = starter.json(*command, "--run", "local")["runs"]
    assert not flag.exists()
    (remote,) = starter.json(*command, "--run", "remote", "--cluster", address)["runs"]
    assert flag.exists()
    assert starter.transcripts("remote") == starter.transcripts("local")
    assert (remote["rounds"], remote["score"], remote["ci"]) == (24, local["score"], local["ci"])
    starter.run("replay")


def test_probe_on_a_cluster_gives_the_local_result(starter, address):
    command = ["probe", "--guesser", "guesser.py:guess"]
    assert starter.json(*command, "--cluster", address) == starter.json(*command)


def test_misses_and_crashes_come_back_from_workers(starter, address):
    command = ["eval", "--subject", "thor", "--cluster", address]
    missed = starter.json(
        *command, "--run", "a", "--guesser", guesser_file(starter, "Odd?"), status=3
    )
    assert missed["reuse"]["misses"][0]["question"] == "Odd?"
    starter.write("bad.py", "def guess(view):\n    raise KeyError('oops')\n")
    assert "KeyError: 'oops'" in starter.text(
        *command, "--run", "b", "--guesser", "bad.py:guess", status=3
    )


def test_every_source_works_and_only_python_moves_are_sent(live, provider, address):
    command = ["eval", "--subject", "Einstein", "--rounds", 2, "--cluster", address, "--guesser"]
    assert "Python Guesser" in live.text(*command, "model", status=2)
    (run,) = live.json(*command, guesser_file(live, "Tall?"), "--live")["runs"]
    assert (run["score"], len(provider.calls("oracle"))) == (1, 1)


def test_a_sweep_on_a_cluster_gives_the_local_result(starter, address, tmp_path, monkeypatch):
    question = str(starter.workspace.round("baseline/thor/1").turns[0].action)
    starter.write("slow.py", SLOW.format(question=question))
    local = Place(shutil.copytree(starter.root, tmp_path / "local"))
    command = ["sweep", "--guesser", "slow.py:guess", "--param", "waste=0,3", "--subject", "thor"]
    # A slow cluster begins rounds of the next stage early, and those must change no result.
    monkeypatch.setattr("harness.experiments.stages._PATIENCE_SECONDS", -1)
    remote = starter.json(*command, "--cluster", address)
    assert remote["winner"] == {"waste": 0}
    monkeypatch.setattr("harness.experiments.stages._PATIENCE_SECONDS", 600)
    here, there = local.json(*command)["variants"], remote["variants"]
    assert [one | {"run": None} for one in here] == [one | {"run": None} for one in there]


def test_a_cluster_that_cannot_play_is_named(starter, address, monkeypatch):
    def refusal(where):
        return starter.text("eval", "--guesser", "baseline", "--cluster", where, status=2)

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **options) as idle:
        monkeypatch.setattr("harness.guessers.cluster.CONNECT_SECONDS", 1)
        assert "has no workers" in refusal(gone := idle.scheduler_address)
    assert "No Dask scheduler answers" in refusal(gone)
    theirs = distributed.__version__
    monkeypatch.setattr(distributed, "__version__", "2020.1")
    assert f"has Dask {theirs}, and this machine has 2020.1" in refusal(address)


def test_a_worker_is_told_that_it_has_no_client(starter, address):
    starter.write("own.py", "def guess(view):\n    return view.client\n")
    words = "--guesser", "own.py:guess", "--subject", "thor", "--cluster", address
    assert "neither on --cluster nor in an Env" in starter.text("eval", *words, status=3)
