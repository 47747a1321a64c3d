"""`compare`: set runs against the first, paired by subject and round number."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.arguments import public
from harness.boards.comparing import paired_today, rounds_that_count
from harness.boards.edition_rounds import rounds_of_editions
from harness.errors import HarnessError, Problem
from harness.experiments.comparing import stopping_rule
from harness.phrases import some, span
from harness.results import Block, Line, Result, RunId, Table, Verbatim
from harness.scoring.comparing import whole_run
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
        rows = [(RunId(gap.b), *_gap(gap), len(gap.pairs)) for gap in found]
        yield Line(f"Each run against {self.a}, in edition {found[0].edition}", "strong")
        columns = ["Run", "On these subjects, it is", ">Difference", ">95% interval", ">Rounds"]
        yield Table("", columns, rows)
        yield "A difference below zero means that the run needed fewer questions a round."
        if hedges := sorted({gap.hedge for gap in found if gap.hedge}):
            yield f"* A range {' or '.join(hedges)}. The gap under one panel may lie outside it."
        if found[1:]:
            yield "Each interval stands alone: the more runs, the likelier that one wins by chance."
        runs_by_caveat = defaultdict(list)
        for gap in found:
            for caveat in gap.caveats:
                runs_by_caveat[caveat].append(gap.b)
        for caveat, runs in runs_by_caveat.items():
            about = "Every comparison" if len(runs) == len(found) else some(runs)
            yield Line(f"{about}: {caveat}", "caution")
        yield Verbatim(f"For one pair in full: harness compare {self.a} {found[0].b}")


def _gap(gap: Comparison) -> tuple[str, str, str]:
    """Return the verdict on the second run, the difference and its interval."""
    about = "≈" if gap.estimate else ""
    if gap.difference is None:
        return "unfinished", about + span(gap.bounds, "+.2f"), "unknown"
    if gap.identical:
        return "identical", "0", ""
    place = "ahead" if gap.difference < 0 else "behind"
    if gap.within_noise is None:
        verdict = f"{place}, perhaps by chance"
    elif gap.undecided and gap.undecided.usually_ahead:
        verdict = f"{place} in the usual round"
    elif gap.within_noise:
        verdict = "within noise"
    elif gap.hedge:
        verdict = f"{place} {gap.hedge}"
    elif gap.leader_names_subjects:
        verdict = f"{place}, but the leader's code names subjects"
    else:
        verdict = "better" if gap.difference < 0 else "worse"
    mark = "*" if gap.hedge else ""
    return verdict, f"{about}{gap.difference:+.2f}", span(gap.ci, "+.2f") + mark


@public
def compare(workspace: Workspace, a: str, b: str) -> Comparison:
    """Return the mean over subjects of B's score minus A's, with its 95% interval."""
    return compare_several(workspace, a, [b]).comparisons[0]


@public
def compare_several(workspace: Workspace, a: str, others: Sequence[str]) -> Comparisons:
    """Compare each of the others with A, as `compare` does."""
    if not others:
        raise HarnessError(f"Name a run to compare with {a}, or give --gain.")
    store, first = workspace.store(), workspace.run(a)
    rest = dict.fromkeys(map(workspace.run, others))
    today = rounds_of_editions(workspace).get(whole_run(store, first).header.edition.name)
    found = [
        paired_today(store, first, name, stopping_rule(store, first, name), today) for name in rest
    ]
    return Comparisons(first, found, store.problems)


@public
def price_gain(workspace: Workspace, run: str, gain: float) -> PricedGain:
    """Return the rounds and dollars that would show a gain of this size, four times in five."""
    store = workspace.store()
    whole = whole_run(store, workspace.run(run))
    today = rounds_of_editions(workspace).get(whole.header.edition.name)
    counted = whole.only(sorted(rounds_that_count([whole], today))) or whole
    return priced(counted, gain, store.problems)
