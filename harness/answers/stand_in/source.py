"""The stand-in as a source of answers."""

from dataclasses import replace
from functools import cached_property

from harness.answers.pool import Found
from harness.answers.pools import Pools
from harness.answers.recorded import GOLDEN
from harness.answers.source import UNSEEN, AnswerSource, Miss, Query
from harness.answers.stand_in.fidelity import Fidelity, fidelity_of, stands
from harness.answers.stand_in.model import StandIn
from harness.answers.stand_in.saved import MATCH, SavedAnswer
from harness.game.records import DIRECTION, Guess, Reuse, Ruling


class FromStandIn(AnswerSource):
    """Alone, a stand-in answers everything. With a panel, it passes on what it may get wrong."""

    def __init__(self, pools: Pools) -> None:
        self._pools = pools
        self.stand_in = StandIn(pools.workspace, pools.store, pools.edition)
        self.id = self.stand_in.id + (" with the panel" if pools.sourcing.live else "")
        """`id` marks its answers in a round. It differs with a panel, since other answers stand."""
        self.models, self.settings = [self.stand_in.model], {MATCH: self.id}

    def gives(self, reuse: Reuse) -> bool:
        return (reuse.match, reuse.by) == (MATCH, self.id)

    @cached_property
    def fidelity(self) -> Fidelity | None:
        return fidelity_of(self.stand_in, self._pools)

    async def answer(self, query: Query) -> Ruling | Miss:
        pools, subject, action = self._pools, query.subject, query.action
        live = pools.sourcing.live
        # A conflict, a veto and a guess that was taken on its name are the panel's to settle.
        if live and (query.miss != UNSEEN or isinstance(pools[subject].look_up(action), Found)):
            return query.miss
        if not (saved := await self.stand_in.answer(query, pools)):
            return query.miss
        saved, note = replace(saved, by=self.id), None
        if isinstance(action, Guess) and saved.answer == "UNKNOWN" and (live or not saved.sure):
            # That verdict loses the round, which a small model's doubt is no ground for.
            if live:
                return query.miss
            by_name = pools[subject].look_up(action)
            saved = replace(saved, answer=by_name.answer if isinstance(by_name, Found) else "NO")
            note = "the stand-in could not tell, so the name decided"
        if not pools.rejects(subject, action, saved.answer):
            return saved.ruling(note) if not live or self._stands(saved) else query.miss
        return query.miss if live else self._nearest_allowed(query, saved)

    def _stands(self, saved: SavedAnswer) -> bool:
        return stands(saved, self.fidelity.least_support) if self.fidelity else saved.sure

    def _nearest_allowed(self, query: Query, saved: SavedAnswer) -> Ruling | Miss:
        expected = self._pools.expected(query.subject, query.action)
        assert expected
        possible = self._pools.edition.answers_to(query.action)
        if not (allowed := [answer for answer in expected.answers if answer in possible]):
            return Miss("veto")
        answer = min(allowed, key=lambda option: abs(DIRECTION[option] - DIRECTION[saved.answer]))
        return Found(answer, GOLDEN, note=expected.goldens[0].place).ruling()
