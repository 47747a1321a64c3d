"""Whether cited pages say what was quoted from them. Addresses and pages are both untrusted."""

from harness.citations.checking import check_pages
from harness.citations.results import QuoteResult

__all__ = ["QuoteResult", "check_pages"]
