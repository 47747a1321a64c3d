import shlex
import subprocess
import sys

import pytest

import harness
from tests.support.place import Place
from tests.support.rounds import WIN, asks, guesser_file, store

TEST = """
import pytest

@pytest.mark.recorded_rounds("a")
def test_snapshot(recorded_round, play_round, transcript_snapshot):
    assert play_round("guesser.py:guess", recorded_round) == transcript_snapshot

@pytest.mark.recorded_rounds()
def test_recording(recorded_round, play_round):
    play_round("guesser.py:guess", recorded_round).assert_unchanged()
"""


@pytest.fixture
def project(pytester, provider, monkeypatch):
    place = Place(harness.init(pytester.path, empty=True).root)
    monkeypatch.setenv("TEST_KEY", provider.key)
    place.write("harness.toml", provider.config())
    for number in (1, 2):
        store(place, [*asks(("Alive?", "NO"), ("Is he tall?", "YES")), WIN], number=number)
    store(place, [*asks(("Male?", "YES")), WIN], run="b", kind="eval")
    place.write("test_it.py", TEST)
    guesser_file(place, "Alive?", "Is he tall?")
    pytester.runpytest_subprocess("--snapshot-update").assert_outcomes(passed=4)
    return place


@pytest.mark.parametrize("options", [(), ("-n", "2")])
def test_an_update_keeps_the_snapshots_of_rounds_that_miss(pytester, project, options):
    before = project.files("__snapshots__")
    guesser_file(project, "Left-handed?")
    pytester.runpytest_subprocess("--snapshot-update", *options).assert_outcomes(failed=4)
    assert (project.files("__snapshots__"), len(before)) == (before, 2)


@pytest.mark.parametrize("given", ['["a"]', 'run="a"'])
def test_the_marker_takes_only_names(pytester, project, given):
    project.edit("test_it.py", '"a"', given)
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["*takes only names*"])


def test_a_change_fails_at_its_turn_until_it_is_accepted(pytester, project):
    pytester.runpytest_subprocess().assert_outcomes(passed=4)
    guesser_file(project, "Alive?", "Male?")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(failed=4)
    change = ["*First change at turn 2:", "*was: 2. Is he tall? -> YES", "*now: 2. Male? -> YES"]
    result.stdout.fnmatch_lines(["*test_snapshot*", *change, "*test_recording*", *change])
    pytester.runpytest_subprocess("-k", "test_snapshot", "--snapshot-update").assert_outcomes(
        passed=2
    )
    pytester.runpytest_subprocess("-k", "test_snapshot", "-n", "2").assert_outcomes(passed=2)


def test_a_miss_shows_what_is_near_and_a_command_that_records_it(pytester, project, provider):
    guesser_file(project, "Is he very tall, $HOME?")
    result = pytester.runpytest_subprocess("-k", "test_snapshot", "--snapshot-update")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(
        ["*no answer at turn 1*", "Nearest*", "  Is he tall? YES (a/*turn 2)"]
    )
    assert provider.connections == 0
    command = next(line for line in result.outlines if line.startswith("  harness "))
    project.run(*shlex.split(command)[3:])
    pytester.runpytest_subprocess("-k", "test_snapshot", "--snapshot-update").assert_outcomes(
        passed=2
    )


def test_the_live_flag_records_a_miss_once_under_xdist(pytester, project, provider):
    guesser_file(project, "Is he shy?")
    options = ["-k", "test_snapshot", "--snapshot-update", "--harness-live", "-n", "2"]
    pytester.runpytest_subprocess(*options).assert_outcomes(passed=2)
    assert len(provider.calls("oracle")) == 1


def test_a_model_guesser_needs_the_flag(pytester, project, provider):
    project.write("test_it.py", TEST.replace("guesser.py:guess", "model"))
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["*pass --harness-live*"])
    assert provider.connections == 0


def test_the_example_that_init_writes_passes_beside_pytest_recording(pytester):
    pytest.importorskip("pytest_recording")
    place = Place(harness.init(pytester.path).root)
    for name, content in place.files("__snapshots__").items():
        place.write(name, content.replace(b"\n", b"\r\n"))
    result = pytester.runpytest_subprocess("--block-network")
    result.assert_outcomes(passed=12)
    assert result.ret == 0


def test_it_imports_nothing_heavy_when_unused():
    code = "import sys, pytest; a = set(sys.modules); import harness.testing.plugin; "
    code += "print(sorted(set(sys.modules) - a))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "harness.testing.plugin" in loaded
    assert not any(name in loaded for name in ("pydantic", "typer", "harness.game", "asyncio"))
