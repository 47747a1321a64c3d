"""`score`: the leaderboard."""

from collections.abc import Sequence

from harness.commands.arguments import public
from harness.scoring.leaderboard import Leaderboard, all_scores
from harness.workspace.workspace import Workspace


@public
def score(workspace: Workspace, runs: Sequence[str] = ()) -> Leaderboard:
    """Score the named runs, or all. Forks are scored only by name, and never ranked."""
    store, names = workspace.store(), set(map(workspace.run, runs))
    board = all_scores(workspace, store, hidden=bool(names))
    shown = [run for run in board if (run.run in names if names else run.kind != "fork")]
    problems = [p for p in store.problems if not names or p.file.split("/")[1] in names]
    return Leaderboard(shown, problems)
