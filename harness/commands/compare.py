"""`compare`: runs against the first, paired by subject and round number."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.commands.arguments import public
from harness.errors import HarnessError, Problem
from harness.results import Result
from harness.scoring.comparison import Comparison, moves_of, paired
from harness.store.store import Store
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Comparisons(Result):
    TABLE = "comparisons"

    a: str
    comparisons: list[Comparison]
    problems: list[Problem]


@public
def compare(workspace: Workspace, a: str, b: str) -> Comparison:
    """The mean over subjects of B's score minus A's, with its 95% interval."""
    return compare_several(workspace, a, [b]).comparisons[0]


@public
def compare_several(workspace: Workspace, a: str, others: Sequence[str]) -> Comparisons:
    """Each of the others against A, as `compare` gives it."""
    if not others:
        raise HarnessError(f"Name a run to compare with {a}.")
    store, first = workspace.store(), workspace.run(a)
    rest = dict.fromkeys(map(workspace.run, others))
    runs = {name: _summary(store, name) for name in (first, *rest)}
    moves = {p.name: moves_of(p) for name in runs for p in store.rounds(store.paths(name))}
    found = [paired(runs[first], runs[name], moves, store.problems) for name in rest]
    return Comparisons(first, found, store.problems)


def _summary(store: Store, run: str) -> RunSummary:
    if not (summary := store.summary(run)):
        cause = store.problems[-1] if store.problems else "Name another run."
        raise HarnessError(f"{run} has no rounds to compare. {cause}")
    return summary
