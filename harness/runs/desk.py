"""Rulings for an evaluation: the recordings, and for a miss either a pause or the panel."""

import asyncio
from collections.abc import Mapping

from harness.answers.answerer import Answerer
from harness.answers.own import OwnAnswers, as_reused, reworded
from harness.answers.pool import Miss, exact_text, same_as
from harness.errors import HarnessError
from harness.game.loop import Paused
from harness.game.records import Action, Ruling
from harness.runs.live import LivePanel
from harness.runs.results import Slot
from harness.runs.seat import Seat


class RecordedDesk:
    """A miss is ruled on once, however many rounds ask it.

    A ruling made now answers only that same question. Anything it implies waits for the next
    start, so that the order in which rounds are scheduled changes no answer.
    """

    def __init__(
        self, answerer: Answerer, own: Mapping[Slot, OwnAnswers], panel: LivePanel | None
    ) -> None:
        known = answerer.known_pools
        homeless = [subject for subject, pool in answerer.pools.items() if not pool]
        if panel and homeless and known and panel.id not in known:
            raise HarnessError(
                f"New rulings on {homeless[0]} could join any of these pools: "
                f"{', '.join(sorted(known))}. Choose one with --answers-from."
            )
        self.answerer = answerer
        self._own = own
        self._panel = panel
        self._filling: dict[tuple[str, str], asyncio.Future[tuple[str, Ruling] | Paused]] = {}

    async def __call__(self, seat: Seat, turn: int, action: Action) -> Ruling:
        header = seat.round.header
        own = self._own.get((header.subject_id, header.number))
        found = self.answerer.answer(header.subject_id, action, own, turn)
        if isinstance(found, Ruling):
            return found
        return await self.fill(seat, turn, action, found)

    async def fill(self, seat: Seat, turn: int, action: Action, miss: Miss) -> Ruling:
        if not self._panel:
            raise Paused("miss", f'"{action}": {miss.reason}')
        subject = seat.round.header.subject_id
        if (key := (subject, same_as(action))) in self._filling:
            return await self._await_fill(key, action)
        filled = self._filling[key] = asyncio.get_running_loop().create_future()
        try:
            begun = self.answerer.half_made.get((subject, action), [])
            ruling = await self._panel(seat, turn, action, begun)
        except BaseException as error:
            # The others pause too. Asking again could pay twice for the ruling's first calls.
            stopped = Paused("interrupted", "interrupted")
            filled.set_result(error if isinstance(error, Paused) else stopped)
            raise
        why = "conflict" if self.answerer.is_disputed(subject, action, miss) else "miss"
        pool = self.answerer.pools[subject] or self._panel.id
        ruling = ruling.model_copy(update={"fills": why, "pool": pool})
        filled.set_result((exact_text(action), as_reused(seat.round.name, turn, action, ruling)))
        return ruling

    async def _await_fill(self, key: tuple[str, str], action: Action) -> Ruling:
        filled = await asyncio.shield(self._filling[key])
        if isinstance(filled, Paused):
            raise Paused(filled.reason, filled.message)
        text, ruling = filled
        return ruling if text == exact_text(action) else reworded(ruling)
