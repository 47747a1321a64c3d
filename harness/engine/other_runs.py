"""Recorded questions put to the offline sources, each with its own run hidden."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from harness import progress
from harness.answers.order import answer_order
from harness.answers.pools import Pools
from harness.answers.source import Miss, Query
from harness.engine import loop
from harness.engine.blind import Recorded
from harness.game.records import Ruling
from harness.models.budget import Budget


def answer_from_other_runs(
    pools: Pools, by_run: Mapping[str, Sequence[Recorded]], budget: Budget
) -> dict[Recorded, Ruling | Miss]:
    """Only the answer and its match are each run's own. The sources may be another's."""
    hidden: dict[tuple[str, str, str], list[object]] = defaultdict(list)
    for subject in {subject for recorded in by_run.values() for subject, _ in recorded}:
        for one in pools.rulings(subject, pools.name(subject)):
            said = one if one.fills else (one.said, one.description, one.answer, one.is_guest)
            hidden[subject, one.run, one.key].append(said)
    tried: dict[Recorded, Ruling | Miss] = {}
    # Every run asks the commonest questions. Runs that got the same answers to one leave the same
    # rulings behind, and counting those again for each would take the square of their number.
    counted: dict[object, Ruling | Miss] = {}

    async def hide(run: str) -> None:
        rest = pools.without(run)
        source = answer_order(rest)
        for subject, ruling in by_run[run]:
            case = subject, ruling.said, ruling.description, *hidden[subject, run, ruling.key]
            if not (found := counted.get(case)):
                found = await source.answer(Query(subject, ruling.action))
                known = rest[subject]
                held = known.questions if ruling.description is None else known.guesses
                if ruling.key in held and not _may_be_predicted(found):
                    counted[case] = found
            tried[subject, ruling] = found

    loop.run(loop.each(progress.counted(by_run, "runs hidden"), hide, 1, budget, True), budget)
    return tried


def _may_be_predicted(found: Ruling | Miss) -> bool:
    """Each run has a predictor of its own."""
    if isinstance(found, Miss):
        return found.why == "unseen"
    return bool(found.reuse and found.reuse.match == "predicted")
