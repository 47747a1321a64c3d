"""The sweeps, optimisations, confirmations and stand-in measurements that a workspace holds."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.audit.facts import Facts
from harness.errors import HarnessError
from harness.scoring.confirmation import Confirmation, confirmation
from harness.scoring.standings import Standings, Variant, standings
from harness.store.optimizations import Candidate, Optimization, saved_optimizations
from harness.store.sweeps import ConfirmPlan, SweepPlan

if TYPE_CHECKING:
    from harness.answers.stand_in.fidelity import Fidelity


@dataclass(frozen=True)
class Sweep:
    standings: Standings
    variants: list[Variant]
    """Without its hidden runs."""


@dataclass(frozen=True)
class StandInTrial:
    edition: str
    fidelity: Fidelity | None
    why_none: str = ""


def sweeps_in(facts: Facts) -> list[Sweep]:
    """The newest comes first."""
    store, found = facts.store, []
    hidden, shown = store.hidden(), {run.run for run in facts.scores}
    for plan in SweepPlan.saved(store.root, store.problems):
        if not shown.isdisjoint(plan.variants):
            whole = standings(plan, store)
            found.append(Sweep(whole, [one for one in whole.variants if one.run not in hidden]))
    return sorted(found, key=lambda one: -one.standings.at.timestamp() if one.standings.at else 0)


def optimizations_in(facts: Facts) -> list[tuple[Optimization, list[Candidate]]]:
    saved = saved_optimizations(facts.store.root, facts.store.problems)
    return [(one, one.candidates(facts.store)) for one in saved]


def confirmations_in(facts: Facts) -> dict[str, list[Confirmation]]:
    """By the name of the sweep or optimisation whose winner they tried."""
    found, shown = defaultdict(list), {run.run for run in facts.scores}
    for plan in ConfirmPlan.saved(facts.store.root, facts.store.problems):
        if shown.issuperset(plan.runs):
            found[plan.claim.by].append(confirmation(plan, facts.store))
    return found


def stand_in_trials(facts: Facts) -> list[StandInTrial]:
    """One for each edition in which a stand-in has answered."""
    editions = facts.db.tuples("SELECT DISTINCT edition FROM kept.stand_in ORDER BY edition")
    return [_trial(facts, edition) for (edition,) in editions]


def _trial(facts: Facts, edition: str) -> StandInTrial:
    from harness.answers.pools import Pools
    from harness.answers.source import Sourcing
    from harness.answers.stand_in.source import FromStandIn

    workspace = facts.workspace
    if not workspace.config.stand_in:
        return StandInTrial(edition, None, "harness.toml no longer has a `[stand_in]` table.")
    try:
        pools = Pools(workspace, facts.store, workspace.rules(edition), Sourcing(stand_in=True))
        how = "Measure it with `harness coverage --stand-in --sample 200`."
        return StandInTrial(edition, FromStandIn(pools).fidelity, how)
    except HarnessError as error:
        return StandInTrial(edition, None, str(error))
