"""`score`: show the leaderboard."""

from collections.abc import Sequence

from harness.arguments import public
from harness.boards.leaderboard import Leaderboard, leaderboard
from harness.workspace.workspace import Workspace


@public
def score(workspace: Workspace, runs: Sequence[str] = ()) -> Leaderboard:
    """Score the named runs, or all. Forks and experiments' runs are scored only by name."""
    return leaderboard(workspace, workspace.store(), set(map(workspace.run, runs)))
