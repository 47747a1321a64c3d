"""The gateway's HTTP server on loopback, which starts on first use and lasts until exit."""

import asyncio
import logging
import selectors
import socket
from functools import cache
from threading import Lock, Thread

from harness.gateway.requests import MAX_REQUEST_BYTES, reply_to

_BACKLOG = 4096
_starting = Lock()


def address_on(loop: asyncio.AbstractEventLoop) -> str:
    with _starting:
        return _listening(loop)


@cache
def _listening(loop: asyncio.AbstractEventLoop) -> str:
    # The socket queues connections from now on, so nobody has to wait for the server.
    listening = socket.create_server(("127.0.0.1", 0), backlog=_BACKLOG)
    Thread(target=_serve_once_called, args=(listening, loop), daemon=True).start()
    return f"http://127.0.0.1:{listening.getsockname()[1]}/v1"


def _serve_once_called(listening: socket.socket, loop: asyncio.AbstractEventLoop) -> None:
    """Wait for the first connection, since aiohttp is slow to import and much code makes none."""
    with selectors.DefaultSelector() as selector:
        selector.register(listening, selectors.EVENT_READ)
        selector.select()
    from aiohttp import web

    async def handle(request: web.BaseRequest) -> web.Response:
        try:
            content = await request.clone(client_max_size=MAX_REQUEST_BYTES).read()
        except web.HTTPRequestEntityTooLarge:
            content = None
        reply = await reply_to(request.method, request.path, request.headers, content)
        return web.Response(status=reply.status, body=reply.content, headers=reply.headers)

    async def serve() -> None:
        # A client that hangs up or sends nonsense is no fault of the harness's.
        quiet = logging.Logger("harness.gateway", logging.CRITICAL)
        server = web.Server(handle, access_log=None, logger=quiet)
        await loop.create_server(server, sock=listening, backlog=_BACKLOG)

    asyncio.run_coroutine_threadsafe(serve(), loop)
