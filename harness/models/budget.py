"""The gate that every paid call of a run passes: the spending cap, and the order to stop."""

import asyncio
import math
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from harness.errors import HarnessError, Paused
from harness.game.records import Role
from harness.models.roles import ModelRole
from harness.phrases import dollars
from harness.store.recording import Recording

_ROUNDING = 1e-9
MAX_BLIND_LOSSES = 4


class Budget:
    """Under a cap, each call in flight holds back as much as its role's dearest call so far.

    A role with no call yet goes one at a time. The cap is thus passed only by a call that costs
    more than any before it. A lost call may have been billed, so it holds its share back for good.
    """

    def __init__(self, cap: float | None = None) -> None:
        if cap is not None and not 0 < cap < math.inf:
            raise HarnessError("--max-cost must be above zero.")
        self.cap = cap
        self.earlier = 0.0
        """What the run had spent before this start."""
        self.spent = 0.0
        self.calls = 0
        self.lost: Counter[Role] = Counter()
        """Calls of this start that got no whole reply. `spent` and `calls` leave them out."""
        self.unpriced: Role | None = None
        """A role with a call of unknown cost."""
        self.halt: Paused | None = None
        self._dearest: dict[Role, float] = {}
        self._all_lost: Counter[Role] = Counter()
        self._in_flight: list[float | None] = []
        self._changed = asyncio.Event()
        self._halted = asyncio.Event()

    @property
    def known_spend(self) -> float | None:
        return None if self.unpriced else round(self.spent, 12)

    def stop(self, why: Paused) -> None:
        """Admit no further call. Those in flight are paid for, so they finish and are saved."""
        self.halt = self.halt or why
        self._halted.set()
        self._changed.set()

    def check(self) -> None:
        if self.halt:
            raise Paused(self.halt.reason, self.halt.message)

    def require_prices(self, models: Iterable[ModelRole]) -> None:
        """OpenAI never reports a cost, so a cap is known to fail before any call."""
        for model in models if self.cap is not None else ():
            prices = model.server.prices if model.server else None
            unpriced = not prices or (model.setup.research == "openai" and prices.search is None)
            if unpriced and model.setup.api == "openai":
                raise HarnessError(_unenforceable(model.role))

    def refuse_if_unenforceable(self) -> None:
        """Only a reply shows whether a server reports costs, so this can come after one call."""
        if self.cap is not None and self.unpriced:
            raise HarnessError(f"{_unenforceable(self.unpriced)} What was paid for is saved.")

    def recall(self, recording: Recording, http_path: Path, models: Iterable[ModelRole]) -> None:
        """Count the calls of an earlier start toward the cap."""
        self._all_lost.update(lost.role for lost in recording.lost)
        if self.cap is None or not http_path.exists():
            return
        from harness.models.caller import price
        from harness.models.http_cassette import HttpCassette

        by_role = {model.role: model for model in models}
        for (_, role), calls in HttpCassette(http_path).calls.items():
            # A borrowed call is free here, and would make the cap take its role for free too.
            for call in (call for call in calls if not call.borrowed):
                if (cost := price(call, by_role.get(role))) is None:
                    raise HarnessError(_unenforceable(role))
                self.earlier += cost
                self._dearest[role] = max(cost, self._dearest.get(role, 0))

    def lose(self, role: Role) -> None:
        self.lost[role] += 1
        self._all_lost[role] += 1
        blind = role not in self._dearest and self.lost[role] >= MAX_BLIND_LOSSES
        if blind and self.cap is not None:
            why = f"the {role.title()}'s calls get no reply, so --max-cost cannot count them"
            self.stop(Paused("budget", f"{why}. Raise its timeout."))

    def charge(self, role: Role, cost: float | None) -> None:
        self.calls += 1
        if cost is not None:
            self.spent += cost
            self._dearest[role] = max(cost, self._dearest.get(role, 0))
            return
        self.unpriced = role
        if self.cap is not None:
            self.stop(Paused("budget", _unenforceable(role)))

    @asynccontextmanager
    async def admit(self, role: Role) -> AsyncIterator[None]:
        while not self._has_room(role):
            self._changed.clear()
            await self._changed.wait()
        held = self._dearest.get(role)
        self._in_flight.append(held)
        try:
            yield
        finally:
            self._in_flight.remove(held)
            self._changed.set()

    def _has_room(self, role: Role) -> bool:
        self.check()
        if self.cap is None:
            return True
        need = self._dearest.get(role)
        left = self.cap - self.earlier - self.spent - sum(held or 0 for held in self._in_flight)
        left -= sum(count * self._dearest.get(who, 0) for who, count in self._all_lost.items())
        if left > _ROUNDING and left + _ROUNDING >= (need or 0):
            return need is not None or None not in self._in_flight
        if not self._in_flight:
            message = f"the cap of {dollars(self.cap)} leaves no room for another call"
            self.stop(Paused("budget", f"{message}. Raise --max-cost to go on."))
            self.check()
        return False

    async def sleep(self, seconds: float) -> None:
        """Wait before a retry, but not past an order to stop."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._halted.wait(), seconds)


def _unenforceable(role: Role) -> str:
    return (
        f"--max-cost cannot be enforced, because the cost of the {role.title()}'s calls is "
        "unknown. Give it `prices` in harness.toml, or drop the cap."
    )
