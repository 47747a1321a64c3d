"""A predictor for each subject of some pools. Each sees only the rulings that they trust."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.answers.pool import Pool
from harness.answers.predict.fit import Fit, Rulings, fitted
from harness.answers.predict.kept import Kept
from harness.answers.predict.predictor import Predictor

if TYPE_CHECKING:
    from harness.answers.pools import Pools


class Predictors:
    def __init__(self, pools: Pools) -> None:
        self._pools, self._kept = pools, Kept(pools.store)
        self._agreement = pools.sourcing.target or 1
        self._fits: dict[str | None, Fit] = {}
        self._made: dict[str, Predictor] = {}

    def __getitem__(self, subject: str) -> Predictor:
        if subject not in self._made:
            pools, pool = self._pools, self._pools.name(subject)
            known = Pool(pools.workspace.subjects[subject], pools.trusted(subject, pool))
            # A hidden run's matrices would be read once, and fill the disk.
            name = "" if pools.hidden_run else f"kernel/{self._name(pool)}/{subject}"
            kept = self._kept.under(name)
            self._made[subject] = Predictor(known, self._fit(pool), self._agreement, kept)
        return self._made[subject]

    def _fit(self, pool: str | None) -> Fit:
        pools = self._pools

        def trusted() -> Rulings:
            return [(one, pools.trusted(one.id, pool)) for one in pools.workspace.subjects]

        if pool not in self._fits:
            name, chosen_by = self._name(pool), (pool, pools.criteria())
            self._fits[pool] = fitted(pools.store, self._kept, name, trusted, chosen_by)
            pools.note(*filter(None, [self._fits[pool].why_not(self._agreement)]))
        return self._fits[pool]

    def _name(self, pool: str | None) -> str:
        """Settings that are used in turn have a place each, so that none displaces another."""
        pools = self._pools
        uses = pools.sourcing.goldens, bool(pools.under_test), pools.hidden_run
        return "/".join(map(str, (pools.edition.name, pool, *uses)))
