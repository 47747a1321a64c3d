"""The layer under the SDK: serve a saved call, or send one and save it before anyone sees it."""

import asyncio
import json
import re
import time
from collections.abc import Iterator
from typing import Any

import httpx2
from pydantic_core import to_json

from harness.models import completions, network
from harness.models.connections import Connections
from harness.models.failures import GATEWAY_TIMEOUTS, Failure, status_of
from harness.redaction import redact
from harness.store.http_cassette import Call, HttpCassette, TurnRole

MAX_REPLY_BYTES = 4 * 2**20
MAX_REPLY_DEPTH = 64
_ACCOUNT_FIELDS = {"user", "user_id", "account_id", "organization", "organization_id", "org_id"}
_ACCOUNT_FIELDS |= {"project", "project_id", "safety_identifier", "workspace_id"}
_ACCOUNT_HEADERS = ("openai-organization", "openai-project", "anthropic-organization-id")
_PASSED_HEADERS = ("retry-after", "location")
_MARKUP = re.compile(r"<(style|script)\b.*?(</\1>|$)|<[^<>]*>", re.DOTALL | re.IGNORECASE)


class CassetteTransport(httpx2.AsyncBaseTransport):
    """Carries one round's calls, which come one at a time."""

    def __init__(self, cassette: HttpCassette, secrets: set[str], idle: Connections) -> None:
        self.cassette, self._idle = cassette, idle
        self.secrets = secrets
        self.place: TurnRole = (0, "guesser")
        self.timeout: float | None = None
        self.saved: Call | None = None
        """The call to serve next. If None, the next request goes to the server."""
        self.is_waiting = False
        """The last request went out, and may be billed, but no whole reply is saved."""
        self._clients: dict[tuple[str, str], httpx2.AsyncClient] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if self.saved:
            self.saved.served = True
            return httpx2.Response(200, content=self.saved.response)
        started = time.monotonic()
        try:
            # The SDK's own timeout is per read, so a reply that trickles would outlast it.
            async with asyncio.timeout(self.timeout):
                response, data = await self._send(request)
        except TimeoutError:
            late = f"no whole reply within {self.timeout:g} s"
            raise Failure(late, "reask", "Raise its timeout, or lower jobs") from None
        body = self._cleaned(data, response.headers)
        content = to_json(body, inf_nan_mode="null")
        if response.status_code == 200 and completions.is_billable(body):
            ms = round((time.monotonic() - started) * 1000)
            call = Call(str(request.url), request.content, content, ms, True)
            # This round waits for the disk, and the others need not.
            await asyncio.to_thread(self.cassette.save, self.place, call)
            self.is_waiting = False
        elif error := completions.error_in(body):
            self.is_waiting &= status_of(response.status_code, error) in GATEWAY_TIMEOUTS
        headers = {n: value for n, value in response.headers.items() if n in _PASSED_HEADERS}
        return httpx2.Response(response.status_code, headers=headers, content=content)

    async def _send(self, request: httpx2.Request) -> tuple[httpx2.Response, bytes]:
        self._clients = self._clients or self._idle.take()
        if (server := (request.url.scheme, request.url.host)) not in self._clients:
            self._clients[server] = network.client_for(request.url)
        self.is_waiting = True
        try:
            response = await self._clients[server].send(request, stream=True)
        except network.NOT_SENT:
            self.is_waiting = False
            raise
        # A gateway that gives up does not stop the model behind it.
        self.is_waiting = response.status_code in (200, *GATEWAY_TIMEOUTS)
        data = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                data += chunk
                if len(data) > MAX_REPLY_BYTES:
                    limit = f"{MAX_REPLY_BYTES // 2**20} MB"
                    raise Failure(f"the reply is over the limit of {limit}", "pause")
        finally:
            await response.aclose()
        return response, bytes(data)

    def _cleaned(self, data: bytes, headers: httpx2.Headers) -> Any:
        """The body as JSON without secrets. A page gives its words, and broken JSON gives None."""
        try:
            is_json = data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in b"{["
            text = data[:20_000].decode(errors="replace")
            body = json.loads(data) if is_json else {"detail": _MARKUP.sub(" ", text)}
            self.secrets.update(_identifiers(body, headers))
            return _without(body, self.secrets)
        except (ValueError, RecursionError):
            return None

    def release(self) -> None:
        self._idle.leave(self._clients)
        self._clients = {}


def _identifiers(body: Any, headers: httpx2.Headers) -> Iterator[str]:
    found = [value for name, value in headers.items() if name in _ACCOUNT_HEADERS]
    found += [completions.dig(body, name) for name in _ACCOUNT_FIELDS]
    found += [line.partition(";")[0].partition("=")[2] for line in headers.get_list("set-cookie")]
    # A short value, or a word such as "personal", may also be a word of the game.
    return (text for text in found if isinstance(text, str) and text[7:] and not text.isalpha())


def _without(value: Any, secrets: set[str], depth: int = 0) -> Any:
    if depth > MAX_REPLY_DEPTH:
        raise RecursionError
    if isinstance(value, str):
        # A model cut off in the middle of an emoji leaves half a surrogate pair.
        return redact(value.encode(errors="replace").decode(), secrets)
    if isinstance(value, list):
        return [_without(item, secrets, depth + 1) for item in value]
    if isinstance(value, dict):
        kept = ((name, item) for name, item in value.items() if name not in _ACCOUNT_FIELDS)
        return {_without(name, secrets): _without(item, secrets, depth + 1) for name, item in kept}
    return value
