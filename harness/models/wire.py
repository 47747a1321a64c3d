"""Request bodies, in each provider's dialect."""

from dataclasses import dataclass
from typing import Any

from harness.store.model_setup import ModelSetup

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    path: str
    body: Json


def build(
    setup: ModelSetup, messages: list[dict[str, str]], schema: Json, seed: int | None = None
) -> Request:
    """A request for a reply that follows `schema` strictly."""
    if setup.research == "openai":
        return Request("/responses", _responses(setup, messages, schema) | setup.extra)
    return Request("/chat/completions", _chat(setup, messages, schema, seed) | setup.extra)


def _chat(
    setup: ModelSetup, messages: list[dict[str, str]], schema: Json, seed: int | None
) -> Json:
    body: Json = {
        "model": setup.model,
        "messages": messages,
        "response_format": {"type": "json_schema", "json_schema": schema},
        "max_completion_tokens" if setup.api == "openai" else "max_tokens": setup.max_tokens,
    }
    if setup.effort and setup.api == "openrouter":
        body["reasoning"] = {"effort": setup.effort}
    elif setup.effort:
        body["reasoning_effort"] = setup.effort
    if setup.api == "openrouter":
        # Otherwise a route that cannot honour the schema drops it without a word.
        body["provider"] = {"require_parameters": True}
    if setup.research == "openrouter":
        limits = {"max_results": 5, "max_uses": 5}
        body["tools"] = [{"type": "openrouter:web_search", "parameters": limits}]
    if setup.seed and seed is not None:
        body["seed"] = seed
    return body


def _responses(setup: ModelSetup, messages: list[dict[str, str]], schema: Json) -> Json:
    body: Json = {
        "model": setup.model,
        "input": messages,
        "text": {"format": {"type": "json_schema", **schema}},
        "tools": [{"type": "web_search"}],
        "include": ["web_search_call.action.sources", "web_search_call.results"],
        "max_output_tokens": setup.max_tokens,
        "store": False,
    }
    if setup.effort:
        body["reasoning"] = {"effort": setup.effort}
    return body
