"""The quotes that rulings cite from web pages, and the logged results of looking for them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, partial

from harness.audit.selection import Selected
from harness.store.quote_checks import QuoteCheck, quote_checks
from harness.store.store import Store


@dataclass(eq=False)
class PageQuotes:
    """What one ruling quotes from one page."""

    by: Selected
    url: str
    excerpts: tuple[str, ...]


def citations_in(rulings: Iterable[Selected]) -> tuple[list[PageQuotes], Counter[str]]:
    citations: list[PageQuotes] = []
    skipped: Counter[str] = Counter()
    for selected in rulings:
        by_page: dict[str, dict[str, None]] = defaultdict(dict)
        for item in selected.ruling.evidence:
            if not item.url:
                skipped["with no address"] += 1
            elif item.kind != "quotation":
                skipped["summarised, not quoted"] += 1
            else:
                by_page[item.url][item.excerpt] = None
        citations += (PageQuotes(selected, url, (*excerpts,)) for url, excerpts in by_page.items())
    return citations, skipped


def logged_checks(store: Store, citations: list[PageQuotes]) -> dict[PageQuotes, list[QuoteCheck]]:
    """Return the results that the logs hold for each citation's quotes."""
    known = cache(partial(quote_checks, store))
    return {
        citation: [
            replace(check, ruling=citation.by.id)
            for excerpt in citation.excerpts
            if (check := known(citation.by.header.subject_id).get((citation.url, excerpt)))
        ]
        for citation in citations
    }
