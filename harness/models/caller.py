"""One round's calls through the SDK: saved ones first, then live ones with bounded retries."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import httpx2
import openai
import orjson
from pydantic_core import to_json

from harness.errors import Paused
from harness.game.records import Role, Usage, total
from harness.models import completions, network
from harness.models.budget import Budget
from harness.models.completions import Completion
from harness.models.failures import AskAgain, Failure, classify, reason_in
from harness.models.roles import ModelRole, price
from harness.models.transport import CassetteTransport
from harness.models.wire import Request
from harness.phrases import role_name
from harness.redaction import REDACTED, redact_message
from harness.store.http_cassette import Call, TurnRole, token_cap
from harness.store.journal import Journal
from harness.workspace.model_config import ModelConfig

T = TypeVar("T")
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 45
LONGEST_RETRY_AFTER_SECONDS = 600
FEW_ATTEMPTS = 3
"""For attempts that are paid for, or that reach no server."""
CONNECT_SECONDS = 30
_JSON = "application/json"
_MASKED_KEY = re.compile(r"[\w-]*\*{3,}[\w-]*")


@dataclass(frozen=True)
class Answered(Generic[T]):
    """A usable reply, with the cost and time of every attempt at it."""

    value: T
    cost: float | None
    ms: int
    usage: Usage | None


class NotRecorded(Exception):
    """A replay made a request that its cassette does not hold."""

    def __init__(self, place: TurnRole, diff: str | None, failure: Failure | None) -> None:
        self.turn, self.role = place
        self.diff = diff
        self.failure = failure


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The SDK's own are slow to build, and carry OPENAI_* variables to any server."""
        return {"Accept": _JSON, "Content-Type": _JSON, "User-Agent": self.user_agent}


class Caller:
    def __init__(self, journal: Journal, budget: Budget, secrets: set[str]) -> None:
        self.cassette, self._journal, self._budget = journal.http, journal, budget
        self._transport = CassetteTransport(self.cassette, secrets, budget.connections)
        self._client = _Client(
            base_url="http://replay.invalid",
            api_key="none",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            http_client=httpx2.AsyncClient(transport=self._transport),
        )

    async def call(
        self, model: ModelRole, turn: int, request: Request, accept: Callable[[Completion], T]
    ) -> Answered[T]:
        """Ask until `accept` takes a reply. Raises `Paused` once the attempts are used up."""
        place, failures, costly = (turn, model.role), 0, 0
        calls = self.cassette.calls[place]
        failure: Failure | None = None
        failed_before = False
        while True:
            saved = self._saved(model, place, request)
            if not (server := model.server) and not saved:
                raise NotRecorded(place, self.cassette.diff(place, request.body), failure)
            cut_off = failure if failure and failure.remedy == "raise_cap" and not saved else None
            if cut_off and token_cap(request.body) <= calls[-1].cap:
                raise self._pause(model.role, cut_off)
            paid = len(calls)
            try:
                completion = await self._attempt(model, place, request, saved)
                value = accept(completion)
            except AskAgain:
                continue
            except Failure as error:
                failure = error
            else:
                self._budget.health.worked(model.role)
                ms = sum(call.ms for call in calls)
                cost = total(price(call, model) for call in calls)
                return Answered(value, cost, ms, completion.usage)
            if saved or not server:
                # It was counted by the start that paid for it.
                failed_before = True
            elif request.alternating and len(calls) == paid and _may_be_the_template(failure):
                request = request.alternating
            else:
                failures += 1
                is_costly = len(calls) > paid or failure.remedy == "reask"
                costly += is_costly
                few = FEW_ATTEMPTS if self._is_absent(server, failure) else server.attempts
                most = min(failures + FEW_ATTEMPTS - costly if is_costly else few, server.attempts)
                if failures >= most or (wait := _wait(failure, failures)) is None:
                    raise self._give_up(model.role, server, failure, failures, failed_before)
                self._budget.health.show(
                    f"Waiting {wait:.1f} s to retry the {role_name(model.role)} (attempt "
                    f"{failures + 1} of at most {most}): {self._cause(failure)}."
                )
                await self._budget.sleep(wait)

    def _saved(self, model: ModelRole, place: TurnRole, request: Request) -> Call | None:
        urls = [f"{address}{request.path}" for address in (model.address, model.setup.server)]
        saved = self.cassette.find(place, request.body, urls)
        if not saved and request.alternating:
            saved = self.cassette.find(place, request.alternating.body, urls)
        if not saved and model.server:
            saved = self.cassette.find_earlier(place, model.setup.model, request.about)
        return saved

    async def _attempt(
        self, model: ModelRole, place: TurnRole, request: Request, saved: Call | None
    ) -> Completion:
        self._transport.place, self._transport.saved = place, saved
        if saved or not model.server:
            return await self._post(model, request)
        calls = self.cassette.calls[place]
        before = len(calls)
        async with self._budget.admit(model.role):
            self._journal.note_call(place, self._budget.cap)
            self._transport.timeout = model.server.timeout
            try:
                return await self._post(model, request)
            finally:
                for call in calls[before:]:
                    self._budget.charge(place, call, price(call, model))
                if self._transport.is_waiting:
                    self._budget.lose(model.role)
                    self._journal.note_if_lost()

    async def _post(self, model: ModelRole, request: Request) -> Completion:
        tier = {"service_tier": model.server.tier} if model.server and model.server.tier else {}
        # The key is always explicit, or the SDK would send OPENAI_API_KEY to any server.
        self._client.api_key = model.key or "none"
        try:
            # As bytes, because the SDK takes longer to encode a body than to replay the call.
            response = await self._client.post(
                model.address + request.path,
                content=to_json(request.body | tier),
                cast_to=httpx2.Response,
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            raise network.failure_of(error.request.url, error.__cause__) from None
        if model.server and not self._transport.saved:
            self._budget.health.reached.add(model.server.base_url)
        body = orjson.loads(response.content)
        if response.status_code != 200:
            failure = classify(response.status_code, body, response.headers)
            failure.advice = failure.advice or network.proxy_advice(response.url) or ""
            raise failure
        if reported := completions.error_in(body):
            raise classify(200, reported, response.headers)
        reason = reason_in([completions.dig(body, name) for name in ("detail", "message")])
        if not (completion := completions.read(body)) and reason:
            raise Failure(f"the reply is not a completion: {reason}", "reask", "Check base_url")
        if not completion or completions.is_blank(completion, body):
            raise Failure("the reply is blank")
        return completion

    def _is_absent(self, server: ModelConfig, failure: Failure) -> bool:
        return failure.remedy == "connect" and server.base_url not in self._budget.health.reached

    def _give_up(
        self, role: Role, server: ModelConfig, failure: Failure, failures: int, failed_before: bool
    ) -> Paused:
        """A question that fails on every start must not keep the others from being asked."""
        if (failure.wait or 0) > LONGEST_RETRY_AFTER_SECONDS:
            failure = Failure(str(failure), "stop", f"It asks for a wait of {failure.wait:.0f} s")
        pause = self._pause(role, failure, failures)
        may_spread = failure.remedy != "skip" and not failed_before
        for_all = failure.remedy == "stop" or self._is_absent(server, failure)
        if for_all or (may_spread and self._budget.health.keeps_failing(role)):
            self._budget.stop(pause)
        return pause

    def _pause(self, role: Role, failure: Failure, failures: int = 1) -> Paused:
        tries = f" after {failures} attempts" if failures > 1 else ""
        advice = f" {failure.advice}." if failure.advice else ""
        message = f"the {role_name(role)} failed{tries}: {self._cause(failure)}.{advice}"
        return Paused("provider", message, role=role)

    def _cause(self, failure: Failure) -> str:
        cause = redact_message(str(failure)[:4000], self._transport.secrets)
        return _MASKED_KEY.sub(REDACTED, cause)[:500].rstrip(".")

    def release(self) -> None:
        """Let others use its connections. It can still make calls."""
        self._transport.release()


def _wait(failure: Failure, failures: int) -> float | None:
    """The seconds until the next attempt, if this failure allows one."""
    if failure.remedy not in ("wait", "reask", "connect"):
        return None
    if failure.wait is not None:
        return failure.wait if failure.wait <= LONGEST_RETRY_AFTER_SECONDS else None
    backoff = min(FIRST_WAIT_SECONDS * 2.0 ** (failures - 1), LONGEST_WAIT_SECONDS)
    return backoff * random.uniform(0.75, 1.25)


def _may_be_the_template(failure: Failure) -> bool:
    """Servers word this refusal in many ways, and some send it as their own fault."""
    return failure.remedy == "pause" or "alternat" in str(failure).lower()
