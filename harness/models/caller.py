"""Making a round's calls: its saved ones come first, then other rounds', then new ones."""

import asyncio
import random
import re
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import httpx2
from pydantic_core import to_json

from harness.errors import Paused
from harness.game.records import Role, Usage, total
from harness.models import completions, network
from harness.models.backends import check_backend
from harness.models.budget import Budget
from harness.models.completions import Completion, dig, items
from harness.models.failures import AskAgain, Failure, NotRecorded, classify, reason_in
from harness.models.roles import ModelRole, price
from harness.models.transport import Exchange
from harness.models.wire import Request
from harness.phrases import role_name
from harness.redaction import REDACTED, redact_message, without_sure_keys
from harness.store.http_cassette import Call, TurnRole, call_key, token_cap
from harness.store.journal import Journal
from harness.store.logs import now
from harness.store.shared_calls import Lender
from harness.workspace.model_config import ModelConfig

T = TypeVar("T")

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 45
LONGEST_RETRY_AFTER_SECONDS = 600
FEW_ATTEMPTS = 3
"""A call gets at most this many attempts that are paid for, or that reach no server."""
_MASKED_KEY = re.compile(r"[\w-]*\*{3,}[\w-]*")


@dataclass(frozen=True)
class UsableReply(Generic[T]):
    """A usable reply, with the cost and time of every attempt at it."""

    value: T
    cost: float | None
    ms: int
    usage: Usage | None
    key: str | None


@dataclass
class _Asking:
    """The state of one call over all of its attempts."""

    model: ModelRole
    place: TurnRole
    request: Request
    key: str | None
    used: int = 0
    """`used` counts the saved or paid attempts that have been read."""
    failures: int = 0
    costly_failures: int = 0
    failed_before: bool = False
    """`failed_before` says that an attempt which an earlier start paid for has failed."""


class Caller:
    """A caller makes the calls of one round, which may overlap.

    Unless it `may_pay`, a call that is not saved raises `NotRecorded`.
    """

    def __init__(
        self,
        journal: Journal,
        budget: Budget,
        secrets: set[str],
        lender: Lender | None = None,
        may_pay: bool = True,
    ) -> None:
        self.cassette, self._journal, self._budget = journal.http, journal, budget
        self._secrets, self._lender, self._may_pay = set(secrets), lender, may_pay
        self.unsaved: set[str | None] = set()
        """`unsaved` holds the keys of the calls that raised `NotRecorded`."""

    async def call(
        self, model: ModelRole, turn: int, request: Request, accept: Callable[[Completion], T]
    ) -> UsableReply[T]:
        """Ask until `accept` takes a reply. Raise `Paused` once the attempts are used up."""
        asking = _asking(model, turn, request)
        value, call = await self._ask(asking, lambda body: accept(_completion(body)))
        calls = self.cassette.calls[asking.place]
        cost, ms = (
            total(price(attempt, model) for attempt in calls),
            sum(attempt.ms for attempt in calls),
        )
        return UsableReply(value, cost, ms, completions.usage_of(call.answered), call.key)

    async def relay(self, model: ModelRole, turn: int, request: Request) -> Call:
        """Make a call that a user's code wrote. Whatever a model says in reply will do."""
        _, call = await self._ask(_asking(model, turn, request), _require_a_result)
        return call

    async def _ask(self, asking: _Asking, read: Callable[[Any], T]) -> tuple[T, Call]:
        failure: Failure | None = None
        async with AsyncExitStack() as claim:
            is_claimed = False
            while True:
                saved = self._saved(asking) or self._take_from_lender(asking)
                if not (saved or is_claimed):
                    is_claimed = await self._claim(asking, failure, claim)
                    continue
                if not saved:
                    self._refuse_the_same_cap(asking, failure)
                used = asking.used
                try:
                    call = saved or await self._send(asking)
                    call.served, asking.used = True, used + 1
                    if reported := completions.error_in(call.answered):
                        raise classify(200, reported, {})
                    check_backend(asking.model.setup, completions.usage_of(call.answered))
                    value = read(call.answered)
                except AskAgain:
                    continue
                except Failure as error:
                    failure = error
                else:
                    self._budget.health.worked(asking.model.role)
                    return value, call
                if saved:
                    asking.failed_before = True
                else:
                    await self._before_a_retry(asking, failure, was_paid=asking.used > used)

    def _saved(self, asking: _Asking) -> Call | None:
        model, place, request = asking.model, asking.place, asking.request
        if request.verbatim:
            return self.cassette.attempt(place, asking.key, asking.used)
        urls = [f"{address}{request.path}" for address in (model.address, model.setup.server)]
        saved = self.cassette.find(place, request.body, urls)
        if not saved and request.alternating:
            saved = self.cassette.find(place, request.alternating.body, urls)
        if not saved and model.server:
            saved = self.cassette.find_earlier(place, model.setup.model, request.about)
        return saved

    def _take_from_lender(self, asking: _Asking) -> Call | None:
        (turn, role), key = asking.place, asking.key
        if not (self._lender and key and role == "guesser"):
            return None
        if not (found := self._lender.find(turn, key, asking.used)):
            return None
        source, call = found
        call = replace(call, table=asking.model.table)
        return self._journal.take(turn, call, source, price(call, asking.model))

    async def _claim(self, asking: _Asking, failure: Failure | None, held: AsyncExitStack) -> bool:
        """Become the call's one payer. Another round may save it during the wait."""
        (turn, role), key = asking.place, asking.key
        if not (self._may_pay and asking.model.server):
            body = asking.request.body
            diff = self.cassette.diff(asking.place, body)
            diff = diff or (self._lender.diff(turn, body) if self._lender else None)
            self.unsaved.add(key)
            raise NotRecorded(asking.place, diff, failure)
        if self._lender and key and role == "guesser":
            await held.enter_async_context(self._lender.claim(turn, key, self._budget.check))
        return True

    def _refuse_the_same_cap(self, asking: _Asking, failure: Failure | None) -> None:
        """Pause after a cut-off reply, which would recur unless the token cap has been raised."""
        if failure and failure.remedy == "raise_cap":
            last = self.cassette.calls[asking.place][-1]
            if token_cap(asking.request.body) <= last.cap:
                raise self._pause(asking.model.role, failure)

    async def _send(self, asking: _Asking) -> Call:
        """Pay for one attempt. It is noted before it is sent, and saved before anyone reads it."""
        model, budget = asking.model, self._budget
        headers = budget.ready(model)
        self._secrets |= model.secrets() | asking.request.secrets
        exchange = Exchange(budget.connections, self._secrets)
        async with budget.admit(model):
            sent = self._journal.note_call(asking.place, asking.key, budget.cap)
            try:
                return await self._exchange(asking, exchange, headers)
            finally:
                if exchange.may_be_billed:
                    budget.lose(model.role)
                    self._journal.note_lost(sent)

    async def _exchange(self, asking: _Asking, exchange: Exchange, headers: dict[str, str]) -> Call:
        model, request = asking.model, asking.request
        assert model.server
        tier = {"service_tier": model.server.tier} if model.server.tier else {}
        url, content = model.address + request.path, to_json(tier | request.body)
        received = await exchange.post(url, content, headers, model.server.timeout)
        self._budget.health.reached.add(model.server.base_url)
        if received.status != 200:
            failure = classify(received.status, received.body, received.headers)
            failure.advice = failure.advice or network.proxy_advice(httpx2.URL(url)) or ""
            raise failure
        reply = to_json(received.body, inf_nan_mode="null")
        if request.verbatim:
            content = without_sure_keys(content.decode(), request.secrets).encode()
        call = Call(url, content, reply, received.ms, key=asking.key, table=model.table, at=now())
        if completions.is_billable(call.answered) or _is_a_result(call.answered):
            exchange.may_be_billed = False
            call.cost = price(call, model)
            self._budget.charge(asking.place, call, call.cost)
            # This round waits for the disk, and the others need not.
            await asyncio.to_thread(self.cassette.save, asking.place, call)
            return call
        if reported := completions.error_in(call.answered):
            raise classify(200, reported, received.headers)
        raise _no_result(call.answered)

    async def _before_a_retry(self, asking: _Asking, failure: Failure, was_paid: bool) -> None:
        """Wait as long as the failure asks for, or raise `Paused` if no attempt is left."""
        role, server = asking.model.role, asking.model.server
        assert server
        if asking.request.alternating and not was_paid and _may_be_the_template(failure):
            asking.request = asking.request.alternating
            return
        asking.failures += 1
        most = FEW_ATTEMPTS if self._is_absent(server, failure) else server.attempts
        if was_paid or failure.remedy == "reask":
            asking.costly_failures += 1
            most = asking.failures + FEW_ATTEMPTS - asking.costly_failures
        most = min(most, server.attempts)
        if asking.failures >= most or (wait := _wait(failure, asking.failures)) is None:
            raise self._give_up(asking, server, failure)
        self._budget.health.show(
            f"Waiting {wait:.1f} s to retry the {role_name(role)} (attempt "
            f"{asking.failures + 1} of at most {most}): {self._cause(failure)}."
        )
        await self._budget.sleep(wait)

    def _is_absent(self, server: ModelConfig, failure: Failure) -> bool:
        return failure.remedy == "connect" and server.base_url not in self._budget.health.reached

    def _give_up(self, asking: _Asking, server: ModelConfig, failure: Failure) -> Paused:
        """Return the round's pause, and stop all play if other rounds would fail too.

        A question that fails on every start must not keep the others from being asked.
        """
        role = asking.model.role
        if (failure.wait or 0) > LONGEST_RETRY_AFTER_SECONDS:
            failure = Failure(str(failure), "stop", f"It asks for a wait of {failure.wait:.0f} s")
        pause = self._pause(role, failure, asking.failures)
        may_spread = failure.remedy != "skip" and not asking.failed_before
        for_all = failure.remedy == "stop" or self._is_absent(server, failure)
        if for_all or (may_spread and self._budget.health.keeps_failing(role)):
            self._budget.stop(pause)
        return pause

    def _pause(self, role: Role, failure: Failure, failures: int = 1) -> Paused:
        tries = f" after {failures} attempts" if failures > 1 else ""
        advice = f" {failure.advice}." if failure.advice else ""
        message = f"the {role_name(role)} failed{tries}: {self._cause(failure)}.{advice}"
        return Paused("provider", message, role=role, refused=failure.remedy in ("skip", "pause"))

    def _cause(self, failure: Failure) -> str:
        cause = redact_message(str(failure)[:4000], self._secrets)
        return _MASKED_KEY.sub(REDACTED, cause)[:500].rstrip(".")


def _asking(model: ModelRole, turn: int, request: Request) -> _Asking:
    key = None
    if request.sample is not None:
        key = call_key(f"{model.setup.server}{request.path}", request.body, request.sample)
    return _Asking(model, (turn, model.role), request, key)


def _completion(body: Any) -> Completion:
    completion = completions.read(body)
    if not completion or completions.is_blank(completion, body):
        raise _no_result(body)
    return completion


def _has_a_result(body: Any) -> bool:
    """Return whether a reply holds words, a call of a tool, or embeddings."""
    parts = items(body, "choices", 0, "message", "tool_calls"), dig(body, "data", 0, "embedding")
    calls_a_tool = any(dig(item, "type") != "message" for item in items(body, "output"))
    return any(parts) or calls_a_tool or not completions.is_blank(completions.read(body), body)


def _is_a_result(body: Any) -> bool:
    return not completions.error_in(body) and _has_a_result(body)


def _require_a_result(body: Any) -> None:
    if not _has_a_result(body):
        raise _no_result(body)


def _no_result(body: Any) -> Failure:
    reason = reason_in([dig(body, name) for name in ("detail", "message")])
    if reason and not completions.read(body):
        return Failure(f"the reply is not a completion: {reason}", "reask", "Check base_url")
    return Failure("the reply is blank")


def _wait(failure: Failure, failures: int) -> float | None:
    """Return the seconds until the next attempt, or None if this failure allows none."""
    if failure.remedy not in ("wait", "reask", "connect"):
        return None
    if failure.wait is not None:
        return failure.wait if failure.wait <= LONGEST_RETRY_AFTER_SECONDS else None
    backoff = min(FIRST_WAIT_SECONDS * 2.0 ** (failures - 1), LONGEST_WAIT_SECONDS)
    return backoff * random.uniform(0.75, 1.25)


def _may_be_the_template(failure: Failure) -> bool:
    """Return whether a chat template may have refused two user messages in a row.

    Servers word this refusal in many ways, and some send it as their own fault.
    """
    return failure.remedy == "pause" or "alternat" in str(failure).lower()
