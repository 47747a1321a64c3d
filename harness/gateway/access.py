"""The model calls that a user's code makes during one move or one ruling."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import count
from secrets import token_hex
from typing import TYPE_CHECKING, Any, Self

import orjson

from harness.errors import Paused
from harness.game.canon import digest
from harness.game.records import Role, Usage
from harness.models import completions
from harness.models.failures import NotRecorded
from harness.models.recorder import Recorder
from harness.redaction import redact
from harness.store import http_cassette
from harness.store.http_cassette import Call

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

MAX_CALLS = 10_000
"""A move makes at most this many calls, so an endless loop stops even without a cap."""
_OTHER_ROUTES = {"models", "fallbacks", "preset", "api_base", "base_url"}
"""Routers take these fields for other models or hosts than the table's."""

open_by_key: dict[str, Access] = {}
"""Each move or ruling that is being made now is listed here under its `api_key`."""


class Refused(Exception):
    """The harness does not pass this request on. The user's code gets an HTTP error."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Access:
    """An access is an async context that spans one move or ruling.

    On leaving, the access waits for the calls still in flight. It then raises the first pause that
    any call met, whatever the user's code made of the error.
    """

    def __init__(
        self, recorder: Recorder, role: Role, turn: int, secrets: Iterable[str], seed: int = 0
    ) -> None:
        """`secrets` are the keys that the user's code may have, which no saved call may hold."""
        self._secrets = secrets
        self._recorder, self._role, self._turn, self._seed = recorder, role, turn, seed
        self._loop = asyncio.get_running_loop()
        self.api_key = f"sk-harness-{token_hex(16)}0"
        """`api_key` is shaped like a real key, so that it is removed from whatever is stored."""
        self.calls: list[Call] = []
        self._tasks: list[asyncio.Task[Call]] = []
        self._samples: dict[str, set[int]] = defaultdict(set)
        self._failure: BaseException | None = None
        self._last_ended = 0.0

    async def __aenter__(self) -> Self:
        open_by_key[self.api_key] = self
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        del open_by_key[self.api_key]
        if isinstance(error, asyncio.CancelledError):
            for task in self._tasks:
                task.cancel()
        if self._tasks:
            await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._failure and not isinstance(error, asyncio.CancelledError):
            raise self._failure from None

    @property
    def base_url(self) -> str:
        from harness.gateway.server import address_on

        return address_on(self._loop)

    @cached_property
    def client(self) -> OpenAI:
        from harness.gateway.clients import sync_client

        return sync_client(self.base_url, self.api_key)

    @cached_property
    def async_client(self) -> AsyncOpenAI:
        from harness.gateway.clients import async_client

        return async_client(self.base_url, self.api_key, self._loop)

    @property
    def keys(self) -> tuple[str, ...]:
        """Return the keys of the calls, sorted, since calls that overlap end in any order."""
        return tuple(sorted(call.key or "" for call in self.calls))

    @property
    def usage(self) -> Usage | None:
        return completions.total_usage(call.answered for call in self.calls)

    def seconds_since_a_call(self) -> float:
        is_waiting = not all(task.done() for task in self._tasks)
        return 0 if is_waiting else time.monotonic() - self._last_ended

    async def relay(self, path: str, body: dict[str, Any], sample: int = 0) -> bytes:
        """Send a request, and return its reply once that is saved.

        `sample` is how many equal requests the client has made before.
        """
        from harness.models import wire

        tables = self._recorder.tables
        if not isinstance(name := body.get("model"), str) or name not in tables:
            known = f"model= names a [guessers.NAME] table of harness.toml: {', '.join(tables)}."
            raise Refused(404, "model_not_found", f'Unknown model "{str(name)[:80]}". {known}')
        self._refuse_what_cannot_be_recorded(body)
        # No model has a use for the harness's own keys, and this move's would make the request new.
        secrets = {self.api_key, *self._recorder.secrets}
        body = orjson.loads(redact(orjson.dumps(body).decode(), secrets))
        # Two tables may have the same settings, so equal requests are counted as they will be sent.
        model = replace(tables[name], role=self._role)
        request = wire.relayed(model.setup, path, body, 0, self._seed)
        used = self._samples[digest([model.setup.server, path, request.body])]
        used.add(sample := next(n for n in count(sample) if n not in used))
        if sample:
            request = wire.relayed(model.setup, path, body, sample, self._seed)
        request = replace(request, secrets=frozenset(self._secrets))
        task = asyncio.create_task(self._recorder.caller.relay(model, self._turn, request))
        task.add_done_callback(self._note_end)
        self._tasks.append(task)
        await asyncio.wait([task])
        if task.cancelled() or task.exception():
            raise self._paused()
        return task.result().response

    def _refuse_what_cannot_be_recorded(self, body: dict[str, Any]) -> None:
        if self.api_key not in open_by_key:
            raise Refused(401, "invalid_api_key", "This key's move has ended.")
        if fields := sorted(_OTHER_ROUTES & body.keys()):
            message = f"A request cannot set {fields[0]}. Give each model a table in harness.toml."
            raise Refused(400, "unsupported_parameter", message)
        if body.get("background"):
            message = "A background response cannot be saved or priced. Leave background out."
            raise Refused(400, "unsupported_parameter", message)
        most = http_cassette.MAX_BYTES // 2
        if len(self._tasks) >= MAX_CALLS or self._recorder.journal.http.size > most:
            limits = f"{MAX_CALLS:,} for a move, or {most // 2**20} MB for a round"
            why = f"its model calls are over the limit of {limits}. Make fewer or shorter ones."
            self._failure = self._failure or Paused("guesser_error", why)
        # A replay costs nothing, and learns more from seeing every request of the move.
        if self._failure and not isinstance(self._failure, NotRecorded):
            raise self._paused()

    def _note_end(self, task: asyncio.Task[Call]) -> None:
        self._last_ended = time.monotonic()
        if task.cancelled():
            return
        if error := task.exception():
            self._failure = self._failure or error
        else:
            self.calls.append(task.result())

    def _paused(self) -> Refused:
        why = (
            "this request is not saved" if isinstance(self._failure, NotRecorded) else self._failure
        )
        return Refused(424, "round_paused", f"The harness has paused this round: {why}")
