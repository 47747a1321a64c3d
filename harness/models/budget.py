"""The gate that every paid call of a run passes: the spending cap, and the order to stop."""

import asyncio
import math
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress

from harness.errors import HarnessError, Paused
from harness.game.records import Role
from harness.models import completions
from harness.models.connections import Connections
from harness.models.health import Health
from harness.models.jobs import Jobs
from harness.models.roles import ModelRole
from harness.phrases import dollars, role_name
from harness.store.http_cassette import Call, TurnRole

TRIAL_TURN = 0
"""A small call that only tries a role has this turn. It says nothing of a real call's cost."""
MAX_BLIND_CALLS = 4
_ROUNDING = 1e-9

Payee = tuple[Role, str | None]
"""A payee is a role, and the model's table if a user's code named one. Each has its own prices."""


class Budget:
    """Under a cap, each call in flight holds back as much as its model's dearest call so far.

    A model with no call yet goes one at a time. The cap is thus passed only by a call that costs
    more than any before it. A lost call, or a reply without usage, may have been billed, so it
    holds its share back for good.
    """

    def __init__(self, cap: float | None = None) -> None:
        if cap is not None and not 0 < cap < math.inf:
            raise HarnessError("--max-cost must be above zero.")
        self.cap = cap
        self.earlier = 0.0
        """`earlier` is what the run had spent before this start."""
        self.spent = 0.0
        self.calls = 0
        self.lost: Counter[Role] = Counter()
        """`lost` counts this start's calls without a whole reply. `spent` and `calls` omit them."""
        self.unpriced: Role | None = None
        """`unpriced` is a role that has made a call of unknown cost."""
        self.halt: Paused | None = None
        self.error: HarnessError | None = None
        """`error` is a fault in the set-up that a call showed. It is raised once play stops."""
        self.covers_one_start = False
        """If this is set, earlier starts are not counted, so a repeat gets the whole cap again."""
        self.health = Health()
        self.connections = Connections()
        self.jobs = Jobs(0)
        self._input_tokens = self._cached_tokens = 0
        self._dearest: dict[Payee, float] = {}
        self._priced: set[Payee] = set()
        self._uncounted: Counter[Payee] = Counter()
        self._costless: Counter[Payee] = Counter()
        self._lost_under_cap: Counter[Role] = Counter()
        self._unchecked: list[ModelRole] = []
        self._in_flight: list[float | None] = []
        self._dearest_ruling: dict[Role, float] = {}
        self._held_for_code: list[float | None] = []
        self.unreported: set[Role] = set()
        """These roles' code has ruled with neither a call through the harness nor a stated cost."""
        self._changed = asyncio.Event()
        self._halted = asyncio.Event()

    @property
    def known_spend(self) -> float | None:
        return None if self.unpriced else round(self.spent, 12)

    @property
    def cached_share(self) -> float | None:
        """Return the cached share of this start's input tokens, where servers reported it."""
        return self._cached_tokens / self._input_tokens if self._input_tokens else None

    def stop(self, why: Paused) -> None:
        """Admit no further call. Those in flight are paid for, so they finish and are saved."""
        self.halt = self.halt or why
        self._halted.set()
        self._changed.set()

    def go_on(self) -> None:
        """Lift a stop that a server's failure or an interrupt caused. A stop at the cap stays."""
        if self.halt and self.halt.reason != "budget":
            self.halt = self.error = None
            self._halted.clear()

    def check(self) -> None:
        if self.halt:
            raise Paused(self.halt.reason, self.halt.message, role=self.halt.role)

    def require_prices(self, models: Iterable[ModelRole]) -> None:
        """Refuse a cap, before any call, if an OpenAI model lacks prices.

        OpenAI reports no cost.
        """
        if self.cap is None:
            return
        for model in models:
            prices = model.server.prices if model.server else None
            unpriced = not prices or (model.setup.research == "openai" and prices.search is None)
            if unpriced and model.setup.api == "openai":
                raise HarnessError(_unenforceable(model.role, model.table))

    def expect(self, models: Sequence[ModelRole]) -> None:
        """Have these models' keys checked before the first new call, whichever model that is to."""
        self.require_prices(models)
        self._unchecked += models

    def ready(self, model: ModelRole) -> dict[str, str]:
        """Return the headers for a new call. A missing key or price stops all play at once."""
        try:
            while self._unchecked:
                self._unchecked[-1].headers()
                self._unchecked.pop()
            self.require_prices([model])
            return model.headers()
        except HarnessError as error:
            raise self.stop_for(error) from None

    def stop_for(self, error: HarnessError) -> Paused:
        """Stop all play for a fault in the set-up, and return the pause for the current round."""
        self.error = self.error or error
        self.stop(pause := Paused("provider", str(error).partition("\n")[0]))
        return pause

    def recall_lost(self, role: Role, cap: float | None) -> None:
        """Count a call that an earlier start lost, under the cap that it had."""
        self._uncounted[role, None] += 1
        # Raising the cap is the user's word that more may be risked.
        if (cap or 0) >= (self.cap or 0):
            self._lost_under_cap[role] += 1

    def lose(self, role: Role) -> None:
        self.lost[role] += 1
        self._uncounted[role, None] += 1
        self._lost_under_cap[role] += 1

    def charge(self, place: TurnRole, call: Call, cost: float | None) -> None:
        self.calls += 1
        self.spent += cost or 0
        if cost is None:
            self.unpriced = place[1]
        if (usage := completions.usage_of(call.answered)) and usage.cached_tokens is not None:
            self._input_tokens += usage.input_tokens or 0
            self._cached_tokens += usage.cached_tokens
        self.learn(place, call, cost)

    def learn(self, place: TurnRole, call: Call, cost: float | None) -> None:
        """Take a call as a sign of what its model's next one will cost."""
        turn, payee = place[0], (place[1], call.table)
        if cost is not None:
            self._priced.add(payee)
            if turn != TRIAL_TURN:
                self._dearest[payee] = max(cost, self._dearest.get(payee, 0))
            return
        self._uncounted[payee] += 1
        # Tokens with no cost show that prices are missing. No usage at all may be a slip.
        usage = completions.usage_of(call.answered)
        has_tokens = usage and usage.input_tokens and usage.output_tokens is not None
        self._costless[payee] += MAX_BLIND_CALLS if has_tokens else 1

    def _stop_if_blind(self, role: Role) -> None:
        """Stop where calls go uncounted, and no call to that model shows what they may cost."""
        for other, count in self._costless.items():
            if count >= MAX_BLIND_CALLS and other not in self._priced:
                self.error = HarnessError(f"{_unenforceable(*other)} What was paid for is saved.")
                self.stop(Paused("budget", _unenforceable(*other)))
        is_losing = self._lost_under_cap[role] >= MAX_BLIND_CALLS
        if is_losing and not any(known == role for known, _ in self._dearest):
            why = f"the {role_name(role)}'s calls get no reply, so --max-cost cannot count them"
            self.stop(Paused("budget", f"{why}. Raise its timeout, and raise --max-cost to go on."))

    @asynccontextmanager
    async def admit(self, model: ModelRole) -> AsyncIterator[None]:
        while not self._has_room(payee := (model.role, model.table)):
            self._changed.clear()
            await self._changed.wait()
        held = self._dearest.get(payee)
        self._in_flight.append(held)
        try:
            yield
        finally:
            self._in_flight.remove(held)
            self._changed.set()

    @asynccontextmanager
    async def admit_code(self, role: Role) -> AsyncIterator[None]:
        """Hold back what a user's code may spend by itself on one ruling, as `admit` does."""
        while True:
            need = self._dearest_ruling.get(role)
            if self._fits(need, [*self._in_flight, *self._held_for_code]):
                break
            self._changed.clear()
            await self._changed.wait()
        self._held_for_code.append(need)
        try:
            yield
        finally:
            self._held_for_code.remove(need)
            self._changed.set()

    def charge_code(self, role: Role, cost: float | None) -> None:
        """Count what a user's code says that it spent by itself on a ruling."""
        self.spent += cost or 0
        self.calls += bool(cost)
        self.learn_code(role, cost or 0)

    def learn_code(self, role: Role, cost: float) -> None:
        self._dearest_ruling[role] = max(cost, self._dearest_ruling.get(role, 0))

    def _has_room(self, payee: Payee) -> bool:
        if self.cap is not None:
            self._stop_if_blind(payee[0])
        # Code may be waiting for this very call, so the call never waits for code.
        return self._fits(self._dearest.get(payee), self._in_flight)

    def _fits(self, need: float | None, ahead: list[float | None]) -> bool:
        """Return whether there is room now. Stop play if nothing `ahead` could free some."""
        self.check()
        if self.cap is None:
            return True
        any_role = max(self._dearest.values(), default=0)
        # A model's first call has no price yet, so it holds back the dearest call of any.
        held = sum(any_role if amount is None else amount for amount in self._in_flight)
        held += sum(amount or 0 for amount in self._held_for_code)
        left = self.cap - self.earlier - self.spent - held
        left -= sum(n * self._dearest.get(who, any_role) for who, n in self._uncounted.items())
        if left > _ROUNDING and left + _ROUNDING >= (need or 0):
            return need is not None or None not in ahead
        if not ahead:
            message = f"the budget of {dollars(self.cap)} leaves no room for another call"
            remedy = "Raise --max-cost to go on."
            if self.covers_one_start:
                remedy = (
                    "It covers this start only, so a repeat goes on and may spend as much again."
                )
            self.stop(Paused("budget", f"{message}. {remedy}"))
            self.check()
        return False

    async def sleep(self, seconds: float) -> None:
        """Wait before a retry, but not past an order to stop."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._halted.wait(), seconds)


def _unenforceable(role: Role, table: str | None) -> str:
    calls = f"the calls to {table}" if table else f"the {role_name(role)}'s calls"
    return (
        f"--max-cost cannot be enforced, because the cost of {calls} is "
        "unknown. Give it `prices` in harness.toml, or drop --max-cost."
    )
