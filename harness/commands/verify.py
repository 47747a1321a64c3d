"""`verify`: look for the quotes that rulings cite on the pages that they cite."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import get_args

from harness.audit.filters import Filters
from harness.audit.selection import Selected, select
from harness.commands.arguments import public
from harness.errors import Problem
from harness.results import Result
from harness.store import locks
from harness.store.lines import Quote, Quotes, QuoteStatus
from harness.store.logs import LogWriter
from harness.store.quote_checks import Cited, QuoteCheck, logged_checks, standing
from harness.store.store import Store
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Verified(Result):
    TABLE = "evidence"

    evidence: list[QuoteCheck]
    statuses: dict[str, int]
    pages: int
    """The addresses that this start tried. Other results come from the logs."""
    unchecked: int
    """Quotes that have no result yet."""
    skipped: dict[str, int]
    """Evidence that cannot be looked for, by the reason."""
    problems: list[Problem]


@dataclass(frozen=True)
class _Citation:
    """What one ruling quotes from one page."""

    by: Selected
    url: str
    excerpts: tuple[str, ...]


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
    citations, skipped = _citations(selection.rulings)
    allowed, pages = tuple(sorted(set(allow_hosts))), 0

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
                for one in due[url]:
                    said = (Quote(url=url, excerpt=e, **vars(found[e])) for e in one.excerpts)
                    logs.write(one, Quotes(about=one.by.id, at=at, quotes=(*said,), allowed=allowed))
                pages += 1
                progress(pages, len(due))
    return _result(workspace.store(), citations, skipped, pages, selection.problems)


def saved_checks(workspace: Workspace) -> Verified:
    """What the logs say of every cited quote. It fetches nothing, and writes nothing."""
    selection = select(workspace, Filters())
    return _result(workspace.store(), *_citations(selection.rulings), 0, selection.problems)


def _citations(rulings: Iterable[Selected]) -> tuple[list[_Citation], Counter[str]]:
    citations: list[_Citation] = []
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
        citations += (_Citation(one, url, (*excerpts,)) for url, excerpts in by_page.items())
    return citations, skipped


def _logged(store: Store, citations: Iterable[_Citation]) -> Iterator[QuoteCheck]:
    for subject in sorted({one.by.header.subject_id for one in citations}):
        yield from logged_checks(store, subject)


def _result(
    store: Store,
    citations: Sequence[_Citation],
    skipped: Counter[str],
    pages: int,
    problems: Iterable[Problem],
) -> Verified:
    known = standing(_logged(store, citations))
    cited = [(one.by.id, known.get((one.url, e))) for one in citations for e in one.excerpts]
    evidence = [replace(check, ruling=ruling) for ruling, check in cited if check]
    counts = Counter(check.status for check in evidence)
    return Verified(
        evidence=evidence,
        statuses={status: counts[status] for status in get_args(QuoteStatus)},
        pages=pages,
        unchecked=len(cited) - len(evidence),
        skipped=dict(skipped),
        problems=list(dict.fromkeys([*problems, *store.problems])),
    )


class _Logs:
    """What was logged before this start, and the logs that it writes."""

    def __init__(self, workspace: Workspace, citations: Iterable[_Citation]) -> None:
        self._store = workspace.store()
        self._before = set(_logged(self._store, citations))
        self.known: dict[Cited, QuoteCheck] = standing(self._before)
        self._writer = cache(partial(LogWriter, self._store, "verify"))

    def write(self, citation: _Citation, line: Quotes) -> None:
        header = citation.by.header
        with self._writer(header.edition).log(header.subject) as cassette:
            cassette.append(line)

    def copy_to(self, citation: _Citation) -> None:
        """Log against this ruling what was found for another that cites the same words."""
        for excerpt in citation.excerpts:
            check = replace(self.known[citation.url, excerpt], ruling=citation.by.id)
            if check not in self._before:
                self.write(citation, check.line())
