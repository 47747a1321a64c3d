"""What `verify` has found of cited quotes, read from its logs."""

from dataclasses import dataclass
from datetime import datetime

from harness.phrases import QUOTE_STATUSES
from harness.store.lines import QuoteStatus
from harness.store.store import Store

Cited = tuple[str | None, str]
"""An address, and the words quoted from it."""


@dataclass(frozen=True)
class QuoteCheck:
    ruling: str
    url: str
    excerpt: str
    status: QuoteStatus
    detail: str
    """The page's own sentence if `near`, or else the reason."""
    at: datetime
    retry: bool = False
    """Whether a later try, or one with other allowed hosts, may well end differently."""
    allowed: tuple[str, ...] = ()

    def __str__(self) -> str:
        detail = f": {self.detail}" if self.detail else ""
        return f"Checked {self.at:%Y-%m-%d}: {QUOTE_STATUSES[self.status]}{detail}"


def quote_checks(store: Store, subject: str) -> dict[Cited, QuoteCheck]:
    """Return each quote's newest check. A temporary failure never replaces a definite result."""
    checks = sorted(store.derived(_logged, subject), key=lambda check: (not check.retry, check.at))
    return {(check.url, check.excerpt): check for check in checks}


def _logged(store: Store, subject: str) -> list[QuoteCheck]:
    return [
        QuoteCheck(line.about, at=line.at, allowed=line.allowed, **dict(quote))
        for log in store.logs(subject, "verify")
        for line in log.quotes
        for quote in line.quotes
    ]
