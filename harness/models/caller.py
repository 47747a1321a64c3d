"""One round's calls through the SDK: saved ones first, then live ones with bounded retries."""

import asyncio
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import httpx2
import openai
import orjson

from harness.errors import Paused
from harness.game.records import Usage, total
from harness.models import completions
from harness.models.budget import Budget
from harness.models.completions import Completion
from harness.models.failures import AskAgain, Failure, classify
from harness.models.http_cassette import Call, HttpCassette, TurnRole
from harness.models.roles import ModelRole
from harness.models.transport import CassetteTransport
from harness.models.wire import Request
from harness.redaction import redact_message

T = TypeVar("T")
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 120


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


def price(call: Call, model: ModelRole | None) -> float | None:
    if call.borrowed:
        return 0
    server = model.server if model else None
    return completions.cost(call.answered, server.prices if server else None)


class Caller:
    def __init__(
        self,
        cassette: HttpCassette,
        budget: Budget,
        secrets: set[str],
        note_lost: Callable[[TurnRole], None] = lambda place: None,
    ) -> None:
        self.cassette = cassette
        self._note_lost = note_lost
        self._budget = budget
        self._transport = CassetteTransport(cassette, secrets)
        self._http = httpx2.AsyncClient(transport=self._transport)
        self._clients: dict[tuple[str, str], openai.AsyncOpenAI] = {}

    async def call(
        self, model: ModelRole, turn: int, request: Request, accept: Callable[[Completion], T]
    ) -> Answered[T]:
        """Ask until `accept` takes a reply. Raises `Paused` once the attempts are used up."""
        place, failures = (turn, model.role), 0
        failure: Failure | None = None
        while True:
            saved = self._saved(model, place, request)
            if not saved and not model.server:
                raise NotRecorded(place, self.cassette.diff(place, request.body), failure)
            try:
                completion = await self._attempt(model, place, request, saved)
                value = accept(completion)
            except AskAgain:
                continue
            except Failure as error:
                failure = error
                # A saved failure was counted by the start that paid for it.
                if not saved:
                    failures += 1
                    await self._recover(model, error, failures)
            else:
                ms = sum(call.ms for call in self.cassette.calls[place])
                return Answered(value, self.spent(model, place), ms, completion.usage)

    def _saved(self, model: ModelRole, place: TurnRole, request: Request) -> Call | None:
        saved = self.cassette.find(place, request.body)
        if not saved and request.alternating:
            saved = self.cassette.find(place, request.alternating.body)
        if not saved and request.about and model.server:
            saved = self.cassette.find_earlier(place, model.setup.model, request.about)
        return saved

    def spent(self, model: ModelRole | None, place: TurnRole) -> float | None:
        return total(price(call, model) for call in self.cassette.calls[place])

    async def _attempt(
        self, model: ModelRole, place: TurnRole, request: Request, saved: Call | None
    ) -> Completion:
        self._transport.place, self._transport.saved = place, saved
        if saved or not model.server:
            return await self._post(model, request)
        calls = self.cassette.calls[place]
        before = len(calls)
        async with self._budget.admit(model.role):
            try:
                # The SDK's own timeout is per read, so a reply that trickles would outlast it.
                async with asyncio.timeout(model.server.timeout):
                    return await self._post(model, request)
            except TimeoutError:
                raise Failure(f"no whole reply within {model.server.timeout:g} s") from None
            finally:
                for call in calls[before:]:
                    self._budget.charge(model.role, price(call, model))
                if self._transport.is_waiting:
                    self._budget.lose(model.role)
                    self._note_lost(place)

    async def _post(self, model: ModelRole, request: Request) -> Completion:
        try:
            response = await self._client(model).post(
                request.path, body=request.body, cast_to=httpx2.Response
            )
        except openai.APIStatusError as error:
            raise classify(error.status_code, error.body, error.response.headers) from None
        except openai.APIConnectionError as error:
            host = error.request.url.netloc.decode()
            raise Failure(f"no whole reply from {host} ({error.__cause__!r})") from None
        body = orjson.loads(response.content)
        if reported := completions.error_in(body):
            raise classify(200, reported, response.headers)
        if completions.is_blank(body) or not (completion := completions.read(body)):
            raise Failure("the reply is blank, or is not a completion")
        return completion

    def _client(self, model: ModelRole) -> openai.AsyncOpenAI:
        # The key is always explicit, or the SDK would send OPENAI_API_KEY to any server.
        url = model.server.base_url if model.server else "http://replay.invalid"
        key = model.key or "none"
        if (url, key) not in self._clients:
            self._clients[url, key] = openai.AsyncOpenAI(
                base_url=url, api_key=key, max_retries=0, timeout=None, http_client=self._http
            )
        return self._clients[url, key]

    async def _recover(self, model: ModelRole, failure: Failure, failures: int) -> None:
        cause = redact_message(str(failure), self._transport.secrets)[:400].rstrip(".")
        tries = f" after {failures} attempts" if failures > 1 else ""
        pause = Paused(
            "provider", f"the {model.role.title()} failed{tries}: {cause}.", role=model.role
        )
        if failure.remedy == "stop":
            self._budget.stop(pause)
        backoff = FIRST_WAIT_SECONDS * 2 ** min(failures - 1, 6) * random.uniform(0.75, 1.25)
        wait = backoff if failure.wait is None else failure.wait
        exhausted = not model.server or failures >= model.server.attempts
        if failure.remedy in ("pause", "stop") or exhausted or wait > LONGEST_WAIT_SECONDS:
            raise pause
        await self._budget.sleep(wait)

    async def close(self) -> None:
        await self._http.aclose()
