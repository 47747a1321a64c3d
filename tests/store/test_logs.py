import shutil
import threading

import pytest

from tests.support.rounds import WIN, guesser_file, store


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_two_branches_that_each_paid_for_a_ruling_merge(live):
    git, commit = live.git, live.commit
    git("init", "-b", "trunk")
    live.run("ask", "moon", "Round?", "--live")
    commit()
    for colour in ("red", "blue"):
        git("switch", "-c", colour, "trunk")
        live.run("ask", "moon", f"Is it {colour}?", "--live")
        commit()
    git("merge", "red", "-m", "both")
    assert live.sql("SELECT count(DISTINCT ruling) FROM rulings") == [(3,)]
    assert live.json("replay", "--http")["calls"] == 6


def held_in_the_reviewer(live, provider, *command):
    reached, release = threading.Event(), threading.Event()

    def hold(seen):
        if seen.role == "reviewer" and not reached.is_set():
            reached.set()
            release.wait(60)

    provider.before = hold
    process = live.spawn(*command)
    assert reached.wait(60), process.communicate()
    return process, release


def test_of_two_processes_one_pays_and_the_other_waits(live, provider):
    store(live, [WIN])
    command = ["eval", "--guesser", guesser_file(live, "Tall?"), "--against", "a", "--live"]
    first, release = held_in_the_reviewer(live, provider, *command, "--run", "one")
    second = live.spawn(*command, "--run", "two")
    waiting = live.root / "cassettes/two/albert-einstein/1.jsonl"
    while second.poll() is None and not (waiting.exists() and b'"reply"' in waiting.read_bytes()):
        release.wait(0.02)
    release.set()
    assert [(p.communicate(), p.returncode)[1] for p in (first, second)] == [0, 0]
    assert [seen.role for seen in provider.seen] == ["oracle", "reviewer"]


def test_a_killed_payer_blocks_nobody_and_its_calls_are_used(live, provider):
    process, release = held_in_the_reviewer(live, provider, "ask", "moon", "Round?", "--live")
    process.kill()
    process.communicate()
    release.set()
    assert live.json("ask", "moon", "Round?", "--live")["answers"][0]["answer"] == "YES"
    assert [seen.role for seen in provider.seen] == ["oracle", "reviewer", "reviewer"]
