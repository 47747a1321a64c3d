"""The order of the answer sources. Every way of asking goes through it."""

from collections.abc import Collection, Iterable

from pydantic import JsonValue

from harness.answers.live import Afresh, FromPanel
from harness.answers.pools import Pools
from harness.answers.recorded import FromPool, Predicted, SameRound, WithGoldens
from harness.answers.source import AnswerSource, InOrder
from harness.answers.stand_in.source import FromStandIn
from harness.panel.panel import LivePanel
from harness.store.lines import AnswerSettings


class Sources(InOrder):
    """The sources of one command, over one set of loaded pools."""

    def __init__(self, pools: Pools, sources: Iterable[AnswerSource | None]) -> None:
        super().__init__(sources)
        self.pools, own = pools, self._sources
        self.stand_in = next((source for source in own if isinstance(source, FromStandIn)), None)
        self.panel = next(
            (source for source in own if isinstance(source, FromPanel | Afresh)), None
        )

    @property
    def described(self) -> dict[str, JsonValue]:
        """Return what a run keeps of its sources, so that only an equal command finds it."""
        sourcing = self.pools.sourcing
        found = {**self.settings, "live": sourcing.live, "answers_from": sourcing.answers_from}
        return {name: value for name, value in found.items() if value}

    def load(self, subjects: Collection[str]) -> dict[str, str | None]:
        """Fix the subjects' recordings, and name the pool of each."""
        if not isinstance(self.panel, Afresh):
            self.pools.load(subjects)
        pool_of = self.panel.pool if self.panel else self.pools.name
        return {subject: pool_of(subject) for subject in subjects}

    def recorded_settings(self, subject: str, against: str | None) -> AnswerSettings:
        own = {"against": against, "cites_notes": self.pools.cites_notes(subject)}
        return AnswerSettings.model_validate({**self.settings, **own})


def answer_order(pools: Pools, panel: LivePanel | None = None) -> Sources:
    sourcing = pools.sourcing
    for_misses = [
        Predicted(pools) if sourcing.predict else None,
        FromStandIn(pools) if sourcing.stand_in else None,
        FromPanel(pools, panel) if panel else None,
    ]
    pays = bool(InOrder(for_misses).models)
    return Sources(pools, [recorded(pools, pays), *for_misses])


def recorded(pools: Pools, pays: bool) -> AnswerSource:
    """Return the sources that come first. `pays` says that a model will get their misses."""
    found = InOrder([SameRound(pools, pays), FromPool(pools, pays)])
    return WithGoldens(pools, found) if pools.sourcing.goldens else found


def afresh(pools: Pools, panel: LivePanel) -> Sources:
    """`record` rules on every question anew, so its only source is the panel."""
    return Sources(pools, [Afresh(panel)])
