"""`verify`: look for the quotes that rulings cite on the pages that they cite."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial

from harness.audit.filters import Filters
from harness.audit.quotes import Citation, Verified, citations_in, logged_for, verified
from harness.audit.selection import select
from harness.commands.arguments import public
from harness.store import locks
from harness.store.lines import Quote, Quotes
from harness.store.logs import LogWriter
from harness.store.quote_checks import Cited, QuoteCheck, standing
from harness.workspace.workspace import Workspace


@public
def verify(
    workspace: Workspace,
    *,
    runs: Sequence[str] = (),
    subjects: Sequence[str] = (),
    edition: str | None = None,
    allow_hosts: Sequence[str] = (),
    retry: bool = False,
    again: bool = False,
    progress: Callable[[int, int], None] = lambda done, pages: None,
) -> Verified:
    """Fetch each cited page whose quotes have no logged result, and log what it holds.

    `retry` also fetches those whose failure may have passed, and `again` fetches all.
    """
    from harness.citations import check_pages

    selection = select(workspace, Filters.of(workspace, runs, subjects, edition))
    citations, skipped = citations_in(selection.rulings)
    allowed = tuple(sorted(set(allow_hosts)))

    def is_due(check: QuoteCheck | None) -> bool:
        if not check or again or (retry and check.retry):
            return True
        return check.status == "refused" and not set(allowed) <= set(check.allowed)

    with locks.lock(workspace.root, "quote-checks"):
        logs, due = _Logs(workspace, citations), defaultdict(list)
        for one in citations:
            if any(is_due(logs.known.get((one.url, excerpt))) for excerpt in one.excerpts):
                due[one.url].append(one)
            else:
                logs.copy_to(one)
        quotes = {url: [e for one in cited for e in one.excerpts] for url, cited in due.items()}
        with suppress(KeyboardInterrupt), closing(check_pages(quotes, allowed)) as checked:
            for url, results in checked:
                at, found = datetime.now(UTC), dict(zip(quotes[url], results, strict=True))
                for one in due.pop(url):
                    said = (Quote(url=url, excerpt=e, **vars(found[e])) for e in one.excerpts)
                    logs.write(
                        one, Quotes(about=one.by.id, at=at, quotes=(*said,), allowed=allowed)
                    )
                progress(len(quotes) - len(due), len(quotes))
    result = verified(workspace.store(), citations, skipped, selection.problems)
    return replace(result, pages=len(quotes) - len(due), unchecked=sum(len(quotes[u]) for u in due))


class _Logs:
    """What was logged before this start, and the logs that it writes."""

    def __init__(self, workspace: Workspace, citations: Iterable[Citation]) -> None:
        self._store = workspace.store()
        self._before = set(logged_for(self._store, citations))
        self.known: dict[Cited, QuoteCheck] = standing(self._before)
        self._writer = cache(partial(LogWriter, self._store, "verify"))

    def write(self, citation: Citation, line: Quotes) -> None:
        header = citation.by.header
        with self._writer(header.edition).log(header.subject) as cassette:
            cassette.append(line)

    def copy_to(self, citation: Citation) -> None:
        """Log against this ruling what was found for another that cites the same words."""
        for excerpt in citation.excerpts:
            check = replace(self.known[citation.url, excerpt], ruling=citation.by.id)
            if check not in self._before:
                self.write(citation, check.line())
