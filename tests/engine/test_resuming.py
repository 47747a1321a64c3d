import json
import os
import signal
import threading
from functools import partial

import pytest

import harness
from tests.models.test_recording import ONE, ROUND
from tests.support.provider import Raw
from tests.support.rounds import guesser_file

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def distinct(provider):
    return len({json.dumps(seen.body) for seen in provider.seen})


def held_at(live, provider, call, **env):
    """Start recording, and hold the server just before it answers its nth request from now."""
    reached, release, target = threading.Event(), threading.Event(), len(provider.seen) + call
    provider.before = lambda _: len(provider.seen) == target and (reached.set(), release.wait(60))
    process = live.spawn(*ONE, **env)
    assert reached.wait(60), process.communicate()
    return process, release


def test_a_kill_at_every_call_repeats_only_the_calls_in_flight(live, provider):
    provider.questions = 1
    provider.answer = lambda seen: "NO" if seen.role == "reviewer" else "YES"
    for call in (1, 2, 2, 2, 2, 2):
        process, release = held_at(live, provider, call)
        process.kill()
        process.communicate()
        release.set()
    (run,) = live.json(*ONE)["runs"]
    assert (distinct(provider), len(provider.seen)) == (6, 6 + 6)
    assert (run["score"], run["cost"]["total"]) == (1, pytest.approx(0.06))
    live.run("replay", "--http")


@posix_only
def test_ctrl_c_lets_the_call_in_flight_land(live, provider):
    process, release = held_at(live, provider, 2)
    process.send_signal(signal.SIGINT)
    while b"Stopping" not in (line := process.stderr.readline()):
        assert line
    release.set()
    output = b"".join(process.communicate())
    assert (process.returncode, b"Traceback" in output, len(provider.seen)) == (3, False, 2)
    assert live.json("score")["runs"][0]["cost"]["total"] == pytest.approx(0.02)
    live.run(*ONE)
    assert len(provider.seen) == distinct(provider) == 8


@posix_only
def test_a_second_ctrl_c_does_not_wait(live, provider):
    # With endless grace, only the second Ctrl-C can end the process while its call is held.
    live.write(
        "patient/sitecustomize.py", "import harness.engine.scheduling as l; l.GRACE_SECONDS = 1e9"
    )
    process, release = held_at(live, provider, 2, PYTHONPATH=str(live.root / "patient"))
    process.send_signal(signal.SIGINT)
    assert b"Stopping" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    try:
        process.communicate(timeout=30)
    finally:
        process.kill()
        release.set()
    assert (process.returncode, live.workspace.round(ROUND).pause.reason) == (3, "interrupted")


def test_a_second_process_is_refused_before_it_spends_but_may_audit(live, provider):
    process, release = held_at(live, provider, 5)
    assert "Another process" in live.text(*ONE, status=2)
    assert len(provider.seen) == 5
    audits = [live.spawn("audit", "--json") for _ in range(2)]
    assert [json.loads(audit.communicate()[0])["total"]["rulings"] for audit in audits] == [1, 1]
    release.set()
    process.communicate()
    assert process.returncode == 0


def test_a_cassette_cut_anywhere_is_rebuilt_from_its_saved_calls(live, provider):
    live.run(*ONE)
    path = live.workspace.store().path(ROUND)
    whole, expected = path.read_bytes(), live.transcripts("r")
    for size in range(whole.index(b"\n"), len(whole), 331):
        path.write_bytes(whole[:size])
        (run,) = live.json(*ONE)["runs"]
        assert (live.transcripts("r"), run["cost"]["total"]) == (expected, pytest.approx(0.08))
    assert len(provider.seen) == 8


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("guesser-1", "guesser-2", "guesser.model.model (guesser-1 -> guesser-2)"),
        ("oracle-1", "oracle-2", "oracle.model (oracle-1 -> oracle-2)"),
        ('model = "oracle-1"', 'model = "oracle-1"\nprompt = "p.txt"', "oracle.prompt_version"),
        ('model = "guesser-1"', 'model = "guesser-1"\nprompt = "p.txt"', "guesser.prompt"),
        ('edition = "1.0"', 'edition = "1.1"', "edition.name (1.0 -> 1.1)"),
    ],
)
def test_a_resume_with_another_set_up_is_refused_by_name(live, provider, old, new, named):
    provider.script["reviewer"] = [Raw(400)]
    live.run(*ONE, status=3)
    live.write("p.txt", "Another prompt.")
    live.edit("harness.toml", old, new)
    assert named in live.text(*ONE, status=2)
    assert len(provider.seen) == 3


def test_a_resume_with_other_code_is_refused(live, provider):
    provider.script["reviewer"] = [Raw(400)]
    live.run(*ONE, "--guesser", guesser_file(live, "Alive?"), status=3)
    assert "moves changed" in live.text(*ONE, "--guesser", guesser_file(live, "Male?"), status=2)


def test_a_panels_token_cap_may_be_raised_to_finish(live, provider):
    provider.script["reviewer"] = [None, Raw(400)]
    live.run(*ONE, status=3)
    live.write("harness.toml", provider.config(oracle="max_tokens = 9000"))
    live.run(*ONE)
    assert (live.json("replay", "--http")["calls"], len(provider.calls("oracle"))) == (8, 2)


def test_a_resume_refuses_other_arguments_and_keeps_its_subject(live):
    def guess(name, view):
        return harness.Guess(name, "Someone")

    def record(name, rounds):
        guesser = partial(guess, name)
        return harness.record(live.workspace, guesser, "r", subjects=["moon"], rounds=rounds)

    record("Moon", 1)
    with pytest.raises(harness.HarnessError, match="moves changed"):
        record("Sun", 1)
    live.edit("subjects/moon.toml", "aliases = [", 'aliases = ["Selene", ')
    assert "moon has been edited" in record("Moon", 2).notes[0]
    assert "Selene" not in live.workspace.round("r/moon/2").header.subject.aliases
    live.edit("subjects/moon.toml", '"thing"', '"place"')
    with pytest.raises(harness.HarnessError, match="harness same-subject moon"):
        record("Moon", 3)
    live.run("same-subject", "moon")
    record("Moon", 3)
    assert live.workspace.round("r/moon/3").header.subject.category == "thing"


def test_a_key_in_a_python_guessers_reply_is_not_kept(live, provider):
    live.run(*ONE, "--guesser", guesser_file(live, f"Is {provider.key} refused?"))
    assert provider.key not in str(live.files("cassettes"))


@posix_only
def test_a_second_ctrl_c_leaves_a_blocked_python_guesser_behind(live):
    body = "print('in', flush=True); threading.Event().wait()"
    live.write("stuck.py", f"import threading\ndef guess(view):\n    {body}\n")
    process = live.spawn(*ONE, "--guesser", "stuck.py:guess")
    try:
        assert process.stderr.readline() == b"in\n"
        process.send_signal(signal.SIGINT)
        assert b"Stopping" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 3
    finally:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("body", ["next(iter([]))", "exit(os.environ['PROVIDER'])", "7"])
def test_any_crash_of_a_python_guesser_pauses_and_keeps_the_key_out(
    live, provider, monkeypatch, body
):
    monkeypatch.delenv("TEST_KEY")
    monkeypatch.setenv("PROVIDER", provider.key)
    live.write("harness.toml", provider.config().replace("TEST_KEY", "PROVIDER"))
    live.write("bad.py", f"import os\nfrom sys import exit\ndef guess(view):\n    return {body}\n")
    output = live.text(*ONE, "--guesser", "bad.py:guess", status=3)
    assert "the Guesser raised" in output
    assert provider.key not in output + str(live.files("cassettes"))


def test_a_likely_key_is_removed_but_a_setting_like_one_is_not(live, monkeypatch):
    monkeypatch.setenv("API_KEY_OTHER", "Zq81Zq81Zq81Zq81Zq81Zq81")
    monkeypatch.setenv("MAX_TOKENS", "10000")
    live.run(*ONE, "--guesser", guesser_file(live, "Is Zq81Zq81Zq81Zq81Zq81Zq81 over 10000?"))
    assert live.transcripts("r")["albert-einstein/1"][0] == "Is [redacted] over 10000? -> YES"
