"""`verify`: look for the quotes that rulings cite on the pages that they cite."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import get_args

from harness.arguments import public
from harness.audit.facts import gather
from harness.audit.filters import Filters
from harness.audit.selection import Selected, load, own_rulings
from harness.errors import Problem
from harness.loops import next_loop
from harness.phrases import QUOTE_STATUSES, plural, tally
from harness.results import Block, Line, Result, Table, Verbatim
from harness.store import locks
from harness.store.lines import Quote, Quotes, QuoteStatus
from harness.store.logs import LogWriter
from harness.store.quote_checks import QuoteCheck, quote_checks
from harness.store.store import Store
from harness.workspace.workspace import Workspace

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


@dataclass(eq=False)
class _PageQuotes:
    """What one ruling quotes from one page."""

    by: Selected
    url: str
    excerpts: tuple[str, ...]


def _citations(rulings: Iterable[Selected]) -> tuple[list[_PageQuotes], Counter[str]]:
    citations: list[_PageQuotes] = []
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
        citations += (_PageQuotes(one, url, (*excerpts,)) for url, excerpts in by_page.items())
    return citations, skipped


def _logged(store: Store, citations: list[_PageQuotes]) -> dict[_PageQuotes, list[QuoteCheck]]:
    """The results that the logs hold for each citation's quotes."""
    known = cache(partial(quote_checks, store))
    return {
        one: [
            replace(check, ruling=one.by.id)
            for excerpt in one.excerpts
            if (check := known(one.by.header.subject_id).get((one.url, excerpt)))
        ]
        for one in citations
    }


@public
def verify(
    workspace: Workspace,
    *,
    runs: Sequence[str] = (),
    subjects: Sequence[str] = (),
    split: str | None = None,
    edition: str | None = None,
    allow_hosts: Sequence[str] = (),
    retry: bool = False,
    again: bool = False,
    progress: Callable[[int, int], None] = lambda done, pages: None,
) -> Verified:
    """Fetch each cited page whose quotes have no logged result, and log what it holds.

    `retry` also fetches those whose failure may have passed, and `again` fetches all.
    """
    from harness.citations.checking import check_pages

    with gather(workspace, Filters.of(workspace, runs, subjects, split, edition)) as facts:
        citations, skipped = _citations(load(facts.store, own_rulings(facts)))
    allowed = tuple(sorted(set(allow_hosts)))

    def is_due(check: QuoteCheck) -> bool:
        newly_allowed = check.status == "refused" and not set(allowed) <= set(check.allowed)
        return again or (retry and check.retry) or newly_allowed

    with locks.lock(workspace.root, "quote-checks"):
        store, due = workspace.store(), defaultdict(list)
        writer = cache(partial(LogWriter, store, "verify"))
        for one, checks in _logged(store, citations).items():
            if len(checks) < len(one.excerpts) or any(map(is_due, checks)):
                due[one.url].append(one)
        quotes = {url: [e for one in cited for e in one.excerpts] for url, cited in due.items()}
        with (
            suppress(KeyboardInterrupt),
            closing(check_pages(next_loop(), quotes, allowed)) as checked,
        ):
            for url, results in checked:
                at, found = datetime.now(UTC), dict(zip(quotes[url], results, strict=True))
                for one in due.pop(url):
                    said = tuple(Quote(url=url, excerpt=e, **vars(found[e])) for e in one.excerpts)
                    with writer(one.by.header.edition).log(one.by.header.subject) as journal:
                        journal.write(Quotes(about=one.by.id, at=at, quotes=said, allowed=allowed))
                progress(len(quotes) - len(due), len(quotes))
    evidence = [one for some in _logged(workspace.store(), citations).values() for one in some]
    counts = Counter(check.status for check in evidence)
    return Verified(
        evidence=evidence,
        statuses={status: counts[status] for status in get_args(QuoteStatus)},
        pages=len(quotes) - len(due),
        unchecked=sum(len(quotes[url]) for url in due),
        skipped=dict(skipped),
        problems=facts.store.problems,
    )
