"""The panel as a source of answers."""

import asyncio
from itertools import chain

from harness.answers.pools import Pools
from harness.answers.recorded import reused
from harness.answers.source import AnswerSource, Miss, Query, claimed
from harness.errors import HarnessError, Paused
from harness.game.canon import digest
from harness.game.records import Action, Ruling
from harness.matching.actions import same_as
from harness.models.recorder import Recorder
from harness.panel.panel import LivePanel
from harness.store.recording import Log

Ruled = tuple[str, int, Action, Ruling]
"""A `Ruled` holds a recording's name, a turn, and what was asked and ruled there."""


class Afresh(AnswerSource):
    """This source gets a new ruling on every question, as `record` needs."""

    def __init__(self, panel: LivePanel) -> None:
        self.panel, self.models = panel, list(panel.models.values())

    def pool(self, subject: str) -> str:
        return self.panel.id

    async def answer(self, query: Query) -> Ruling | Miss:
        if not query.recorder:
            return query.miss
        return await self.panel.rule(query.recorder, query.turn, query.action, pool=self.panel.id)


class FromPanel(AnswerSource):
    """A miss is ruled on once, however many rounds or processes ask it.

    A ruling made now answers only that same question. Anything it implies waits for the next
    start, so that the order in which rounds are scheduled changes no answer.
    """

    def __init__(self, pools: Pools, panel: LivePanel) -> None:
        self._pools, self.panel = pools, panel
        self.models = list(panel.models.values())
        self._filling: dict[tuple[str, str], asyncio.Future[Ruled | Paused]] = {}

    def pool(self, subject: str) -> str:
        """Return the pool that new rulings on this subject join."""
        pools = self._pools
        if not (name := pools.name(subject)) and pools.known and self.panel.id not in pools.known:
            raise HarnessError(
                f"New rulings on {subject} could join any of these pools: "
                f"{', '.join(sorted(pools.known))}. Choose one with --answers-from."
            )
        if name and (remedy := self.panel.moved_from(name)):
            pools.note(
                f"The panel is on another server than {name}, and so a guest there. {remedy}"
            )
        return name or self.panel.id

    def forget_failures(self) -> None:
        """Let failed questions be asked again. Their saved calls are then taken over."""
        for key, filled in list(self._filling.items()):
            if filled.done() and isinstance(filled.result(), Paused):
                del self._filling[key]

    async def answer(self, query: Query) -> Ruling | Miss:
        key = query.subject, same_as(query.action)
        if filled := self._filling.get(key):
            if query.recorder and not filled.done():
                async with query.recorder.budget.jobs.lent():
                    await asyncio.shield(filled)
            if isinstance(shared := await asyncio.shield(filled), Paused):
                raise Paused(shared.reason, shared.message)
            return reused(*shared, query.action)
        if not (recorder := query.recorder):
            return query.miss
        filled = self._filling[key] = asyncio.get_running_loop().create_future()
        try:
            ruled = await self._fill(query, recorder)
        except BaseException as error:
            # The others pause too. Asking again could pay twice for the ruling's first calls.
            filled.set_result(
                error if isinstance(error, Paused) else Paused("interrupted", "interrupted")
            )
            raise
        filled.set_result(ruled)
        payer, turn, _, ruling = ruled
        is_ours = (payer, turn) == (recorder.recording.name, query.turn)
        return ruling if is_ours else reused(*ruled, query.action)

    async def _fill(self, query: Query, recorder: Recorder) -> Ruled:
        subject, action, store = query.subject, query.action, self._pools.store
        name = recorder.recording.name
        fills = "miss" if query.miss.why == "unseen" else "conflict"
        marks = {
            "fills": fills,
            "pool": self.pool(subject),
            "under": self._pools.allowed(subject, action),
        }
        version = recorder.recording.header.subject.version_with_notes
        key = digest([self.panel.id, marks, version, same_as(action)])
        payers = await claimed(store, recorder.claims, query, key)
        recorded = store.rulings(subject)
        begun = [(payer, turn) for text, payer, turn in recorded.begun if text == str(action)]
        if begun and any(ruling.fills and ruling.action == action for ruling in recorded.all):
            begun = []
        paths = (store.path(payer) for payer in dict.fromkeys(payers) if payer != name)
        # A log passes between the threads of a process, so another may have paid in this one.
        is_shared = isinstance(recorder.recording, Log) and name in payers
        own = [recorder.recording] if is_shared else []
        for held in chain(own, store.recordings(path for path in paths if path.exists())):
            for turn, asked, ruling in held.ruled():
                made = ruling.panel, ruling.fills, ruling.pool, ruling.under, same_as(asked)
                if made == (self.panel.id, *marks.values(), same_as(action)):
                    return held.name, turn, asked, ruling
            if held.unanswered == action and (held.name, held.next_turn) not in begun:
                begun.append((held.name, held.next_turn))
        ruling = await self.panel.rule(recorder, query.turn, action, begun, self.pool(subject))
        return name, query.turn, action, ruling.model_copy(update=marks)
