"""Answering a request from a user's code as OpenAI's API would, over a socket or in process.

Every request needs the key of a move or a ruling that is being made at that moment.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from harness.gateway.access import MAX_CALLS, Refused, open_by_key
from harness.gateway.streaming import as_events

MAX_REQUEST_BYTES = 4 * 2**20
SAMPLE_HEADER = "x-harness-sample"
_PATHS = ("/chat/completions", "/responses", "/embeddings")


@dataclass(frozen=True)
class HttpReply:
    status: int
    content: bytes
    content_type: str = "application/json"

    @property
    def headers(self) -> dict[str, str]:
        # The harness has done all the retrying that could help.
        return {"content-type": self.content_type, "x-should-retry": "false"}


async def reply_to(
    method: str, path: str, headers: Mapping[str, str], content: bytes | None
) -> HttpReply:
    """Answer a request. Its `content` is None if it was too large to read."""
    try:
        return await _relayed(method, path.removeprefix("/v1"), headers, content)
    except Refused as refusal:
        error = {"message": str(refusal), "type": "invalid_request_error", "code": refusal.code}
        return HttpReply(refusal.status, orjson.dumps({"error": error}))


async def _relayed(
    method: str, path: str, headers: Mapping[str, str], content: bytes | None
) -> HttpReply:
    key = headers.get("authorization", "").rpartition(" ")[2]
    if not (access := open_by_key.get(key)):
        message = "This key is unknown, or its move has ended. Each move has its own api_key."
        raise Refused(401, "invalid_api_key", message)
    if method != "POST" or path not in _PATHS:
        raise Refused(404, "unknown_url", f"The harness passes on only POST {', '.join(_PATHS)}.")
    body = _body(content)
    is_streamed = body.pop("stream", False)
    body.pop("stream_options", None)
    sample = headers.get(SAMPLE_HEADER, "")
    is_counted = sample.isascii() and sample.isdigit() and len(sample) <= len(str(MAX_CALLS))
    reply = await access.relay(path, body, int(sample) if is_counted else 0)
    if is_streamed:
        return HttpReply(200, as_events(orjson.loads(reply)), "text/event-stream")
    return HttpReply(200, reply)


def _body(content: bytes | None) -> dict[str, Any]:
    if content is None or len(content) > MAX_REQUEST_BYTES:
        message = f"The request is over the limit of {MAX_REQUEST_BYTES // 2**20} MB."
        raise Refused(413, "request_too_large", message)
    try:
        body = orjson.loads(content)
        # The parser takes deeper nesting than can be written back.
        orjson.dumps(body)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        body = None
    if not isinstance(body, dict):
        raise Refused(400, "invalid_json", "The request must be a JSON object.")
    return body
