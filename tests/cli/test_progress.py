import os
import subprocess
import sys
from contextlib import suppress

import pytest

import harness
from harness import progress


@pytest.mark.parametrize(
    ("work", "state"),
    [
        (harness.score, "1 folders indexed"),
        (harness.replay, "cassettes replayed"),
        (harness.coverage, "runs hidden"),
    ],
)
def test_work_that_grows_with_the_rounds_reports_its_progress(starter, work, state):
    states = []
    with progress.watching(states.append):
        work(starter.root)
    assert any(one.endswith(state) for one in states)


def test_a_terminal_shows_it_and_the_output_stays_clean(starter):
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "harness", "-C", starter.root, "replay", "--json"]
    env, shown = os.environ | {"TERM": "xterm"}, b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=env) as process:
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
        assert process.stdout.read().decode() == starter.text("replay", "--json")
    assert b"cassettes replayed" in shown
