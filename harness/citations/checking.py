"""Checks the quotes of many pages at once, and reports each page as soon as it is done."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Generator, Mapping, Sequence
from concurrent.futures import as_completed

from httpx2 import URL

from harness.citations import guard
from harness.citations.extraction import read_page
from harness.citations.fetching import Fetcher
from harness.citations.matching import find_quotes
from harness.citations.request import Fetched
from harness.citations.results import PageError, QuoteResult
from harness.citations.shown import why_not_shown
from harness.citations.threads import in_thread

MAX_HOSTS_AT_ONCE = 8


def check_pages(
    loop: asyncio.AbstractEventLoop,
    quotes: Mapping[str, Sequence[str]],
    allow_hosts: Collection[str] = (),
) -> Generator[tuple[str, list[QuoteResult]], None, None]:
    """Yield each address with a result for each of its quotes. Closing this stops the work.

    The loop runs in another thread, so that a slow caller does not make requests time out.
    """
    checker = _Checker(Fetcher(guard.allowed_hosts(allow_hosts)))
    pages: defaultdict[URL, list[str]] = defaultdict(list)
    for address, excerpts in quotes.items():
        try:
            pages[guard.parse(address)].append(address)
        except PageError as error:
            yield address, [error.result] * len(excerpts)
    pending = {}
    try:
        for url, addresses in pages.items():
            wanted = [quote for address in addresses for quote in quotes[address]]
            pending[asyncio.run_coroutine_threadsafe(checker.check(url, wanted), loop)] = addresses
        for done in as_completed(pending):
            for address in pending[done]:
                yield address, [done.result()[quote] for quote in quotes[address]]
    finally:
        # The last go first, or each cancelled page would let the next in its queue start.
        for future in reversed(pending):
            future.cancel()


class _Checker:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._slots = asyncio.Semaphore(MAX_HOSTS_AT_ONCE)
        # Pages queue by host first, so that one host's pages cannot take every slot.
        self._queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def check(self, url: URL, quotes: list[str]) -> dict[str, QuoteResult]:
        if not quotes:
            return {}
        async with self._queues[guard.host_of(url)], self._slots:
            try:
                reply = await self._fetcher.page(url)
                results = await in_thread(lambda: _search(reply, quotes))
            except PageError as error:
                results = [error.result] * len(quotes)
        return dict(zip(quotes, results, strict=True))


def _search(reply: Fetched, quotes: list[str]) -> list[QuoteResult]:
    page = read_page(reply.body, reply.content_type)
    results = find_quotes(page.text, quotes)
    for at, quote in enumerate(quotes):
        if results[at].status in ("near", "absent") and (why := why_not_shown(page, quote)):
            results[at] = QuoteResult("unreadable", why)
    return results
