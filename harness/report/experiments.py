"""The sweeps, optimisations, confirmations and stand-in measurements that a workspace holds."""

from collections import defaultdict
from collections.abc import Iterator

from harness.audit.facts import Facts
from harness.errors import HarnessError
from harness.experiments.confirmation import Confirmation, confirmation
from harness.experiments.optimizations import Optimization, PromptCandidate, saved_optimizations
from harness.experiments.plans import ConfirmPlan, SweepPlan
from harness.experiments.standings import Standings, standings
from harness.results import Block


def sweeps_in(facts: Facts) -> list[Standings]:
    """Return the standings of each sweep that has a run in the report, newest first."""
    store, shown = facts.store, {run.run for run in facts.scores}
    plans = SweepPlan.saved(store.root, store.problems)
    found = (standings(plan, store) for plan in plans if not shown.isdisjoint(plan.variants))
    return sorted(found, key=lambda sweep: -sweep.at.timestamp() if sweep.at else 0)


def optimizations_in(facts: Facts) -> Iterator[tuple[Optimization, list[PromptCandidate], bool]]:
    """Yield each optimisation, its candidates, and whether they played against a stand-in."""
    store = facts.store
    for optimization in saved_optimizations(store.root, store.problems):
        runs = (store.summary(tried.run) for tried in optimization.rewrites if tried.run)
        yield (
            optimization,
            optimization.candidates(store),
            any(run and run.on_stand_in for run in runs),
        )


def confirmations_in(facts: Facts) -> dict[str, list[Confirmation]]:
    """Return the confirmations, by the sweep or optimisation whose winner they tested.

    A confirmation is included even if its runs are hidden.
    """
    found = defaultdict(list)
    for plan in ConfirmPlan.saved(facts.store.root, facts.store.problems):
        found[plan.claim.by].append(confirmation(plan, facts.store))
    return found


def stand_in_trials(facts: Facts) -> dict[str, list[Block] | str]:
    """Return the stand-in's measurement, or why there is none, for each edition that it answered
    in.
    """
    editions = facts.db.tuples("SELECT DISTINCT edition FROM kept.stand_in ORDER BY edition")
    return {edition: _trial(facts, edition) for (edition,) in editions}


def _trial(facts: Facts, edition: str) -> list[Block] | str:
    from harness.answers.pools import Pools
    from harness.answers.source import Sourcing
    from harness.answers.stand_in.source import FromStandIn

    workspace = facts.workspace
    if not workspace.config.stand_in:
        return "harness.toml no longer has a `[stand_in]` table."
    try:
        pools = Pools(workspace, facts.store, workspace.rules(edition), Sourcing(stand_in=True))
        if fidelity := FromStandIn(pools).fidelity:
            return list(fidelity.blocks())
    except HarnessError as error:
        return str(error)
    return "Measure it with `harness coverage --stand-in --sample 200`."
