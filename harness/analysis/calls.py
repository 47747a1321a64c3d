"""Reads the model calls behind a round's moves into text that a person can follow."""

import json
from dataclasses import dataclass
from typing import Any

import orjson

from harness.models.completions import dig, items, usage_of
from harness.store.folder import CassetteFolder
from harness.store.http_cassette import Call, HttpCassette
from harness.store.recording import Round


@dataclass(frozen=True)
class GuesserCall:
    turn: int
    model: str
    request: str | None
    """What a function or a program sent.

    This is None for a model, which is sent the round's chat.
    """
    reply: str
    reasoning: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    ms: int
    taken_from: str | None
    """The round that paid for the call, if another round did."""


def guesser_calls(store: CassetteFolder, played: Round) -> list[GuesserCall]:
    """Return every attempt at a call for the round's moves, including a move not yet made."""
    if played.header.origin or not (played.header.guesser.model or played.call_keys()):
        return []
    made = {reply.turn: reply.calls for reply in played.replies}
    found: list[GuesserCall] = []
    for (turn, role), calls in sorted(HttpCassette(store.http_path(played.name)).calls.items()):
        # An edit in the middle of a move, or a guess that was judged again, leaves unused calls.
        used = (call for call in calls if not made.get(turn) or call.key in made[turn])
        if role == "guesser" and turn <= len(played.replies) + (not played.end):
            found += (_readable(turn, call) for call in used)
    return found


def _readable(turn: int, call: Call) -> GuesserCall:
    asked, usage = orjson.loads(call.request), usage_of(call.answered)
    return GuesserCall(
        turn=turn,
        model=call.table or str(asked.get("model")),
        request=_request(asked) if call.table else None,
        reply="\n".join(_said(call.answered)),
        reasoning="\n".join(_reasoning(call.answered)) or None,
        input_tokens=usage.input_tokens if usage else None,
        output_tokens=usage.output_tokens if usage else None,
        cost=call.cost,
        ms=call.ms,
        taken_from=call.taken_from,
    )


def _request(body: dict[str, Any]) -> str:
    chat = body.get("messages") or body.get("input")
    lines = [f"instructions: {body['instructions']}"] if body.get("instructions") else []
    for message in chat if isinstance(chat, list) else [chat]:
        role, content = dig(message, "role"), dig(message, "content")
        lines.append(f"{role}: {_text(content)}" if role and content else _text(message))
    return "\n".join(lines)


def _said(body: Any) -> list[str]:
    if embeddings := items(body, "data"):
        return [f"({len(embeddings):,} embeddings)"]
    said = []
    for message in (dig(choice, "message") for choice in items(body, "choices")):
        said += [dig(message, "content"), dig(message, "refusal")]
        said += (dig(tool, "function") for tool in items(message, "tool_calls"))
    for item in items(body, "output"):
        if dig(item, "type") == "message":
            said += (dig(part, "text") or dig(part, "refusal") for part in items(item, "content"))
        elif dig(item, "type") == "function_call":
            said.append({name: dig(item, name) for name in ("name", "arguments")})
    return [_text(part) for part in said if part]


def _reasoning(body: Any) -> list[str]:
    messages = (dig(choice, "message") for choice in items(body, "choices"))
    found = [dig(message, "reasoning_content") or dig(message, "reasoning") for message in messages]
    for item in items(body, "output"):
        if dig(item, "type") == "reasoning":
            parts = items(item, "content") or items(item, "summary")
            found += (dig(part, "text") for part in parts)
    return [_text(part) for part in found if part]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
