"""Why a call failed, and what that means: try again, pause the round, or stop the run."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from harness.game.records import Role
from harness.models.completions import dig

Remedy = Literal["wait", "reask", "connect", "raise_cap", "pause", "skip", "stop"]
"""
wait       an outage, which is ridden out
reask      a reply that cannot be used, and may have been paid for, so it gets few more tries
connect    no connection: an outage if that server has answered before, else a wrong set-up
raise_cap  a cut-off reply, which only a higher token cap can mend
pause      this round cannot go on, and others may meet the same
skip       this round cannot go on, because of what it holds
stop       every round would meet it
"""
GATEWAY_TIMEOUTS = (408, 504, 524)
_PASSING = (200, 408, 409, 425, 429)
_CODES = ("code", "type", "status", "error_type")
_NOISE: tuple[str, ...] = ("id", "request_id", "object", "param", "@type", "domain", "headers")
_NOISE += ("flagged_input", "patterns", "requested_models", "affected_providers", "docs_url")
_NO_CREDIT = "insufficient_quota|credit_balance_exhausted|payment_required"
_SPENDING_LIMIT = r"spend(ing)?.(limit|cap)|billing.hard.limit|budget.(limit|.{,20}exceeded)"
_BAD_KEY = r"(invalid|incorrect|missing).{,3}api.?key|api.?key.{,4}(invalid|not valid|expired)"
_TOO_LONG = r"max_(\w+_)?tokens|(completion|output) tokens|context.(length|size|window)"
_CAP = "max_(completion_)?tokens"
_UNKNOWN_CAP = (
    rf"(unsupported|unrecognized|unknown) (parameter|request argument|field|name)[^.]{{,20}}{_CAP}"
    rf"|{_CAP}\W+(is|extra inputs are) not (supported|permitted)"
)
_OVER_THE_RATE = "request too large for"
"""One request alone is over the limit for a minute, so no wait lets it pass."""
_BLOCKED = r"request blocked:|\brefusal\b|moderation|flagged|guardrail"
_LASTING = f"{_NO_CREDIT}|{_SPENDING_LIMIT}|{_OVER_THE_RATE}|content_policy|model_not_found"


class Failure(Exception):
    """A call gave no usable reply. A failure never becomes an answer."""

    def __init__(
        self, message: str, remedy: Remedy = "wait", advice: str = "", wait: float | None = None
    ) -> None:
        super().__init__(message)
        self.remedy, self.advice, self.wait = remedy, advice, wait


class NotRecorded(Exception):
    """A replay made a request that its cassette does not hold."""

    def __init__(self, place: tuple[int, Role], diff: str | None, failure: Failure | None) -> None:
        self.turn, self.role = place
        self.diff = diff
        self.failure = failure


class AskAgain(Exception):
    """The rules grant the Guesser one more attempt, which is no failure of the provider."""


# The first whose pattern fits an error's status and words says what it means, and what to do.
_REFUSALS = {
    _OVER_THE_RATE: Failure(
        "one request is over the account's rate limit",
        "pause",
        "Lower max_tokens, which counts toward that limit, or have the provider raise it",
    ),
    _UNKNOWN_CAP: Failure(
        "the server has another name for the token limit",
        "stop",
        'Set api = "openai" to send max_completion_tokens, or api = "compatible" for max_tokens',
    ),
    r"^402 .*max_tokens": Failure(
        "the account has too little credit for this token limit",
        "stop",
        "Add credit, or lower max_tokens",
    ),
    rf"(key|credit|usage).limit|{_SPENDING_LIMIT}": Failure(
        "a spending limit was reached", "stop", "Raise it with the provider"
    ),
    rf"^402 |{_NO_CREDIT}|credit balance|insufficient (balance|credit|fund)": Failure(
        "the account has no credit", "stop", "Add credit"
    ),
    r"require_parameters|requested parameters": Failure(
        "no backend of that model takes all that is asked, such as a JSON schema or an effort",
        "stop",
        "Choose another model, or drop the setting that it lacks",
    ),
    r"constraint_filtered|privacy_restricted|no (allowed|endpoints (available|match))": Failure(
        "the model has no backend left", "stop", "Check backend and the account's privacy settings"
    ),
    rf"{_BLOCKED}|content.(policy|filter|management)": Failure(
        "a guardrail blocked the request", "skip", "Change the guardrail with the provider"
    ),
    r"^451 |region_restricted|^40[03] .*(\bregion\b|country|user location)": Failure(
        "the model is not offered in your region", "stop", "Choose another model or server"
    ),
    rf"^401 |authentication_error|{_BAD_KEY}": Failure(
        "the server refused the key", "stop", "Check api_key_env"
    ),
    r"^403 ": Failure("the server refused access", "stop", "Check what this key may use"),
    r"^40[45] |model_not_found|(not a valid|invalid|unknown|no such) model": Failure(
        "the server has no such model or path", "stop", "Check base_url and model"
    ),
    _TOO_LONG: Failure(
        "the request is over a token limit",
        "pause",
        "Lower max_tokens, or give the server a longer context",
    ),
}


def classify(status: int, body: Any, headers: Mapping[str, str]) -> Failure:
    """Judge an error, whether it came as an HTTP status or inside a 200."""
    status = status_of(status, body)
    said = f"HTTP {status}: {reason_in(body) or 'no reason given'}"
    if 300 <= status < 400:
        target = headers.get("location", "").partition("?")[0] or "another address"
        moved = f"the server redirects to {target} (HTTP {status}), and a key never follows"
        return Failure(moved, "stop", "If you trust that address, point base_url there")
    words = " ".join([str(status), *_strings(body, _NOISE)])[:4000].lower()
    wait = _retry_after(headers.get("retry-after", ""))
    if status == 402 and wait is not None and "openrouter_in_flight_budget" in str(body):
        return Failure("too much spend in flight", wait=wait)
    lasting = re.search(_LASTING, words)
    # OpenRouter says itself whether a model that it cannot serve will be back.
    retryable = dig(dig(body, "error") or body, "availability", "retryable")
    if retryable is None:
        retryable = (status in _PASSING or status >= 500) and not lasting
    if retryable:
        return Failure(said, wait=wait)
    for pattern, meaning in _REFUSALS.items():
        if re.search(pattern, words):
            return Failure(f"{meaning} ({said})", meaning.remedy, meaning.advice)
    return Failure(said, "pause")


def status_of(status: int, error: Any) -> int:
    """Return the status that an error stands for, which one inside a 200 may give as its code."""
    code = str(dig(error, "code"))
    return int(code) if status == 200 and re.fullmatch("[45][0-9]{2}", code) else status


def reason_in(body: Any) -> str:
    """Return the provider's own words about an error, wherever in the body they are."""
    found = (" ".join(text.split()) for text in _strings(body, (*_CODES, *_NOISE)))
    reason = "; ".join(dict.fromkeys(text.rstrip(".") for text in found if text))
    return reason or "; ".join(_strings(body, _NOISE))


def _strings(value: Any, skipped: tuple[str, ...]) -> Iterator[str]:
    if isinstance(value, str):
        # A router passes on its backend's whole body as text.
        with suppress(ValueError, RecursionError):
            if inner := list(_strings(json.loads(value), skipped)):
                yield from inner
                return
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, skipped)
    elif isinstance(value, dict):
        yield from _strings([item for name, item in value.items() if name not in skipped], skipped)


def _retry_after(header: str) -> float | None:
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    return None
