"""One round or log in play: its journal, and the budget and models that its calls use."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, TypeVar

from harness.errors import Paused
from harness.game.records import Role, Turn, total
from harness.models import completions
from harness.models.budget import TRIAL_TURN, Budget
from harness.models.roles import ModelRole, price
from harness.store.http_cassette import Call
from harness.store.journal import Journal
from harness.store.lines import Entry, Line, Paid, Pause, Tried

if TYPE_CHECKING:
    from harness.models.caller import Caller
    from harness.store.shared_calls import Lender

T = TypeVar("T")


class Recorder:
    """Only `Session` makes a recorder, since it alone decides what counts against the cap."""

    def __init__(
        self,
        journal: Journal,
        budget: Budget,
        models: Iterable[ModelRole] = (),
        tables: Mapping[str, ModelRole] = MappingProxyType({}),
        lender: Callable[[], Lender | None] = lambda: None,
        may_pay: bool = True,
    ) -> None:
        """`tables` are the models that a user's code may name. `lender` is asked on first use."""
        self.journal, self.recording, self.budget = journal, journal.recording, budget
        self.tables, self._lender, self._may_pay = tables, lender, may_pay
        self.claims = ExitStack()
        """Claims are held until the answer, or the pause, is on disk for the next payer to find."""
        self._models = {model.role: model for model in models}

    @cached_property
    def caller(self) -> Caller:
        """The caller is made on first use, so that offline rounds import no HTTP client."""
        from harness.models.caller import Caller

        return Caller(self.journal, self.budget, self.secrets, self._lender(), self._may_pay)

    @cached_property
    def secrets(self) -> set[str]:
        models = (*self._models.values(), *self.tables.values())
        return {secret for model in models for secret in model.secrets()}

    def price(self, role: Role, call: Call) -> float | None:
        return price(call, self.tables.get(call.table) if call.table else self._models.get(role))

    def cost_of(self, turn: int, role: Role) -> float | None:
        """Return what a role's calls on a turn cost, plus what its code reports having spent."""
        costs = [self.price(role, call) for call in self.journal.http.calls.get((turn, role), ())]
        if (reported := self.recording.reported.get((turn, role))) is not None:
            costs.append(reported)
        return total(costs) if costs else None

    def note_reported(self, turn: int, role: Role, cost: float | None) -> None:
        """Write down and count what a user's code says that it spent by itself on a ruling."""
        self.budget.charge_code(role, cost)
        has_calls = bool(self.journal.http.calls.get((turn, role)))
        if cost is None and not has_calls:
            self.budget.unreported.add(role)
        whole = self.cost_of(turn, role)
        if cost is not None:
            is_first = not has_calls and (turn, role) not in self.recording.reported
            whole = cost if is_first else total([whole, cost])
        self.journal.write(Paid(turn=turn, role=role, cost=whole, reported=cost))

    def write(self, line: Line) -> None:
        if type(line) is Turn or type(line) is Entry:
            self._book(line.turn, [vote.role for vote in line.ruling.votes] if line.ruling else ())
            self.journal.write(line)
            self.claims.close()
            return
        if type(line) is Tried:
            self._book(TRIAL_TURN)
        self.journal.write(line)

    async def attempt(self, work: Callable[[], Awaitable[T]]) -> T | Paused:
        """Return the work's result. If the work pauses, write the pause down and return that."""
        try:
            if cut_off := self.recording.sent:
                for sent in self.journal.unsaved():
                    self.journal.note_lost(sent)
                self._book(cut_off[-1].turn)
            done = await work()
            if last := self.recording.sent:
                self._book(last[-1].turn)
        except Paused as pause:
            self._pause(pause)
            return pause
        except asyncio.CancelledError:
            self._pause(Paused("interrupted", "interrupted"))
            raise
        finally:
            self.claims.close()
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
        for place, calls in list(self.journal.http.calls.items()):
            if place[0] != turn or not calls or (role := place[1]) in stated:
                continue
            cost = self.cost_of(turn, role)
            # Without its model there are no prices, so an earlier figure is the better one.
            has_prices = role in self._models or calls[-1].table in self.tables
            is_open = any((sent.turn, sent.role) == place for sent in self.recording.sent)
            if place not in paid or (has_prices and (is_open or paid[place] != cost)):
                usage = completions.usage_of(calls[-1].answered)
                self.journal.write(Paid(turn=turn, role=role, cost=cost, usage=usage))
