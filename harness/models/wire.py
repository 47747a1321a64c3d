"""Request bodies, in each provider's dialect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

from pydantic import BaseModel

from harness.game.canon import digest
from harness.models.completions import dig, items
from harness.models.schemas import schema_of
from harness.store.http_cassette import TOKEN_CAPS
from harness.store.model_setup import ModelSetup
from harness.workspace.model_config import SEARCH_DEFAULTS

Json = dict[str, Any]
Chat = list[dict[str, str]]
_PLUGINS = ("web", "response-healing", "context-compression")
"""These OpenRouter plugins would search for a role, repair its reply or drop part of its chat."""


@dataclass(frozen=True)
class Request:
    path: str
    body: Json
    about: Sequence[str] = ()
    """`about` holds the game's words in the request, which identify an earlier release's call."""
    alternating: "Request | None" = None
    """`alternating` is this request for a chat template that refuses two user messages in a row."""
    sample: int | None = None
    """`sample` counts the equal requests that the move made before. The built-in panel has None."""
    verbatim: bool = False
    """A user's code wrote the request, so only a saved call with the very same key answers it."""
    secrets: frozenset[str] = frozenset()
    """`secrets` are keys that a user's request may hold. They are sent, but never saved."""


def single(
    setup: ModelSetup, chat: Chat, name: str, shape: type[BaseModel], about: Sequence[str] = ()
) -> Request:
    """Build a request for a JSON object, which no later request continues."""
    return _request(setup, chat, _schema(name, shape), _no_caching(setup), about)


def plain(setup: ModelSetup, chat: Chat) -> Request:
    """Build a request for free text, which no later request continues."""
    return _request(setup, chat, None, _no_caching(setup))


def conversation(
    setup: ModelSetup, chat: Chat, name: str, shape: type[BaseModel], seed: int
) -> Request:
    """Build the request for one turn of a chat that grows, and so gains from a cache."""
    more = _caching(setup, digest(chat[:2])) | ({"seed": seed} if setup.seed else {})
    first = replace(_request(setup, chat, _schema(name, shape), more), sample=0)
    if all(earlier["role"] != following["role"] for earlier, following in pairwise(chat)):
        return first
    merged = [
        {"role": role, "content": "\n\n".join(message["content"] for message in messages)}
        for role, messages in groupby(chat, lambda message: message["role"])
    ]
    return replace(first, alternating=replace(first, body=first.body | {"messages": merged}))


def relayed(setup: ModelSetup, path: str, own: Json, sample: int, seed: int) -> Request:
    """Build the request that a user's code wrote, with its model's settings as defaults."""
    if path == "/embeddings":
        defaults = {name: value for name, value in setup.extra.items() if name != "temperature"}
    elif path == "/responses":
        effort = {"reasoning": {"effort": setup.effort}} if setup.effort else {}
        defaults = _merged({"max_output_tokens": setup.max_tokens, **effort}, setup.extra)
    else:
        # Two samples with one seed would be one sample.
        seeded = {"seed": seed + sample} if setup.seed else {}
        defaults = _merged(_chat(setup, [], None) | seeded, setup.extra)
        del defaults["messages"]
    if not TOKEN_CAPS.isdisjoint(own):
        defaults = {name: value for name, value in defaults.items() if name not in TOKEN_CAPS}
    if "reasoning_effort" in own:
        defaults.pop("reasoning", None)
    if setup.api == "openrouter" and path != "/embeddings":
        defaults["plugins"] = _plugins(setup)
    if setup.backend:
        defaults = _merged({"provider": _pinned(setup)}, defaults)
    body = _merged(defaults, own) | {"model": setup.model}
    return Request(path, body, sample=sample, verbatim=True)


def _pinned(setup: ModelSetup) -> Json:
    return {"only": [setup.backend], "allow_fallbacks": False} if setup.backend else {}


def _schema(name: str, shape: type[BaseModel]) -> Json:
    return {"name": name, "strict": True, "schema": schema_of(shape)}


def _request(
    setup: ModelSetup, chat: Chat, schema: Json | None, more: Json, about: Sequence[str] = ()
) -> Request:
    if schema and setup.research == "openai":
        path, body = "/responses", _responses(setup, chat, schema)
    else:
        path, body = "/chat/completions", _chat(setup, chat, schema)
    body = _merged(more | body, setup.extra)
    if setup.api == "openrouter":
        body["plugins"] = _plugins(setup)
    return Request(path, body, about or [message["content"] for message in chat])


def _merged(ours: Any, theirs: Any) -> Any:
    """Merge two tables, unless their `type` fields differ. Otherwise `theirs` replaces `ours`."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        kept = {} if "type" in ours and theirs.get("type") not in (None, ours["type"]) else ours
        return kept | {name: _merged(kept.get(name), value) for name, value in theirs.items()}
    return theirs


def _plugins(setup: ModelSetup) -> list[Any]:
    """Keep the user's plugins and turn the others off, since an account's defaults would apply."""
    own = items(setup.extra, "plugins")
    named = [dig(plugin, "id") for plugin in own]
    if ":online" in setup.model:
        named.append("web")
    return own + [{"id": name, "enabled": False} for name in _PLUGINS if name not in named]


def _no_caching(setup: ModelSetup) -> Json:
    """Turn caching off where it is billed: GPT from 5.6 on. Earlier ones refuse the field."""
    is_billed = setup.api != "compatible" and setup.is_at_least("gpt", (5, 6))
    return {"prompt_cache_options": {"mode": "explicit"}} if is_billed else {}


def _caching(setup: ModelSetup, key: str) -> Json:
    if setup.is_routed_claude:
        control = {"type": "ephemeral", "ttl": "5m"}
        return {"session_id": key, "prompt_cache_key": key, "cache_control": control}
    if setup.api == "openrouter":
        return {"session_id": key}
    return {"prompt_cache_key": key} if setup.api == "openai" else {}


def _chat(setup: ModelSetup, chat: Chat, schema: Json | None) -> Json:
    body: Json = {
        "model": setup.model,
        "messages": chat,
        **({"response_format": {"type": "json_schema", "json_schema": schema}} if schema else {}),
        "max_completion_tokens" if setup.api == "openai" else "max_tokens": setup.max_tokens,
    }
    if setup.effort and setup.api != "openrouter":
        body["reasoning_effort"] = setup.effort
    elif setup.effort and not setup.thinking_budget:
        body["reasoning"] = {"effort": setup.effort}
    routing = _pinned(setup)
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
