"""Reading a provider's reply, from chat completions or from Responses, into one shape."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from harness.game.records import Usage
from harness.workspace.model_config import Prices

CACHE_WRITE_FACTOR = 1.25
FLEX_FACTOR = 0.5
THOUGHTS_BEGIN = r"<(?:think|thinking|thought)>|\[THINK\]|<\|channel\|>analysis"
THOUGHTS_END = r"</(?:think|thinking|thought)>|\[/THINK\]|<\|channel\|>final"
_FINISHES = {
    **dict.fromkeys(("completed", "eos", "eos_token", "end_turn", "stop_sequence"), "stop"),
    **dict.fromkeys(("max_output_tokens", "max_tokens", "model_length"), "length"),
    **dict.fromkeys(("safety", "recitation", "refusal", "sensitive"), "content_filter"),
    **dict.fromkeys(("prohibited_content", "blocklist", "spii"), "content_filter"),
}
_BROKEN_OFF = re.compile("error|fail|abort|cancel|time_?out|insufficient|overload")


@dataclass(frozen=True)
class Completion:
    text: str
    finish: str
    """`finish` is `stop`, `length`, `content_filter`, another word of the server's, or `none`."""
    refusal: str | None
    retrieved: list[tuple[str, str]]
    """`retrieved` holds each address that a search returned, with any text that came with it."""
    reasoning: str
    searched: bool
    usage: Usage | None


def dig(value: Any, *path: str | int) -> Any:
    """Return a nested value, or None. Providers leave out, null or retype almost any field."""
    for step in path:
        try:
            value = value[step]
        except (KeyError, IndexError, TypeError):
            return None
    return value


def items(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def _text(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def _number(value: Any, *path: str | int) -> float | None:
    found = dig(value, *path)
    return found if type(found) in (int, float) and 0 <= found < 1e12 else None


def is_billable(body: Any) -> bool:
    """Return whether a model is known to have run. A bare error or a blank is not worth saving."""
    usage = dig(body, "usage")
    if isinstance(usage, dict) and any(_number(usage, field) for field in usage):
        return True
    return not error_in(body) and not is_blank(read(body), body)


def is_blank(said: Completion | None, body: Any) -> bool:
    """Return whether nothing was said, and nothing shows that a model chose to say nothing."""
    if not said:
        return True
    if said.text.strip() or said.reasoning or said.refusal:
        return False
    if said.finish == "stop":
        return not _tokens(body, "output", "completion")
    return said.finish not in ("length", "content_filter", "tool_calls")


def error_in(body: Any) -> Any:
    ending = _text(body, "choices", 0, "finish_reason") or _text(body, "status")
    failed = _BROKEN_OFF.search(ending.lower())
    midway = {"message": f"the provider broke off with {ending}"} if failed else None
    return dig(body, "error") or dig(body, "choices", 0, "error") or midway


def read(body: Any) -> Completion | None:
    message = dig(body, "choices", 0, "message")
    finish = finish_reason(_text(body, "choices", 0, "finish_reason"))
    # Google sends no message where its filter, or the token cap, left nothing of it.
    if not isinstance(message, dict) and finish not in ("content_filter", "length"):
        return _read_response(body) if isinstance(dig(body, "output"), list) else None
    cited = [dig(note, "url_citation") for note in items(message, "annotations")]
    parts = (part for part in items(message, "content") if dig(part, "type") in ("text", None))
    return Completion(
        text=_text(message, "content") or "".join(_text(part, "text") for part in parts),
        finish=finish,
        refusal=_text(message, "refusal") or None,
        retrieved=[(_text(source, "url"), _text(source, "content")) for source in cited],
        reasoning=_text(message, "reasoning_content") or _text(message, "reasoning"),
        searched=bool(_search_count(body) or any(cited)),
        usage=usage_of(body),
    )


def _read_response(body: Any) -> Completion:
    output = items(body, "output")
    # Only the last message is the answer. Earlier ones are remarks between searches.
    parts = items([item for item in output if dig(item, "type") == "message"], -1, "content")
    sources = [note for part in parts for note in items(part, "annotations")]
    for call in _searches(body):
        sources += [
            dig(call, "action"),
            *items(call, "action", "sources"),
            *items(call, "results"),
        ]
    return Completion(
        text="".join(_text(part, "text") for part in parts),
        finish=finish_reason(_text(body, "incomplete_details", "reason") or _text(body, "status")),
        refusal="".join(_text(part, "refusal") for part in parts) or None,
        retrieved=[(_text(s, "url"), _text(s, "snippet") or _text(s, "text")) for s in sources],
        reasoning="",
        searched=any(dig(call, "status") != "failed" for call in _searches(body)),
        usage=usage_of(body),
    )


def finish_reason(reason: str) -> str:
    word = reason.lower().partition(":")[0]
    return _FINISHES.get(word, word or "none")


def _searches(body: Any) -> list[Any]:
    return [item for item in items(body, "output") if dig(item, "type") == "web_search_call"]


def _tokens(body: Any, *names: str) -> float | None:
    counts = (_number(body, "usage", f"{name}_tokens") for name in names)
    return max((count for count in counts if count is not None), default=None)


def _input_detail(body: Any, name: str, *elsewhere: str) -> float | None:
    for sent in ("input", "prompt"):
        if (
            count := _number(body, "usage", f"{sent}_tokens_details", f"{name}_tokens")
        ) is not None:
            return count
    return _tokens(body, *elsewhere)


def _cached(body: Any) -> float | None:
    return _input_detail(body, "cached", "cached", "prompt_cache_hit", "cache_read_input")


def _output_tokens(body: Any) -> float | None:
    """Some servers leave reasoning out of the output, and count it apart or in the total alone."""
    if (made := _tokens(body, "output", "completion")) is None:
        return 0 if dig(body, "data", 0, "embedding") else None
    reasoned = _number(body, "usage", "completion_tokens_details", "reasoning_tokens") or 0
    if reasoned > made:
        made += reasoned
    return max(made, (_tokens(body, "total") or 0) - (_tokens(body, "input", "prompt") or 0))


def usage_of(body: Any) -> Usage | None:
    sent, cached = _tokens(body, "input", "prompt"), _cached(body)
    usage = Usage(
        backend=_text(body, "provider")[:100] or None,
        input_tokens=int(sent) if sent else None,
        cached_tokens=int(min(cached, sent)) if sent and cached is not None else None,
        output_tokens=None if (made := _output_tokens(body)) is None else int(made),
    )
    return usage if usage != Usage() else None


def total_usage(bodies: Iterable[Any]) -> Usage | None:
    """Add up the tokens of several replies. A count is unknown if any reply leaves it out."""
    usages = [usage_of(body) or Usage() for body in bodies]
    sums: dict[str, Any] = {}
    for name in ("input_tokens", "cached_tokens", "output_tokens"):
        if usages and None not in (counts := [getattr(usage, name) for usage in usages]):
            sums[name] = sum(counts)
    return Usage(**sums) if sums else None


def cost(body: Any, prices: Prices | None) -> float | None:
    """Return the cost that the provider reports, else one worked out from `prices`, else None."""
    usage = dig(body, "usage")
    if (billed := _billed(usage)) is not None:
        # With the user's own upstream key, OpenRouter's figure is only its fee.
        own_key = dig(usage, "is_byok")
        upstream = _number(usage, "cost_details", "upstream_inference_cost") if own_key else 0
        return None if upstream is None else billed + upstream
    sent, made = _tokens(body, "input", "prompt"), _output_tokens(body)
    searches = _search_count(body)
    if prices and not (prices.input or prices.output or searches):
        return 0
    if not prices or not sent or made is None or (searches and prices.search is None):
        return None
    cached = _cached(body) or 0
    written = _input_detail(body, "cache_write", "cache_creation_input") or 0
    dearer = prices.input * CACHE_WRITE_FACTOR
    per_million = (
        max(0, sent - cached - written) * prices.input
        + cached * (prices.input if prices.cached_input is None else prices.cached_input)
        + written * (dearer if prices.cache_write is None else prices.cache_write)
        + made * prices.output
    )
    # The reply names the tier that served it, which may not be the one that was asked for.
    if dig(body, "service_tier") == "flex":
        per_million *= FLEX_FACTOR
    return per_million / 1e6 + searches * (prices.search or 0)


def _billed(usage: Any) -> float | None:
    if (ticks := _number(usage, "cost_in_usd_ticks")) is not None:
        return ticks / 1e10
    if re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", spelled := _text(usage, "cost")):
        return float(spelled)
    flat = _number(usage, "cost")
    return _number(usage, "cost", "total_cost") if flat is None else flat


def _search_count(body: Any) -> float:
    for field in ("server_tool_use_details", "server_tool_use"):
        if count := _number(body, "usage", field, "web_search_requests"):
            return count
    return sum(dig(call, "action", "type") in ("search", None) for call in _searches(body))
