"""`compare`: two runs, paired by subject and round number."""

from harness.commands.arguments import public
from harness.errors import HarnessError
from harness.scoring.comparison import Comparison, moves_of, paired
from harness.workspace.workspace import Workspace


@public
def compare(workspace: Workspace, a: str, b: str) -> Comparison:
    """The mean over subjects of B's score minus A's, with its 95% interval."""
    store, names = workspace.store(), [workspace.run(name) for name in (a, b)]
    first, second = map(store.summary, names)
    if not first or not second:
        cause = f" {store.problems[0]}" if store.problems else " Name another run."
        raise HarnessError(f"{b if first else a} has no rounds to compare.{cause}")
    moves = {p.name: moves_of(p) for name in names for p in store.rounds(store.paths(name))}
    return paired(first, second, moves, store.problems)
