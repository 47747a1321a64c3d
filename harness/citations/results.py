"""The result of looking for a quote, and the error for a page that cannot be read."""

from dataclasses import dataclass

from harness.phrases import inert
from harness.store.lines import QuoteStatus


@dataclass(frozen=True)
class QuoteResult:
    status: QuoteStatus
    detail: str = ""
    """The page's own sentence for a near match, or else the reason, with no control characters."""
    retry: bool = False
    """A later try, or one with other allowed hosts, may well end differently."""


class PageError(Exception):
    """A page's text cannot be had, so all its quotes share one result."""

    def __init__(self, status: QuoteStatus, detail: str, retry: bool = False) -> None:
        super().__init__(detail)
        # The reason may repeat what a server sent.
        self.result = QuoteResult(status, inert(detail[:600]), retry)
