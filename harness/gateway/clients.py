"""Clients of the `openai` SDK for one move. They share their connections, and never retry.

Equal requests are samples, which a replay must hand back in the same order. Sockets keep no
order, so each client numbers its equal requests as they are made.
"""

import asyncio
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any

import httpx2
import openai
from pydantic_core import to_json

from harness.gateway.requests import SAMPLE_HEADER, reply_to
from harness.loops import is_on_our_loop

_LOOPBACK: dict[str, Any] = {"trust_env": False, "verify": False, "timeout": None}
_UNLIMITED = httpx2.Limits(max_connections=None, max_keepalive_connections=None)


class _Numbering:
    """This mixin tells the gateway, in a header, how many equal requests came before each."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # The SDK would look this up in a thread of its own, once for each move.
        self._platform: Any = "Unknown"
        self._equals: dict[bytes, Iterator[int]] = defaultdict(count)

    def post(self, path: str, **request: Any) -> Any:
        options = request.get("options") or {}
        said = to_json([path, request.get("body"), options.get("extra_json")], fallback=repr)
        headers = {**options.get("headers", {}), SAMPLE_HEADER: str(next(self._equals[said]))}
        numbered = request | {"options": options | {"headers": headers}}
        return super().post(path, **numbered)  # type: ignore[misc]


class _Client(_Numbering, openai.OpenAI):
    def close(self) -> None:
        """Leave the connections open, because other moves use them."""


class _AsyncClient(_Numbering, openai.AsyncOpenAI):
    async def close(self) -> None:
        """Leave the connections open, because other moves use them."""


class _InProcess(httpx2.AsyncBaseTransport):
    """This transport hands a request straight to the playing loop, at half a socket's cost."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        replying = reply_to(
            request.method, request.url.path, request.headers, await request.aread()
        )
        sent = asyncio.run_coroutine_threadsafe(replying, self._loop)
        try:
            # httpx leaves a request's timeout to its transport.
            async with asyncio.timeout(request.extensions.get("timeout", {}).get("read")):
                reply = await asyncio.wrap_future(sent)
        except TimeoutError:
            raise httpx2.ReadTimeout("no reply in time", request=request) from None
        return httpx2.Response(reply.status, headers=reply.headers, content=reply.content)


def sync_client(base_url: str, key: str) -> openai.OpenAI:
    connections = _connections(os.getpid())
    return _Client(
        base_url=base_url, api_key=key, max_retries=0, timeout=None, http_client=connections
    )


def async_client(base_url: str, key: str, loop: asyncio.AbstractEventLoop) -> openai.AsyncOpenAI:
    if is_on_our_loop():
        connections = _in_process(loop)
    else:
        # A connection belongs to its event loop, and the user's own may not outlast one call.
        once = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        connections = httpx2.AsyncClient(limits=once, **_LOOPBACK)
    return _AsyncClient(
        base_url=base_url, api_key=key, max_retries=0, timeout=None, http_client=connections
    )


@cache
def _connections(process: int) -> httpx2.Client:
    return httpx2.Client(limits=_UNLIMITED, **_LOOPBACK)


@cache
def _in_process(loop: asyncio.AbstractEventLoop) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(transport=_InProcess(loop), **_LOOPBACK)
