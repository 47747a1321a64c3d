"""One round or log in play: its journal, and the budget and models that its calls use."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from harness.errors import Paused
from harness.game.records import Turn, total
from harness.models import completions
from harness.models.budget import TRIAL_TURN, Budget
from harness.models.roles import ModelRole, price
from harness.store.journal import Journal
from harness.store.lines import Entry, Line, Paid, Pause, Tried

if TYPE_CHECKING:
    from harness.models.caller import Caller

T = TypeVar("T")


class Recorder:
    def __init__(self, journal: Journal, budget: Budget, models: Iterable[ModelRole] = ()) -> None:
        self.journal, self.recording, self.budget = journal, journal.recording, budget
        self.claims = ExitStack()
        """They are held until the answer, or the pause, is on disk for the next payer to find."""
        self._models = {model.role: model for model in models}

    @cached_property
    def caller(self) -> Caller:
        """It is made on first use, because offline rounds should not pay for importing the SDK."""
        from harness.models.caller import Caller

        keys = {model.key for model in self._models.values() if model.key}
        return Caller(self.journal, self.budget, keys)

    def write(self, line: Line) -> None:
        if type(line) is Turn or type(line) is Entry:
            self._book(line.turn, [vote.role for vote in line.ruling.votes] if line.ruling else ())
            self.journal.write(line)
            self.claims.close()
            return
        if type(line) is Tried:
            self._book(TRIAL_TURN)
        self.journal.write(line)

    def recall(self, *, paid: bool = True) -> None:
        """Count toward the cap what earlier starts lost here and, with `paid`, what they paid."""
        if self.budget.cap is None:
            return
        for place, calls in self.journal.http.calls.items():
            # A borrowed call is free here, and would make the cap take its role for free too.
            for call in (call for call in calls if not call.borrowed):
                cost = price(call, self._models.get(place[1]))
                self.budget.earlier += (cost or 0) * paid
                self.budget.learn(place, call, cost)
        for lost in self.recording.lost:
            self.budget.recall_lost(lost.role, lost.cap)

    async def attempt(self, work: Callable[[], Awaitable[T]]) -> T | Paused:
        """Do the work, or write down why not."""
        try:
            if cut_off := self.recording.sent:
                self.journal.note_if_lost()
                self._book(cut_off.turn)
            done = await work()
            if last := self.recording.sent:
                self._book(last.turn)
        except Paused as pause:
            self._pause(pause)
            return pause
        except asyncio.CancelledError:
            self._pause(Paused("interrupted", "interrupted"))
            raise
        finally:
            self.claims.close()
            if "caller" in vars(self):
                self.caller.release()
        return done

    def _pause(self, why: Paused) -> None:
        if self.journal.waiting:
            return
        for turn in sorted({turn for turn, _ in self.journal.http.calls}):
            self._book(turn)
        said = {"reason": why.reason, "message": why.message, "role": why.role}
        pause = Pause.model_validate({"turn": self.recording.next_turn, **said})
        if pause != self.recording.pause:
            self.write(pause)

    def _book(self, turn: int, stated: Iterable[str] = ()) -> None:
        """Write down what this turn's saved calls cost, where no line says so."""
        paid = self.recording.paid
        for place, calls in self.journal.http.calls.items():
            if place[0] != turn or not calls or (role := place[1]) in stated:
                continue
            model = self._models.get(role)
            cost = total(price(call, model) for call in calls)
            # Without its model there are no prices, so an earlier figure is the better one.
            is_open = (sent := self.recording.sent) and (sent.turn, sent.role) == place
            if place not in paid or (model and (is_open or paid[place] != cost)):
                usage = completions.usage_of(calls[-1].answered)
                self.journal.write(Paid(turn=turn, role=role, cost=cost, usage=usage))
