"""`verify`: look for the quotes that rulings cite on the pages that they cite."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial
from typing import get_args

from harness.arguments import public
from harness.audit.facts import gather
from harness.audit.filters import Filters
from harness.audit.quotes import citations_in, logged_checks
from harness.audit.selection import load, own_rulings
from harness.errors import Problem
from harness.loops import next_loop
from harness.phrases import QUOTE_STATUSES, plural, tally
from harness.results import Block, Line, Result, Table, Verbatim
from harness.store import locks
from harness.store.lines import Quote, Quotes, QuoteStatus
from harness.store.logs import LogWriter
from harness.store.quote_checks import QuoteCheck
from harness.workspace.workspace import Workspace

_LISTED = 20
_DOUBTFUL = ("near", "absent", "gone", "refused", "unreadable")
"""The statuses that cast doubt on a quote, with the most worth a look first."""


@dataclass(frozen=True)
class Verified(Result):
    TABLE = "evidence"

    evidence: list[QuoteCheck]
    statuses: dict[str, int]
    pages: int
    """The number of addresses that this start tried. Other results come from the logs."""
    unchecked: int
    """The number of quotes that are still to be looked for."""
    skipped: dict[str, int]
    """Evidence that cannot be looked for, by the reason."""
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        doubtful = [
            check for status in _DOUBTFUL for check in self.evidence if check.status == status
        ]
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
        if count := sum(check.retry and check.status == "unreadable" for check in self.evidence):
            quotes = plural(count, "quote")
            yield f"{quotes} met a failure that may pass. To try again, add --retry."
        if count := self.unchecked:
            yield f"Unfinished: {plural(count, 'quote')} to go. Repeat the command to resume."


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
        citations, skipped = citations_in(load(facts.store, own_rulings(facts)))
    allowed = tuple(sorted(set(allow_hosts)))

    def is_due(check: QuoteCheck) -> bool:
        newly_allowed = check.status == "refused" and not set(allowed) <= set(check.allowed)
        return again or (retry and check.retry) or newly_allowed

    with locks.lock(workspace.root, "quote-checks"):
        store, due = workspace.store(), defaultdict(list)
        writer = cache(partial(LogWriter, store, "verify"))
        for citation, checks in logged_checks(store, citations).items():
            if len(checks) < len(citation.excerpts) or any(map(is_due, checks)):
                due[citation.url].append(citation)
        quotes = {
            url: [e for citation in cited for e in citation.excerpts] for url, cited in due.items()
        }
        with (
            suppress(KeyboardInterrupt),
            closing(check_pages(next_loop(), quotes, allowed)) as checked,
        ):
            for url, results in checked:
                at, found = datetime.now(UTC), dict(zip(quotes[url], results, strict=True))
                for citation in due.pop(url):
                    ruling, excerpts = citation.by, citation.excerpts
                    said = tuple(Quote(url=url, excerpt=e, **vars(found[e])) for e in excerpts)
                    with writer(ruling.header.edition).log(ruling.header.subject) as journal:
                        journal.write(Quotes(about=ruling.id, at=at, quotes=said, allowed=allowed))
                progress(len(quotes) - len(due), len(quotes))
    evidence = [
        check for checks in logged_checks(workspace.store(), citations).values() for check in checks
    ]
    counts = Counter(check.status for check in evidence)
    return Verified(
        evidence=evidence,
        statuses={status: counts[status] for status in get_args(QuoteStatus)},
        pages=len(quotes) - len(due),
        unchecked=sum(len(quotes[url]) for url in due),
        skipped=dict(skipped),
        problems=facts.store.problems,
    )
