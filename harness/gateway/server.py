"""The OpenAI-compatible server on loopback. It starts on first use, and lasts with the process.

Every request needs the key of a move or a ruling that is being made at that moment.
"""

import asyncio
import logging
import socket
from functools import cache
from threading import Lock
from typing import Any

import orjson
from aiohttp import web

from harness.gateway.access import MAX_CALLS, Refused, open_by_key
from harness.gateway.streaming import as_events

MAX_REQUEST_BYTES = 4 * 2**20
SAMPLE_HEADER = "x-harness-sample"
_PATHS = ("/chat/completions", "/responses", "/embeddings")
_starting = Lock()


def address_on(loop: asyncio.AbstractEventLoop) -> str:
    with _starting:
        return _started(loop)


@cache
def _started(loop: asyncio.AbstractEventLoop) -> str:
    # The socket queues connections from now on, so nobody has to wait for the loop.
    listening = socket.create_server(("127.0.0.1", 0), backlog=4096)

    async def serve() -> None:
        # A client that hangs up or sends nonsense is no fault of the harness's.
        quiet = logging.Logger("harness.gateway", logging.CRITICAL)
        server = web.Server(_handle, access_log=None, logger=quiet)
        await loop.create_server(server, sock=listening, backlog=4096)

    asyncio.run_coroutine_threadsafe(serve(), loop)
    return f"http://127.0.0.1:{listening.getsockname()[1]}/v1"


async def _handle(request: web.BaseRequest) -> web.Response:
    try:
        return await _answer(request)
    except Refused as refusal:
        error = {"message": str(refusal), "type": "invalid_request_error", "code": refusal.code}
        # The harness has done all the retrying that could help.
        headers = {"x-should-retry": "false"}
        return web.json_response({"error": error}, status=refusal.status, headers=headers)


async def _answer(request: web.BaseRequest) -> web.Response:
    key = request.headers.get("authorization", "").rpartition(" ")[2]
    if not (access := open_by_key.get(key)):
        message = "This key is unknown, or its move has ended. Each move has its own api_key."
        raise Refused(401, "invalid_api_key", message)
    if request.method != "POST" or (path := request.path.removeprefix("/v1")) not in _PATHS:
        raise Refused(404, "unknown_url", f"The harness passes on only POST {', '.join(_PATHS)}.")
    body = await _body(request)
    is_streamed = body.pop("stream", False)
    body.pop("stream_options", None)
    sample = request.headers.get(SAMPLE_HEADER, "")
    is_counted = sample.isascii() and sample.isdigit() and len(sample) <= len(str(MAX_CALLS))
    reply = await access.relay(path, body, int(sample) if is_counted else 0)
    if is_streamed:
        return web.Response(body=as_events(orjson.loads(reply)), content_type="text/event-stream")
    return web.Response(body=reply, content_type="application/json")


async def _body(request: web.BaseRequest) -> dict[str, Any]:
    try:
        body = orjson.loads(await request.clone(client_max_size=MAX_REQUEST_BYTES).read())
        orjson.dumps(body)
    except web.HTTPRequestEntityTooLarge:
        message = f"The request is over the limit of {MAX_REQUEST_BYTES // 2**20} MB."
        raise Refused(413, "request_too_large", message) from None
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        body = None
    if not isinstance(body, dict):
        raise Refused(400, "invalid_json", "The request must be a JSON object.")
    return body
