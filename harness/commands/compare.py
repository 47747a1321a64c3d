"""`compare`: runs against the first, paired by subject and round number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.commands.arguments import public
from harness.errors import HarnessError, Problem
from harness.phrases import span
from harness.results import Block, Line, Result, RunId, Table
from harness.scoring.comparing import paired, whole_run
from harness.scoring.comparison import Comparison
from harness.scoring.pricing import PricedGain, priced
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
        if hedges := sorted({one.hedge for one in found if one.hedge}):
            yield f"* A range {' or '.join(hedges)}, which need not hold the gap before one panel."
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
    if one.within_noise is None:
        verdict = "may be noise"
    elif one.undecided and one.undecided.usually_ahead:
        verdict = f"{side} is ahead in the usual round"
    elif one.within_noise:
        verdict = "within noise"
    elif one.hedge:
        verdict = f"{side} leads {one.hedge}"
    elif one.leader_names_subjects:
        verdict = f"{side} leads, but names its subjects"
    else:
        verdict = f"{side} is better"
    mark = "*" if one.hedge else ""
    return f"{about}{one.difference:+.2f}", span(one.ci, "+.2f") + mark, verdict


@public
def compare(workspace: Workspace, a: str, b: str) -> Comparison:
    """The mean over subjects of B's score minus A's, with its 95% interval."""
    return compare_several(workspace, a, [b]).comparisons[0]


@public
def compare_several(workspace: Workspace, a: str, others: Sequence[str]) -> Comparisons:
    """Each of the others against A, as `compare` gives it."""
    if not others:
        raise HarnessError(f"Name a run to compare with {a}, or give --gain.")
    store, first = workspace.store(), workspace.run(a)
    rest = dict.fromkeys(map(workspace.run, others))
    return Comparisons(first, [paired(store, first, name) for name in rest], store.problems)


@public
def price_gain(workspace: Workspace, run: str, gain: float) -> PricedGain:
    """The rounds and dollars that would show a gain of so many questions, four times in five."""
    store = workspace.store()
    return priced(whole_run(store, workspace.run(run)), gain, store.problems)
