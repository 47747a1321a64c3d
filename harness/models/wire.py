"""Request bodies, in each provider's dialect."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pydantic import BaseModel

from harness.game.canon import digest
from harness.models.schemas import schema_of
from harness.store.model_setup import ModelSetup
from harness.workspace.model_config import SEARCH_DEFAULTS

Json = dict[str, Any]
Chat = list[dict[str, str]]


@dataclass(frozen=True)
class Request:
    path: str
    body: Json
    about: Sequence[str] = ()
    """The game's own words in it, by which a call of an earlier release is recognised."""
    alternating: "Request | None" = None
    """The same request for a chat template that refuses two user messages in a row."""


def single(
    setup: ModelSetup, chat: Chat, name: str, shape: type[BaseModel], about: Sequence[str] = ()
) -> Request:
    """A request that no later one continues. Writing it to a cache would only cost more."""
    schema = {"name": name, "strict": True, "schema": schema_of(shape)}
    if setup.research == "openai":
        return Request("/responses", _responses(setup, chat, schema) | setup.extra, about)
    return Request("/chat/completions", _chat(setup, chat, schema) | setup.extra, about)


def conversation(
    setup: ModelSetup, chat: Chat, name: str, shape: type[BaseModel], seed: int
) -> Request:
    """One turn of a chat that grows, and so gains from a cache."""
    first = single(setup, chat, name, shape)
    body = _caching(setup, digest(chat[:2])) | ({"seed": seed} if setup.seed else {}) | first.body
    merged = [
        {"role": role, "content": "\n\n".join(message["content"] for message in messages)}
        for role, messages in groupby(chat, lambda message: message["role"])
    ]
    alternating = Request(first.path, body | {"messages": merged}) if merged != chat else None
    return Request(first.path, body, alternating=alternating)


def _caching(setup: ModelSetup, key: str) -> Json:
    if setup.api == "openrouter" and "anthropic/" in setup.model.lower():
        control = {"type": "ephemeral", "ttl": "5m"}
        return {"session_id": key, "prompt_cache_key": key, "cache_control": control}
    if setup.api == "openrouter":
        return {"session_id": key}
    return {"prompt_cache_key": key} if setup.api == "openai" else {}


def _chat(setup: ModelSetup, chat: Chat, schema: Json) -> Json:
    body: Json = {
        "model": setup.model,
        "messages": chat,
        "response_format": {"type": "json_schema", "json_schema": schema},
        "max_completion_tokens" if setup.api == "openai" else "max_tokens": setup.max_tokens,
    }
    if setup.effort and setup.api == "openrouter":
        body["reasoning"] = {"effort": setup.effort}
    elif setup.effort:
        body["reasoning_effort"] = setup.effort
    routing = {"only": [setup.backend], "allow_fallbacks": False} if setup.backend else {}
    if setup.research == "openrouter":
        body |= _web_search(SEARCH_DEFAULTS | setup.search)
    elif setup.api == "openrouter":
        # Otherwise a route that cannot honour the schema drops it without a word. Beside the
        # search tool, it makes OpenRouter refuse routes that would work.
        routing["require_parameters"] = True
    return body | ({"provider": routing} if routing else {})


def _web_search(search: Json) -> Json:
    parameters = {
        "engine": search["search_engine"],
        **({"mode": "fast"} if search["search_engine"] == "parallel" else {}),
        "max_results": search["max_results"],
        "max_uses": search["max_searches"],
    }
    tool = {"type": "openrouter:web_search", "parameters": parameters}
    return {"tools": [tool], "max_tool_calls": search["max_searches"]}


def _responses(setup: ModelSetup, chat: Chat, schema: Json) -> Json:
    body: Json = {
        "model": setup.model,
        "input": chat,
        "text": {"format": {"type": "json_schema", **schema}},
        "tools": [{"type": "web_search"}],
        "max_tool_calls": (SEARCH_DEFAULTS | setup.search)["max_searches"],
        "include": ["web_search_call.action.sources", "web_search_call.results"],
        "max_output_tokens": setup.max_tokens,
        "store": False,
    }
    if setup.effort:
        body["reasoning"] = {"effort": setup.effort}
    return body
