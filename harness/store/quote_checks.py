"""What `verify` has found of cited quotes, read from its logs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from harness.game.records import Turn
from harness.phrases import QUOTE_STATUSES
from harness.store.lines import Quote, Quotes, QuoteStatus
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
    """A later try, or one with other allowed hosts, may well end differently."""
    allowed: tuple[str, ...] = ()

    def __str__(self) -> str:
        detail = f": {self.detail}" if self.detail else ""
        return f"Checked {self.at:%Y-%m-%d}: {QUOTE_STATUSES[self.status]}{detail}"

    def line(self) -> Quotes:
        quote = Quote(**{name: getattr(self, name) for name in Quote.model_fields})
        return Quotes(about=self.ruling, at=self.at, quotes=(quote,), allowed=self.allowed)


def logged_checks(store: Store, subject: str) -> Iterator[QuoteCheck]:
    for log in store.logs(subject, "verify"):
        for line in log.quotes:
            for quote in line.quotes:
                yield QuoteCheck(line.about, at=line.at, allowed=line.allowed, **dict(quote))


def standing(checks: Iterable[QuoteCheck]) -> dict[Cited, QuoteCheck]:
    """The result that stands for each quote: the newest, but a passing failure erases no other."""
    ordered = sorted(checks, key=lambda one: (not one.retry, one.at))
    return {(one.url, one.excerpt): one for one in ordered}


def quote_checks(store: Store, subject: str) -> dict[Cited, QuoteCheck]:
    return standing(logged_checks(store, subject))


def checks_of(store: Store, subject: str, round: str, turns: Iterable[Turn]) -> list[QuoteCheck]:
    """Those of the quotes that these turns cite."""
    known = quote_checks(store, subject)
    return [
        replace(check, ruling=f"{round}#{turn.turn}")
        for turn in turns
        for item in (turn.ruling.evidence if turn.ruling else ())
        if (check := known.get((item.url, item.excerpt)))
    ]
