"""The sources that need no model call."""

from collections.abc import Mapping
from dataclasses import dataclass

from harness.answers.pool import Found
from harness.answers.pools import Pools
from harness.answers.source import UNSEEN, AnswerSource, Miss, Query
from harness.game.records import RECORDED, Action, Ask, Ruling
from harness.matching.actions import exact_text, same_as
from harness.store.plans import RoundKey
from harness.store.recording import Round
from harness.store.rulings import RecordedRuling


def reused(name: str, turn: int, action: Action, ruling: Ruling, asked: Action) -> Ruling:
    """A turn's answer as another round would hold it. One that was reused keeps its source."""
    source = RecordedRuling.of(name, turn, action, ruling)
    reuse = ruling.reuse or Found(ruling.answer, "exact", [source]).ruling().reuse
    if reuse and reuse.match == "exact" and exact_text(action) != exact_text(asked):
        reuse = reuse.model_copy(update={"match": "reworded"})
    return Ruling(answer=ruling.answer, reuse=reuse)


def _will_do(pools: Pools, query: Query, ruling: Ruling) -> bool:
    """Where a model can be asked, an answer that no panel and no golden gave will not."""
    unjudged = (
        pools.sourcing.pays and ruling.reuse and ruling.reuse.match not in (*RECORDED, "golden")
    )
    return not unjudged and ruling.answer in pools.edition.answers_to(query.action)


@dataclass(frozen=True)
class ChangedAnswer:
    """A fork's answer under test, however often and in whatever words it is asked."""

    action: Action
    ruling: Ruling

    async def answer(self, query: Query) -> Ruling | Miss:
        return self.ruling if same_as(query.action) == same_as(self.action) else query.miss


@dataclass(frozen=True)
class SameRound:
    """The answers that a recorded round got, for a Guesser that plays that round again."""

    pools: Pools
    rounds: Mapping[RoundKey, Round]

    async def answer(self, query: Query) -> Ruling | Miss:
        if not (played := self.rounds.get((query.subject, query.number))):
            return query.miss
        key, text = same_as(query.action), exact_text(query.action)
        alike = [ruled for ruled in played.ruled() if same_as(ruled[1]) == key]
        # The same turn comes first, because a round can answer one question in two ways.
        alike.sort(key=lambda r: (exact_text(r[1]) != text, r[:2] != (query.turn, query.action)))
        ruling = reused(played.name, *alike[0], query.action) if alike else None
        return ruling if ruling and self._stands(query, ruling) else query.miss

    def _stands(self, query: Query, ruling: Ruling) -> bool:
        """If the round's own answer will not do, the pool may have a later ruling that will."""
        pools, subject = self.pools, query.subject
        premises = ruling.reuse.sources if ruling.reuse and ruling.reuse.match == "implied" else ()
        estimated = ruling.reuse and ruling.reuse.match in ("stand_in", "predicted")
        if estimated and isinstance(pools[subject].look_up(query.action), Found):
            return False
        return (
            _will_do(pools, query, ruling)
            and not pools.rejects(subject, query.action, ruling.answer)
            and all(pools.trusts(subject, Ask(one.question), one.answer) for one in premises)
        )


@dataclass(frozen=True)
class FromPool:
    pools: Pools

    async def answer(self, query: Query) -> Ruling | Miss:
        pools, subject, action = self.pools, query.subject, query.action
        found = pools[subject].look_up(action)
        if isinstance(found, Found) and pools.rejects(subject, action, found.answer):
            found = Miss("veto")
        if isinstance(found, Miss) and (allowed := pools.allowed(subject, action)):
            found = pools[subject].made_under(action, allowed) or found
        if isinstance(found, Miss):
            return found
        ruling = found.ruling()
        return ruling if _will_do(self.pools, query, ruling) else UNSEEN


@dataclass(frozen=True)
class WithGoldens:
    """A golden with one answer overrides or fills in. A ruling that agrees keeps the credit."""

    pools: Pools
    recorded: AnswerSource

    async def answer(self, query: Query) -> Ruling | Miss:
        found = await self.recorded.answer(query)
        expected = self.pools.expected(query.subject, query.action)
        if not expected or len(expected.answers) > 1:
            return found
        (right,) = expected.answers
        agrees = isinstance(found, Ruling) and found.answer == right and found.reuse
        if (agrees and agrees.match in RECORDED) or right not in self.pools.edition.answers_to(
            query.action
        ):
            return found
        return Found(right, "golden", note=expected.goldens[0].place).ruling()


@dataclass(frozen=True)
class Predicted:
    """A conflict or a veto is never predicted."""

    pools: Pools

    async def answer(self, query: Query) -> Ruling | Miss:
        pools, subject, action = self.pools, query.subject, query.action
        if query.miss != UNSEEN or isinstance(pools[subject].look_up(action), Found):
            return query.miss
        found = pools.predictor(subject).predict(action)
        return (
            found.ruling() if found and not pools.rejects(subject, action, found.answer) else UNSEEN
        )
