"""Recorded questions put to the stand-in, each with its own run hidden."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import starmap

from harness.answers.order import Sources
from harness.answers.pools import Pools
from harness.answers.source import AnswerSource, Miss, Query
from harness.answers.stand_in.model import StandIn
from harness.answers.stand_in.saved import SavedAnswer
from harness.engine.session import Session
from harness.errors import Paused
from harness.game.records import Action, Ruling
from harness.matching.actions import same_as
from harness.phrases import plural
from harness.store.rulings import RecordedRuling

Recorded = tuple[str, RecordedRuling]
"""A subject's id, and a ruling on it."""


def ask_blind(
    session: Session, sources: Sources, recorded: Sequence[Recorded]
) -> dict[str, SavedAnswer]:
    """The stand-in's answers by ruling id, asked in this order. Those it lacks get a note."""
    assert sources.stand_in
    stand_in, pauses = sources.stand_in.stand_in, Counter[str]()
    runs: dict[tuple[str, Action], str] = {}
    for subject, ruling in recorded:
        if same_as(ruling.action) not in stand_in.saved(subject):
            runs.setdefault((subject, ruling.action), ruling.run)
    source = session.logged(sources, _Blind(stand_in, sources.pools, runs))

    async def answer(query: Query) -> None:
        try:
            await source.answer(query)
        except Paused as pause:
            pauses[pause.message] += 1
        session.finished(of=len(runs))

    session.each(starmap(Query, runs), answer)
    session.notes += (f"{plural(n, 'question')} got no answer: {why}" for why, n in pauses.items())
    found = ((r.id, stand_in.saved(subject).get(same_as(r.action))) for subject, r in recorded)
    return {ruling: saved for ruling, saved in found if saved}


class _Blind(AnswerSource):
    def __init__(
        self, stand_in: StandIn, pools: Pools, runs: dict[tuple[str, Action], str]
    ) -> None:
        self._stand_in, self._runs, self.models = stand_in, runs, [stand_in.model]
        self._without = lru_cache(maxsize=32)(pools.without)

    async def answer(self, query: Query) -> Ruling | Miss:
        pools = self._without(self._runs[query.subject, query.action])
        saved = await self._stand_in.answer(query, pools)
        return saved.ruling() if saved else query.miss
