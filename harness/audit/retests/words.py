"""The sentences and tables of a retest, which the `retest` command and the report share."""

from collections.abc import Iterable, Iterator, Sequence

from harness.audit.retests.comparison import ChangedRuling, Effort, RetestComparison, RetestTally
from harness.passages import MARGIN, evidence_lines
from harness.phrases import dollars, duration, plural
from harness.results import Block, Line, Table, Verbatim

EFFECTS = {
    "broke": "Broke",
    "fixed": "Fixed",
    "neither": "Changed, but neither fixed nor broke",
    None: "Changed, and no golden says who is right. `harness label` lists these first",
}
_COUNTS = {
    "rulings": "Rulings asked again",
    "acceptable_before": "Acceptable as recorded",
    "acceptable_now": "Acceptable now",
    "wrong_before": "Wrong as recorded",
    "wrong_now": "Wrong now",
    "fixed": "Fixed",
    "broke": "Broke",
    "questions_better": "Distinct questions that got better",
    "questions_worse": "Distinct questions that got worse",
}


def change_blocks(changes: Sequence[ChangedRuling], several_panels: bool) -> Iterator[Block]:
    for effect, heading in EFFECTS.items():
        if listed := [change for change in changes if change.effect == effect]:
            yield Line(heading, "strong")
        for changed in listed:
            golden = f"  {changed.sample} golden: {changed.expected}" if effect else ""
            yield Line(f"{changed.ruling}{golden}", "quiet", 2)
            by = f" by {changed.panel}" if several_panels else ""
            yield Verbatim(f"{changed.question}  {changed.was} -> {changed.now}{by}", "strong", 4)
            yield Verbatim(
                f"Was: {changed.was_rationale or '(no rationale was kept)'}", indent=MARGIN
            )
            yield from evidence_lines(changed.was_evidence)
            yield Verbatim(
                f"Now: {changed.now_rationale or '(no rationale was given)'}", indent=MARGIN
            )
            if changed.now_evidence != changed.was_evidence:
                yield from evidence_lines(changed.now_evidence)
            yield ""


def _begun(comparisons: Sequence[RetestComparison]) -> list[tuple[str, RetestComparison]]:
    """Return the comparisons that have a result, each with its name."""
    apart = len({compared.against for compared in comparisons}) > 1
    return [
        (f"{compared.panel} against {compared.against}" if apart else compared.panel, compared)
        for compared in comparisons
        if compared.retested
    ]


def comparison_blocks(
    comparisons: Sequence[RetestComparison], examples: Iterable[Block] = ()
) -> Iterator[Block]:
    """Yield each panel's outcome, then the `examples`, then the counts behind the outcomes."""
    begun = _begun(comparisons)
    for name, compared in begun:
        yield Line(_outcome(name, compared), "strong")
    if begun:
        yield ""
    yield from examples
    tallies = {
        f"{name}, {sample} goldens": tally
        for sample in ("random", "targeted")
        for name, compared in begun
        if (tally := getattr(compared, sample)).rulings
    }
    if tallies:
        yield _tally_table(tallies)
    if efforts := dict.fromkeys(effort for pair in begun for effort in _efforts(*pair)):
        costs = [(name, *_paid(effort)) for name, effort in efforts]
        yield Table("One ruling, on average", ["Panel", ">Cost", ">Time"], costs)
    if any(tally.p is not None for tally in tallies.values()):
        yield (
            "p is how often two equally good panels would differ so much on distinct questions. "
            "Above 0.05, the difference may well be chance."
        )
    if any(compared.targeted.rulings for _, compared in begun):
        yield (
            "Targeted goldens are not a random sample. Where they were picked for looking faulty, "
            "asking again fixes some by chance. Judge a panel by the random ones."
        )
    if guessed := max((compared.oracle_not_kept for _, compared in begun), default=0):
        count = plural(guessed, "ruling")
        yield f"{count} kept no votes, so the final answer was taken for the Oracle's."


def _outcome(name: str, compared: RetestComparison) -> str:
    of = "" if compared.retested == compared.planned else f"{compared.retested:,} of "
    said = []
    if compared.unlabelled < compared.retested:
        said.append(f"{compared.fixed:,} fixed, {compared.broke:,} broke")
    if compared.unlabelled:
        changed = compared.unlabelled_changed
        said.append(f"{changed:,} changed of {compared.unlabelled:,} with no golden")
    return f"{name}, on {of}{plural(compared.planned, 'ruling')}: {'; '.join(said)}."


def _tally_table(tallies: dict[str, RetestTally]) -> Table:
    rows = [
        [label, *(getattr(tally, count) for tally in tallies.values())]
        for count, label in _COUNTS.items()
    ]
    chances = [tally.p for tally in tallies.values()]
    if any(p is not None for p in chances):
        rows.append(["p", *("unfinished" if p is None else f"{p:.2g}" for p in chances)])
    columns = ["Panel and goldens", *(f">{heading}" for heading in tallies)]
    return Table("", columns, rows)


def _efforts(name: str, compared: RetestComparison) -> Iterator[tuple[str, Effort]]:
    yield f"{compared.against} (recorded)", compared.before
    if compared.before_review:
        yield f"{compared.against} (recorded, review only)", compared.before_review
    yield f"{name} (review only)" if compared.from_evidence else name, compared.now


def _paid(effort: Effort) -> tuple[str, str]:
    about = "≈" if effort.estimated else ""
    return about + dollars(effort.cost), about + duration(effort.ms)
