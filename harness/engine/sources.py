"""One set of loaded pools, with the models that fill their misses."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from harness.answers.live import FromPanel
from harness.answers.order import answer_order
from harness.answers.pools import Pools
from harness.answers.recorded import ChangedAnswer
from harness.answers.source import AnswerSource
from harness.answers.stand_in.source import FromStandIn
from harness.models.roles import ModelRole
from harness.panel.panel import LivePanel
from harness.store.lines import AnswerSettings
from harness.store.plans import RoundKey
from harness.store.recording import Round


@dataclass(frozen=True)
class Sources:
    pools: Pools
    stand_in: FromStandIn | None
    panel: FromPanel | None
    models: list[ModelRole]

    @classmethod
    def of(cls, pools: Pools, panel: LivePanel | None) -> "Sources":
        stand_in = FromStandIn(pools) if pools.sourcing.stand_in else None
        models = [*panel.models.values()] if panel else []
        models += [stand_in.stand_in.model] if stand_in else []
        return cls(pools, stand_in, FromPanel(pools, panel) if panel else None, models)

    def in_order(
        self,
        same_rounds: Mapping[RoundKey, Round] | None = None,
        changed: ChangedAnswer | None = None,
    ) -> AnswerSource:
        return answer_order(self.pools, self.stand_in, self.panel, same_rounds, changed)

    def load(self, subjects: Collection[str]) -> dict[str, str | None]:
        """Fix the subjects' recordings, and name the pool of each."""
        self.pools.load(subjects)
        return {
            one: self.panel.pool(one) if self.panel else self.pools.name(one) for one in subjects
        }

    def settings(self, subject: str) -> AnswerSettings:
        sourcing = self.pools.sourcing
        return AnswerSettings(
            goldens=sourcing.goldens,
            predict=sourcing.target,
            stand_in=self.stand_in.id if self.stand_in else None,
            cites_notes=self.pools.cites_notes(subject),
        )
