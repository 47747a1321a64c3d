"""The sweeps, stand-in measurements and retests that a workspace holds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harness.audit.facts import Facts
from harness.errors import HarnessError
from harness.scoring.standings import Standings, standings
from harness.store.sweeps import SweepPlan

if TYPE_CHECKING:
    from harness.answers.stand_in.fidelity import Fidelity


@dataclass(frozen=True)
class Sweep:
    standings: Standings
    """Without its hidden runs."""
    verdict: str
    hidden: int


@dataclass(frozen=True)
class StandInTrial:
    edition: str
    fidelity: Fidelity | None
    why_none: str = ""


def sweeps_in(facts: Facts) -> list[Sweep]:
    store, found = facts.store, []
    hidden, shown = store.hidden(), {run.run for run in facts.scores}
    for plan in SweepPlan.saved(store.root, store.problems):
        if not shown.isdisjoint(plan.variants):
            whole = standings(plan, store)
            variants = [one for one in whole.variants if one.run not in hidden]
            left_out = len(whole.variants) - len(variants)
            found.append(Sweep(replace(whole, variants=variants), whole.verdict, left_out))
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
