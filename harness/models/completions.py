"""What a provider sent back, from chat completions or from Responses, in one shape."""

from dataclasses import dataclass
from typing import Any

from harness.workspace.model_config import Prices


@dataclass(frozen=True)
class Completion:
    text: str
    finish: str
    refusal: str | None
    retrieved: list[tuple[str, str]]
    """Each address that a search returned, with any text that came with it."""


def dig(value: Any, *path: str | int) -> Any:
    """A nested value, or None. Providers leave out, null or retype almost any field."""
    for step in path:
        try:
            value = value[step]
        except (KeyError, IndexError, TypeError):
            return None
    return value


def _items(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def _text(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def _number(value: Any, *path: str | int) -> float | None:
    found = dig(value, *path)
    return found if type(found) in (int, float) and 0 <= found < 1e12 else None


def is_billable(body: Any) -> bool:
    """Whether a model ran. A bare error, or a blank, costs nothing and is not worth keeping."""
    usage = dig(body, "usage")
    if error_in(body):
        return isinstance(usage, dict) and any(_number(usage, field) for field in usage)
    return bool(usage or read(body))


def error_in(body: Any) -> Any:
    failed = dig(body, "choices", 0, "finish_reason") == "error" or dig(body, "status") == "failed"
    stand_in = {"message": "the provider failed midway"} if failed else None
    return dig(body, "error") or dig(body, "choices", 0, "error") or stand_in


def read(body: Any) -> Completion | None:
    if isinstance(message := dig(body, "choices", 0, "message"), dict):
        cited = (dig(note, "url_citation") for note in _items(message, "annotations"))
        parts = (_text(part, "text") for part in _items(message, "content"))
        return Completion(
            text=_text(message, "content") or "".join(parts),
            finish=_text(body, "choices", 0, "finish_reason") or "none",
            refusal=_text(message, "refusal") or None,
            retrieved=[(_text(source, "url"), _text(source, "content")) for source in cited],
        )
    return _read_response(body) if isinstance(dig(body, "output"), list) else None


def _read_response(body: Any) -> Completion:
    output = _items(body, "output")
    # Only the last message is the answer. Earlier ones are remarks between searches.
    parts = _items([item for item in output if dig(item, "type") == "message"], -1, "content")
    sources = [note for part in parts for note in _items(part, "annotations")]
    for call in _searches(body):
        sources += [
            dig(call, "action"),
            *_items(call, "action", "sources"),
            *_items(call, "results"),
        ]
    reason = _text(body, "incomplete_details", "reason") or _text(body, "status")
    return Completion(
        text="".join(_text(part, "text") for part in parts),
        finish={"completed": "stop", "max_output_tokens": "length"}.get(reason, reason or "none"),
        refusal="".join(_text(part, "refusal") for part in parts) or None,
        retrieved=[(_text(s, "url"), _text(s, "snippet") or _text(s, "text")) for s in sources],
    )


def _searches(body: Any) -> list[Any]:
    return [item for item in _items(body, "output") if dig(item, "type") == "web_search_call"]


def cost(body: Any, prices: Prices | None) -> float | None:
    """The provider's own figure, else one from the configured prices, else unknown."""
    usage = dig(body, "usage")
    if (billed := _number(usage, "cost")) is not None:
        # With the user's own upstream key, OpenRouter's figure is only its fee.
        own_key = dig(usage, "is_byok")
        upstream = _number(usage, "cost_details", "upstream_inference_cost") if own_key else 0
        return None if upstream is None else billed + upstream
    sent, made = ("input", "output") if dig(usage, "input_tokens") else ("prompt", "completion")
    tokens_in, tokens_out = _number(usage, f"{sent}_tokens"), _number(usage, f"{made}_tokens")
    if not prices or tokens_in is None or tokens_out is None:
        return None
    searches = _search_count(body)
    if searches and prices.search is None:
        return None
    cached = _number(usage, f"{sent}_tokens_details", "cached_tokens") or 0
    cached_price = prices.input if prices.cached_input is None else prices.cached_input
    tokens = (
        (tokens_in - cached) * prices.input + cached * cached_price + tokens_out * prices.output
    )
    return tokens / 1e6 + searches * (prices.search or 0)


def _search_count(body: Any) -> float:
    for field in ("server_tool_use_details", "server_tool_use"):
        if count := _number(body, "usage", field, "web_search_requests"):
            return count
    return sum(dig(call, "action", "type") in ("search", None) for call in _searches(body))
