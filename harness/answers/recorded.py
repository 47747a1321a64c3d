"""The sources that need no model call."""

from dataclasses import dataclass
from types import MappingProxyType

from harness.answers.pool import Found
from harness.answers.pools import Pools
from harness.answers.source import UNSEEN, AnswerSource, Miss, Query
from harness.game.records import Action, Ask, Reuse, Ruling
from harness.matching.actions import exact_text, same_as
from harness.store.rulings import RecordedRuling

GOLDEN = "golden"


def reused(name: str, turn: int, action: Action, ruling: Ruling, asked: Action) -> Ruling:
    """Return a turn's answer as another round would hold it. A reused answer keeps its source."""
    source = RecordedRuling.of(name, turn, action, ruling)
    reuse = ruling.reuse or Found(ruling.answer, "exact", [source]).ruling().reuse
    if reuse and reuse.match == "exact" and exact_text(action) != exact_text(asked):
        reuse = reuse.model_copy(update={"match": "reworded"})
    return Ruling(answer=ruling.answer, reuse=reuse)


def _will_do(pools: Pools, pays: bool, action: Action, ruling: Ruling) -> bool:
    """If a model can be asked, an answer will do only if a panel or a golden gave it."""
    reuse = ruling.reuse
    is_unjudged = pays and reuse and not reuse.ranked and reuse.match != GOLDEN
    return not is_unjudged and ruling.answer in pools.edition.answers_to(action)


@dataclass(frozen=True)
class ChangedAnswer(AnswerSource):
    """This source gives a fork's changed answer, whenever and however it is asked for."""

    action: Action
    ruling: Ruling

    async def answer(self, query: Query) -> Ruling | Miss:
        return self.ruling if same_as(query.action) == same_as(self.action) else query.miss


@dataclass(frozen=True)
class SameRound(AnswerSource):
    """The answers that a recorded round got, for a Guesser that plays that round again."""

    pools: Pools
    pays: bool

    async def answer(self, query: Query) -> Ruling | Miss:
        if not (played := query.same_round):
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
        is_estimate = ruling.estimated_by() not in (None, "guest", "name_only", GOLDEN)
        if is_estimate and isinstance(pools[subject].look_up(query.action), Found):
            return False
        return (
            _will_do(pools, self.pays, query.action, ruling)
            and not pools.rejects(subject, query.action, ruling.answer)
            and all(
                pools.trusts(subject, Ask(premise.question), premise.answer) for premise in premises
            )
        )


@dataclass(frozen=True)
class FromPool(AnswerSource):
    pools: Pools
    pays: bool

    async def answer(self, query: Query) -> Ruling | Miss:
        pools, subject, action = self.pools, query.subject, query.action
        found = pools[subject].look_up(action)
        if isinstance(found, Found) and pools.rejects(subject, action, found.answer):
            found = Miss("veto")
        if isinstance(found, Miss) and (allowed := pools.allowed(subject, action)):
            found = pools[subject].made_under(action, allowed) or found
        if isinstance(found, Miss):
            return found
        ruling = found.as_ruling
        return ruling if _will_do(pools, self.pays, action, ruling) else UNSEEN

    def gives(self, reuse: Reuse) -> bool:
        return reuse.match == "name_only"


@dataclass(frozen=True)
class WithGoldens(AnswerSource):
    """A golden with one answer overrides or fills in. A ruling that agrees keeps the credit."""

    pools: Pools
    recorded: AnswerSource
    settings = MappingProxyType({"goldens": True})

    async def answer(self, query: Query) -> Ruling | Miss:
        found = await self.recorded.answer(query)
        expected = self.pools.expected(query.subject, query.action)
        if not expected or len(expected.answers) > 1:
            return found
        (right,) = expected.answers
        agrees = isinstance(found, Ruling) and found.answer == right and found.reuse
        if (agrees and agrees.ranked) or right not in self.pools.edition.answers_to(query.action):
            return found
        return Found(right, GOLDEN, note=expected.goldens[0].place).ruling()

    def gives(self, reuse: Reuse) -> bool:
        return reuse.match == GOLDEN or self.recorded.gives(reuse)


class Predicted(AnswerSource):
    """This source predicts answers to unseen questions, but never for a conflict or a veto."""

    def __init__(self, pools: Pools) -> None:
        self.pools, self._target = pools, str(pools.sourcing.target)
        self.settings = {"predict": pools.sourcing.target}

    def gives(self, reuse: Reuse) -> bool:
        return reuse.match == "predicted" and reuse.by in (None, self._target)

    async def answer(self, query: Query) -> Ruling | Miss:
        pools, subject, action = self.pools, query.subject, query.action
        if query.miss != UNSEEN or isinstance(pools[subject].look_up(action), Found):
            return query.miss
        found = pools.predictor(subject).predict(subject, action)
        if not found or pools.rejects(subject, action, found.answer):
            return UNSEEN
        return found.ruling(by=self._target)
