"""Two runs are compared on their board's rounds, and on any extras that both have finished."""

from dataclasses import replace

from harness.boards.edition_rounds import EditionRounds, scored_parts
from harness.scoring.comparing import StoppingRule, paired_under, whole_run
from harness.scoring.comparison import Comparison
from harness.store.plans import RoundKey
from harness.store.store import Store
from harness.store.summaries import RunSummary


def paired_today(
    store: Store, first: str, second: str, rule: StoppingRule | None, today: EditionRounds | None
) -> Comparison:
    """Compare two runs. An experiment's `rule` names the rounds, and otherwise the board does."""
    a, b = whole_run(store, first), whole_run(store, second)
    shared, keys = set(a.planned) & set(b.planned), rounds_that_count([a, b], today)
    if rule or keys == shared:
        return paired_under(store, first, second, rule)
    found = paired_under(store, first, second, None, keys)
    left_out = (
        f"This leaves out the other {len(shared - keys):,} of the rounds that both runs planned, "
        "as their board does. Some are unfinished, or their subjects have left the edition."
    )
    return replace(found, caveats=[left_out, *found.caveats])


def rounds_that_count(runs: list[RunSummary], today: EditionRounds | None) -> set[RoundKey]:
    """The rounds that all the runs planned, less any extras that are abandoned or outdated.

    Extras count all together or not at all, since those that finish first tend to be short.
    """

    def are_finished(keys: set[RoundKey]) -> bool:
        return all(run.points(key) is not None for run in runs for key in keys)

    shared = set.intersection(*(set(run.planned) for run in runs))
    scored = set.intersection(
        *({key for part in scored_parts(run, today) for key in part.planned} for run in runs)
    )
    if not (today and scored and are_finished(scored)):
        return shared
    extras = {(subject, number) for subject, number in shared if subject in today.known}
    return scored | extras if are_finished(extras) else scored
