"""The order of the answer sources. Every way of asking goes through it."""

from collections.abc import Mapping

from harness.answers.live import FromPanel
from harness.answers.pools import Pools
from harness.answers.recorded import ChangedAnswer, FromPool, Predicted, SameRound, WithGoldens
from harness.answers.source import AnswerSource, InOrder
from harness.answers.stand_in.source import FromStandIn
from harness.store.plans import RoundKey
from harness.store.recording import Round


def answer_order(
    pools: Pools,
    stand_in: FromStandIn | None = None,
    panel: FromPanel | None = None,
    same_rounds: Mapping[RoundKey, Round] | None = None,
    changed: ChangedAnswer | None = None,
) -> AnswerSource:
    """`record` alone does without: it rules afresh, so its only source is the panel."""
    sourcing = pools.sourcing
    recorded = InOrder([SameRound(pools, same_rounds) if same_rounds else None, FromPool(pools)])
    return InOrder(
        [
            changed,
            WithGoldens(pools, recorded) if sourcing.goldens else recorded,
            Predicted(pools) if sourcing.predict else None,
            stand_in,
            panel,
        ]
    )
