"""`runs source` and `runs diff`: the Guesser that a run played, and how two differ."""

from harness.arguments import public
from harness.guessers.differences import GuesserDiff, guesser_diff
from harness.guessers.kept import GuesserSource, kept_guesser
from harness.workspace.workspace import Workspace


@public
def guesser_source(workspace: Workspace, run: str, file: str | None = None) -> GuesserSource:
    """Return a run's Guesser as it last played, with keys removed. `file` picks one file."""
    return kept_guesser(workspace, run, file)


@public
def diff_guessers(workspace: Workspace, a: str, b: str) -> GuesserDiff:
    """Return what differs between two runs' Guessers: their files, settings and prompts."""
    return guesser_diff(workspace, kept_guesser(workspace, a), kept_guesser(workspace, b))
