"""One round's calls through the SDK: saved ones first, then live ones with bounded retries."""

import asyncio
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import httpx2
import openai
import orjson

from harness.game.loop import Paused
from harness.game.records import total
from harness.models import completions
from harness.models.budget import Budget
from harness.models.completions import Completion
from harness.models.failures import AskAgain, Failure, classify
from harness.models.players import Player
from harness.models.tapes import Call, Slot, Tape
from harness.models.transport import TapeTransport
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


class NotRecorded(Exception):
    """A replay made a request that its tape does not hold."""

    def __init__(self, slot: Slot, diff: str | None, failure: Failure | None) -> None:
        self.turn, self.role = slot
        self.diff = diff
        self.failure = failure


def price(call: Call, player: Player | None) -> float | None:
    if call.borrowed:
        return 0
    server = player.server if player else None
    return completions.cost(call.answered, server.prices if server else None)


class Caller:
    def __init__(
        self,
        tape: Tape,
        budget: Budget,
        secrets: set[str],
        note_lost: Callable[[Slot], None] = lambda slot: None,
    ) -> None:
        self.tape = tape
        self._note_lost = note_lost
        self._budget = budget
        self._transport = TapeTransport(tape, secrets)
        self._http = httpx2.AsyncClient(transport=self._transport)
        self._clients: dict[tuple[str, str], openai.AsyncOpenAI] = {}

    async def call(
        self, player: Player, turn: int, request: Request, accept: Callable[[Completion], T]
    ) -> Answered[T]:
        """Ask until `accept` takes a reply. Raises `Paused` once the attempts are used up."""
        slot, failures = (turn, player.role), 0
        failure: Failure | None = None
        while True:
            saved = self.tape.find(slot, request.body)
            if not saved and not player.server:
                raise NotRecorded(slot, self.tape.diff(slot, request.body), failure)
            try:
                value = accept(await self._attempt(player, slot, request, saved))
            except AskAgain:
                continue
            except Failure as error:
                failure = error
                # A saved failure was counted by the start that paid for it.
                if not saved:
                    failures += 1
                    await self._recover(player, error, failures)
            else:
                ms = sum(call.ms for call in self.tape.calls[slot])
                return Answered(value, self.spent(player, slot), ms)

    def spent(self, player: Player | None, slot: Slot) -> float | None:
        return total(price(call, player) for call in self.tape.calls[slot])

    async def _attempt(
        self, player: Player, slot: Slot, request: Request, saved: Call | None
    ) -> Completion:
        self._transport.slot, self._transport.saved = slot, saved
        if saved or not player.server:
            return await self._post(player, request)
        calls = self.tape.calls[slot]
        before = len(calls)
        async with self._budget.admit(player.role):
            try:
                # The SDK's own timeout is per read, so a reply that trickles would outlast it.
                async with asyncio.timeout(player.server.timeout):
                    return await self._post(player, request)
            except TimeoutError:
                raise Failure(f"no whole reply within {player.server.timeout:g} s") from None
            finally:
                for call in calls[before:]:
                    self._budget.charge(player.role, price(call, player))
                if self._transport.is_waiting:
                    self._budget.lose(player.role)
                    self._note_lost(slot)

    async def _post(self, player: Player, request: Request) -> Completion:
        try:
            response = await self._client(player).post(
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
        if not (completion := completions.read(body)):
            raise Failure("the reply is blank, or is not a completion")
        return completion

    def _client(self, player: Player) -> openai.AsyncOpenAI:
        # The key is always explicit, or the SDK would send OPENAI_API_KEY to any server.
        url = player.server.base_url if player.server else "http://replay.invalid"
        key = player.key or "none"
        if (url, key) not in self._clients:
            self._clients[url, key] = openai.AsyncOpenAI(
                base_url=url, api_key=key, max_retries=0, timeout=None, http_client=self._http
            )
        return self._clients[url, key]

    async def _recover(self, player: Player, failure: Failure, failures: int) -> None:
        cause = redact_message(str(failure), self._transport.secrets)[:400].rstrip(".")
        tries = f" after {failures} attempts" if failures > 1 else ""
        pause = Paused("provider", f"the {player.role.title()} failed{tries}: {cause}.")
        if failure.remedy == "stop":
            self._budget.stop(pause)
        backoff = FIRST_WAIT_SECONDS * 2 ** min(failures - 1, 6) * random.uniform(0.75, 1.25)
        wait = backoff if failure.wait is None else failure.wait
        exhausted = not player.server or failures >= player.server.attempts
        if failure.remedy != "retry" or exhausted or wait > LONGEST_WAIT_SECONDS:
            raise pause
        await self._budget.sleep(wait)

    async def close(self) -> None:
        await self._http.aclose()
