"""The quotes that rulings cite, and what the logs say of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from harness.audit.selection import Selected
from harness.errors import Problem
from harness.phrases import QUOTE_STATUSES, plural, tally
from harness.results import Block, Line, Result, Table, Verbatim
from harness.store.lines import QuoteStatus
from harness.store.quote_checks import QuoteCheck, logged_checks, standing
from harness.store.store import Store

_LISTED = 20
_DOUBTFUL = ("near", "absent", "gone", "refused", "unreadable")
"""In the order in which they are worth a look."""


@dataclass(frozen=True)
class Verified(Result):
    TABLE = "evidence"

    evidence: list[QuoteCheck]
    statuses: dict[str, int]
    pages: int
    """The addresses that this start tried. Other results come from the logs."""
    unchecked: int
    """Quotes that are still to be looked for."""
    skipped: dict[str, int]
    """Evidence that cannot be looked for, by the reason."""
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        doubtful = [one for status in _DOUBTFUL for one in self.evidence if one.status == status]
        for check in doubtful[:_LISTED]:
            yield Line(f"{check.ruling}  {check.url}", "quiet")
            yield Verbatim(f'"{check.excerpt}"', indent=2)
            yield from (Verbatim(str(check), "caution", 2), "")
        if doubtful[_LISTED:]:
            yield f"{len(doubtful) - _LISTED:,} more were not found. --json lists them all.\n"
        if self.evidence:
            rows = [(s, f"{n:,}", QUOTE_STATUSES[s]) for s, n in self.statuses.items() if n]
            yield Table("", ["Status", ">Quotes", "Means"], rows)
            tried = f"Tried {plural(self.pages, 'page')}." if self.pages else "Fetched nothing."
            yield f"{tried} The results are logged, so a repeat is offline."
        elif not self.unchecked:
            yield "No ruling quotes a web page, so there is nothing to look for."
        if self.skipped:
            yield f"Evidence that cannot be looked for: {tally(self.skipped)}."
        if self.statuses["absent"] or self.statuses["gone"]:
            yield "Pages change, so a missing quote is a sign and no proof."
        if count := sum(one.retry and one.status == "unreadable" for one in self.evidence):
            quotes = plural(count, "quote")
            yield f"{quotes} met a failure that may pass. To try again, add --retry."
        if count := self.unchecked:
            yield f"Unfinished: {plural(count, 'quote')} to go. Repeat the command to resume."


@dataclass(frozen=True)
class Citation:
    """What one ruling quotes from one page."""

    by: Selected
    url: str
    excerpts: tuple[str, ...]


def citations_in(rulings: Iterable[Selected]) -> tuple[list[Citation], Counter[str]]:
    citations: list[Citation] = []
    skipped: Counter[str] = Counter()
    for one in rulings:
        by_page: dict[str, dict[str, None]] = defaultdict(dict)
        for item in one.ruling.evidence:
            if not item.url:
                skipped["with no address"] += 1
            elif item.kind != "quotation":
                skipped["summarised, not quoted"] += 1
            else:
                by_page[item.url][item.excerpt] = None
        citations += (Citation(one, url, (*excerpts,)) for url, excerpts in by_page.items())
    return citations, skipped


def logged_for(store: Store, citations: Iterable[Citation]) -> Iterator[QuoteCheck]:
    for subject in sorted({one.by.header.subject_id for one in citations}):
        yield from logged_checks(store, subject)


def verified(
    store: Store,
    citations: Sequence[Citation],
    skipped: Counter[str],
    problems: Iterable[Problem],
) -> Verified:
    known = standing(logged_for(store, citations))
    cited = [(one.by.id, known.get((one.url, e))) for one in citations for e in one.excerpts]
    evidence = [replace(check, ruling=ruling) for ruling, check in cited if check]
    counts = Counter(check.status for check in evidence)
    return Verified(
        evidence=evidence,
        statuses={status: counts[status] for status in get_args(QuoteStatus)},
        pages=0,
        unchecked=len(cited) - len(evidence),
        skipped=dict(skipped),
        problems=list(dict.fromkeys([*problems, *store.problems])),
    )
