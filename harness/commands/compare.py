"""`compare`: runs against the first, paired by subject and round number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.commands.arguments import public
from harness.errors import HarnessError, Problem
from harness.phrases import span
from harness.results import Block, Line, Result, RunId, Table
from harness.scoring.comparing import paired
from harness.scoring.comparison import Comparison
from harness.scoring.scores import ON_STAND_IN
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Comparisons(Result):
    TABLE = "comparisons"

    a: str
    comparisons: list[Comparison]
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        found = self.comparisons
        yield from (f"A: {self.a}", f"Edition {found[0].edition}; below zero, B is better.", "")
        rows = [(RunId(one.b), len(one.pairs), *_gap(one)) for one in found]
        yield Table("", ["B", ">Pairs", ">B - A", ">95% interval", "On these subjects"], rows)
        if any(one.on_stand_in for one in found):
            yield f"* A range {ON_STAND_IN}, which need not hold the gap before the panel."
        yield "Each interval stands alone: the more runs, the likelier that one wins by chance."
        yield "For one run's subjects and verdict in full: harness compare A B"
        yield from (Line(f"{one.b}: {said}", "caution") for one in found for said in one.caveats)


def _gap(one: Comparison) -> tuple[str, str, str]:
    about = "≈" if one.estimate else ""
    if one.difference is None:
        return f"{about}[{span(one.bounds, '+.2f')}]", "unknown", "unfinished"
    if one.identical:
        return "0", "", "identical"
    side = "B" if one.difference < 0 else "A"
    better = f"{side} leads {ON_STAND_IN}" if one.on_stand_in else f"{side} is better"
    verdict = {None: "may be noise", True: "within noise", False: better}[one.within_noise]
    return f"{about}{one.difference:+.2f}", span(one.ci, "+.2f") + "*" * one.on_stand_in, verdict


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
    return Comparisons(first, [paired(store, first, name) for name in rest], store.problems)
