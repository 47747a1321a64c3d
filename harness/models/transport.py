"""One request over the network, and its reply with every secret taken out."""

import asyncio
import json
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import httpx2

import harness
from harness.models import completions, network
from harness.models.connections import Connections
from harness.models.failures import GATEWAY_TIMEOUTS, Failure, status_of
from harness.redaction import redact

CONNECT_SECONDS = 30
MAX_REPLY_BYTES = 4 * 2**20
MAX_REPLY_DEPTH = 64
_ACCOUNT_FIELDS = {"user", "user_id", "account_id", "organization", "organization_id", "org_id"}
_ACCOUNT_FIELDS |= {"project", "project_id", "safety_identifier", "workspace_id"}
_ACCOUNT_HEADERS = ("openai-organization", "openai-project", "anthropic-organization-id")
_PASSED_HEADERS = ("retry-after", "location")
_MARKUP = re.compile(r"<(style|script)\b.*?(</\1>|$)|<[^<>]*>", re.DOTALL | re.IGNORECASE)
_HEADERS = {
    "accept": "application/json",
    "accept-encoding": "gzip",
    "content-type": "application/json",
    "user-agent": f"deep20-harness/{harness.__version__}",
}
_TIMEOUTS = {"timeout": httpx2.Timeout(None, connect=CONNECT_SECONDS).as_dict()}


@dataclass(frozen=True)
class Received:
    status: int
    headers: Mapping[str, str]
    body: Any
    ms: int


class Exchange:
    """An exchange is one attempt at a call. It adds to `secrets` any that the reply gives away."""

    def __init__(self, connections: Connections, secrets: set[str]) -> None:
        self._connections, self._secrets = connections, secrets
        self.may_be_billed = False
        """This is set once the request is out, until a reply shows that it was refused for free."""

    async def post(
        self, url: str, content: bytes, headers: Mapping[str, str], timeout: float
    ) -> Received:
        """Return the whole reply, whatever its status. Raise `Failure` if none comes."""
        request = httpx2.Request(
            "POST", url, content=content, headers={**_HEADERS, **headers}, extensions=_TIMEOUTS
        )
        started = time.monotonic()
        try:
            # A timeout for each read would let a reply that trickles outlast it.
            async with asyncio.timeout(timeout):
                response, data = await self._send(request)
        except TimeoutError:
            late = f"no whole reply within {timeout:g} s"
            raise Failure(late, "reask", "Raise its timeout, or lower jobs") from None
        except (httpx2.HTTPError, OSError) as error:
            self.may_be_billed &= not isinstance(error, network.NOT_SENT)
            raise network.failure_of(request.url, error) from None
        body = self._clean_body(data, response.headers)
        if reported := completions.error_in(body):
            self.may_be_billed &= status_of(response.status_code, reported) in GATEWAY_TIMEOUTS
        passed = {name: response.headers.get(name, "") for name in _PASSED_HEADERS}
        ms = round((time.monotonic() - started) * 1000)
        return Received(response.status_code, passed, body, ms)

    async def _send(self, request: httpx2.Request) -> tuple[httpx2.Response, bytes]:
        clients = self._connections.take()
        try:
            if (server := (request.url.scheme, request.url.host)) not in clients:
                clients[server] = network.client_for(request.url)
            self.may_be_billed = True
            response = await clients[server].send(request, stream=True)
            # A gateway that gives up does not stop the model behind it.
            self.may_be_billed = response.status_code in (200, *GATEWAY_TIMEOUTS)
            return response, await _read(response)
        finally:
            self._connections.leave(clients)

    def _clean_body(self, data: bytes, headers: httpx2.Headers) -> Any:
        """Return the body as JSON without secrets. HTML gives its words, and broken JSON None."""
        try:
            is_json = data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in b"{["
            text = data[:20_000].decode(errors="replace")
            body = json.loads(data) if is_json else {"detail": _MARKUP.sub(" ", text)}
            self._secrets.update(_identifiers(body, headers))
            return _without(body, self._secrets)
        except (ValueError, RecursionError):
            return None


async def _read(response: httpx2.Response) -> bytes:
    data = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            data += chunk
            if len(data) > MAX_REPLY_BYTES:
                limit = f"{MAX_REPLY_BYTES // 2**20} MB"
                raise Failure(f"the reply is over the limit of {limit}", "pause")
    finally:
        await response.aclose()
    return bytes(data)


def _identifiers(body: Any, headers: httpx2.Headers) -> Iterator[str]:
    found = [value for name, value in headers.items() if name in _ACCOUNT_HEADERS]
    found += [completions.dig(body, name) for name in _ACCOUNT_FIELDS]
    found += [line.partition(";")[0].partition("=")[2] for line in headers.get_list("set-cookie")]
    # A short value, or a word such as "personal", may also be a word of the game.
    return (
        text for text in found if isinstance(text, str) and len(text) >= 8 and not text.isalpha()
    )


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
