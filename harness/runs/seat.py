"""One round in play. It goes through its recorded turns again, then carries on from there."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import HarnessError
from harness.game import loop
from harness.game.loop import Paused
from harness.game.records import Action, Reply, Role, Ruling, Turn
from harness.game.view import View
from harness.models.budget import Budget
from harness.models.roles import ModelRole
from harness.runs.functions import PythonGuesser
from harness.runs.playback import Diverged, Playback
from harness.store.lines import End, Line, Lost, Pause
from harness.store.recording import Round

if TYPE_CHECKING:
    from harness.models.caller import Caller

Desk = Callable[["Seat", int, Action], Awaitable[Ruling]]
"""Where a run's rulings come from."""


@dataclass
class Venue:
    """What the rounds of one start share."""

    budget: Budget = field(default_factory=Budget)
    players: dict[Role, ModelRole] = field(default_factory=dict)
    secrets: set[str] = field(default_factory=set)


class Seat:
    def __init__(
        self, played: Round, write: Callable[[Line], None], venue: Venue, tape: Path | None = None
    ) -> None:
        self.round = played
        self.write = write
        self.venue = venue
        self.tape = tape
        self._caller: Caller | None = None

    @property
    def caller(self) -> Caller:
        """Made on first use, because offline rounds should not pay for importing the SDK."""
        if not self._caller:
            from harness.models.caller import Caller
            from harness.models.http_cassette import HttpCassette

            venue = self.venue
            self._caller = Caller(
                HttpCassette(self.tape), venue.budget, venue.secrets, self._note_lost
            )
        return self._caller

    def _note_lost(self, slot: tuple[int, Role]) -> None:
        self.write(Lost(turn=slot[0], role=slot[1]))

    async def reply(self, mind: ModelRole | PythonGuesser, view: View) -> Reply:
        self.venue.budget.check()
        if isinstance(mind, PythonGuesser):
            return await mind(view)
        from harness.models.guesser import model_reply

        return await model_reply(self.caller, mind, view)

    async def play(self, mind: ModelRole | PythonGuesser, desk: Desk) -> Paused | None:
        """Play to the end, or write down why not."""
        try:
            return await self.attempt(lambda: self._play(mind, desk))
        except Diverged as error:
            raise HarnessError(
                f"{self.round.name} diverges at turn {error.divergence.turn}, so it cannot be "
                "resumed. Choose another --run."
            ) from None

    async def attempt(self, work: Callable[[], Awaitable[None]]) -> Paused | None:
        try:
            await work()
        except Paused as pause:
            self._pause(pause)
            return pause
        except asyncio.CancelledError:
            self._pause(Paused("interrupted", "interrupted"))
            raise
        finally:
            if self._caller:
                await self._caller.close()
        return None

    async def _play(self, mind: ModelRole | PythonGuesser, desk: Desk) -> None:
        played = self.round
        recorded = Playback(played, played.header.edition)
        if played.unanswered and not played.pause and self._unbooked(len(played.replies)):
            # A kill left no pause to hold these costs, and the ruling may never be finished.
            self._pause(Paused("interrupted", "cut off"))

        async def guesser(view: View) -> Reply:
            if view.turn <= len(played.replies):
                return await recorded.reply(view)
            return await self.reply(mind, view)

        async def rulings(turn: int, action: Action) -> Ruling:
            if turn <= len(played.turns):
                return await recorded.ruling(turn, action)
            return await desk(self, turn, action)

        def journal(event: Reply | Turn) -> None:
            if event.turn > len(played.turns if isinstance(event, Turn) else played.replies):
                self.write(event)

        outcome = await loop.play(recorded.edition, played.opening, guesser, rulings, journal)
        times = [reply.ms for reply in played.replies] + [r.ms for _, _, r in played.ruled()]
        self.write(End(outcome=outcome, ms=sum(ms or 0 for ms in times)))

    def _pause(self, why: Paused) -> None:
        turn = len(self.round.turns) + 1
        pause = Pause(turn=turn, reason=why.reason, message=why.message, spent=self._unbooked(turn))
        if pause != self.round.pause:
            self.write(pause)

    def _unbooked(self, turn: int) -> dict[Role, float | None]:
        """Saved calls of this turn whose cost no line holds yet."""
        spent = dict(self.round.pause.spent) if self.round.pause else {}
        saved = self.caller.cassette.calls if self.tape and self.tape.exists() else {}
        for role in [role for (number, role), calls in saved.items() if number == turn and calls]:
            # Without its player there are no prices, so an earlier figure is the better one.
            if role in self.venue.players or role not in spent:
                spent[role] = self.caller.spent(self.venue.players.get(role), (turn, role))
        if len(self.round.replies) == turn:
            spent.pop("guesser", None)
        return spent
