"""The pytest plugin. Every pytest run loads it, so it imports the harness only on use."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

import harness

if TYPE_CHECKING:
    from syrupy.assertion import SnapshotAssertion

    from harness.guessers.guesser import GuesserSpec
    from harness.testing.rehearsal import Game


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("harness").addoption(
        "--harness-live",
        action="store_true",
        help="Allow model calls, and record missed questions.",
    )
    parser.getgroup("harness").addoption(
        "--harness-stand-in",
        action="store_true",
        help="Let the model in [stand_in] answer missed questions.",
    )
    parser.addini("harness_workspace", "The workspace. Default: the nearest above each test file.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "recorded_rounds(*names, split=None): run the test with each as `recorded_round`.",
    )
    config.addinivalue_line(
        "markers",
        "goldens(*subjects, panel=None, split=None, edition=None, repeat=1): run the test with a "
        "panel's saved answers to each golden as `golden`.",
    )
    config.pluginmanager.register(_SnapshotKeeper(config))


class _SnapshotKeeper:
    """Stops syrupy from deleting, as unused, the snapshot that a failed game never reached."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and "transcript_snapshot" in report.keywords:
            self._config.option.no_cleanup = True


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker("recorded_rounds"):
        _each_round(metafunc, marker)
    if marker := metafunc.definition.get_closest_marker("goldens"):
        _each_golden(metafunc, marker)


def _each_golden(metafunc: pytest.Metafunc, marker: pytest.Mark) -> None:
    # Another project may have a marker of this name, and every pytest run loads this plugin.
    if "golden" not in metafunc.fixturenames:
        return
    from harness.testing.goldens import GoldenAnswers, SavedAnswers, id_of

    with _failing_plainly():
        workspace = _workspace(metafunc.config, metafunc.definition.path)
        live = metafunc.config.getoption("--harness-live")
        saved = SavedAnswers(workspace, marker.args, marker.kwargs, live)
    given = [GoldenAnswers(golden, saved) for golden in saved.goldens]
    metafunc.parametrize("golden", given, ids=list(map(id_of, saved.goldens)))


def _each_round(metafunc: pytest.Metafunc, marker: pytest.Mark) -> None:
    with _failing_plainly():
        workspace = _workspace(metafunc.config, metafunc.definition.path)
        given = [*marker.args, *marker.kwargs.values()]
        if marker.kwargs.keys() - {"split"} or not all(isinstance(name, str) for name in given):
            example = 'such as ("a", "b/thor", split="dev")'
            raise harness.HarnessError(f"recorded_rounds takes only names, {example}.")
        names = workspace.games(marker.args, **marker.kwargs)
    # A slash cannot be part of a snapshot's file name.
    metafunc.parametrize("recorded_round", names, ids=[name.replace("/", "--") for name in names])


@pytest.fixture(scope="module")
def play_round(request: pytest.FixtureRequest) -> Callable[[GuesserSpec, str], Game]:
    """`play_round(guesser, round)` plays a recorded round again, and returns the game."""
    from harness.testing.rehearsal import Rehearsal

    with _failing_plainly():
        workspace = _workspace(request.config, request.path)
    live, stand_in = map(request.config.getoption, ("--harness-live", "--harness-stand-in"))
    rehearsal = Rehearsal(workspace, live=live, stand_in=stand_in)

    def play(guesser: GuesserSpec, round_name: str) -> Game:
        with _failing_plainly():
            return rehearsal(guesser, round_name)

    return play


@pytest.fixture
def transcript_snapshot(
    request: pytest.FixtureRequest, snapshot: SnapshotAssertion
) -> SnapshotAssertion:
    """A snapshot to compare a game with."""
    from harness.testing.snapshots import TranscriptExtension

    request.node.keywords["transcript_snapshot"] = True
    return snapshot.use_extension(TranscriptExtension)


def _workspace(config: pytest.Config, test_file: Path) -> harness.Workspace:
    named = config.getini("harness_workspace")
    return harness.Workspace(config.rootpath / named if named else test_file.parent)


@contextmanager
def _failing_plainly() -> Iterator[None]:
    try:
        yield
    except harness.HarnessError as error:
        from harness.phrases import inert

        raise pytest.fail.Exception(inert(error), pytrace=False) from None
