"""Why a call failed, and what that means: try again, pause the round, or stop the run."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from harness.models.completions import dig

Remedy = Literal["retry", "reask", "pause", "stop"]
_NO_CREDIT = {"insufficient_quota", "credit_balance_exhausted", "payment_required"}
_BAD_KEY = {"invalid_api_key", "authentication", "authentication_error"}


class Failure(Exception):
    """A call that gave no usable reply. It never becomes an answer."""

    def __init__(self, message: str, remedy: Remedy = "retry", wait: float | None = None) -> None:
        super().__init__(message)
        self.remedy = remedy
        self.wait = wait


class AskAgain(Exception):
    """The rules grant the Guesser one more attempt, which is no failure of the provider."""


def classify(status: int, error: Any, headers: Mapping[str, str]) -> Failure:
    """Judge an error, whether it came as an HTTP status or inside a 200."""
    code = dig(error, "code")
    if status == 200 and str(code).isdecimal():
        status = int(code)
    kinds = {str(code), str(dig(error, "type")), str(dig(error, "metadata", "error_type"))}
    wait = _retry_after(headers.get("retry-after", ""))
    in_flight = dig(error, "metadata", "limit_source") == "openrouter_in_flight_budget"
    if status == 402 and in_flight and wait is not None:
        return Failure("too much spend in flight", wait=wait)
    # These two messages are ours, because the provider's own tend to quote the key or account.
    if status == 402 or kinds & _NO_CREDIT:
        return Failure(f"the account has no credit (HTTP {status}). Add credit", "stop")
    flagged = dig(error, "metadata", "reasons")
    if status == 401 or (status == 403 and not flagged) or kinds & _BAD_KEY:
        return Failure(f"the server refused the key (HTTP {status}). Check api_key_env", "stop")
    message = f"HTTP {status}: {dig(error, 'message') or error or 'no message'}"
    message += ". Check base_url and model" if status in (404, 405) else ""
    passing = status in (200, 408, 409, 425, 429) or status >= 500
    return Failure(message, "retry" if passing else "pause", wait)


def _retry_after(header: str) -> float | None:
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    return None
