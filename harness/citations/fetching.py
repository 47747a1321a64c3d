"""Fetches pages, following redirects, obeying robots.txt and pausing between requests to a host."""

from asyncio import Lock, Task, create_task, sleep
from collections import defaultdict
from dataclasses import dataclass, field
from time import monotonic

from httpx2 import URL, create_ssl_context
from protego import Protego

from harness.citations import guard, request
from harness.citations.request import USER_AGENT, Fetched
from harness.citations.results import PageError
from harness.citations.threads import in_thread

MAX_PAGE_BYTES = 5 * 2**20
MAX_ROBOTS_BYTES = 500 * 2**10
MAX_REDIRECTS = 5
PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 10.0


@dataclass
class _Host:
    turn: Lock = field(default_factory=Lock)
    crawl_delay: float = 0
    last_request: float = float("-inf")


class Fetcher:
    def __init__(self, allowed: guard.Allowed) -> None:
        self._allowed = allowed
        self._tls = create_ssl_context()
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._robots: dict[URL, Task[Protego]] = {}

    async def page(self, url: URL) -> Fetched:
        reply = await self._follow(url, MAX_PAGE_BYTES, obey_robots=True)
        if reply.status in (404, 410):
            raise PageError("gone", f"HTTP {reply.status}")
        if reply.status >= 300:
            raise PageError("unreadable", f"HTTP {reply.status}", _is_temporary(reply.status))
        if len(reply.body) > MAX_PAGE_BYTES:
            raise PageError("unreadable", f"too large (over {MAX_PAGE_BYTES // 2**20} MB)")
        return reply

    async def _follow(self, url: URL, limit: int, obey_robots: bool) -> Fetched:
        for _ in range(MAX_REDIRECTS + 1):
            if obey_robots:
                await self._obey_robots(url)
            reply = await self._get(url, limit)
            if reply.location is None:
                return reply
            url = guard.parse(reply.location, url)
        raise PageError("unreadable", f"more than {MAX_REDIRECTS} redirects")

    async def _get(self, url: URL, limit: int) -> Fetched:
        host = self._hosts[guard.host_of(url)]
        async with host.turn:
            pause = max(PAUSE_SECONDS, min(MAX_PAUSE_SECONDS, host.crawl_delay))
            await sleep(host.last_request + pause - monotonic())
            try:
                return await request.get(url, self._allowed, self._tls, limit)
            finally:
                host.last_request = monotonic()

    async def _obey_robots(self, url: URL) -> None:
        robots = url.copy_with(raw_path=b"/robots.txt")
        if robots not in self._robots:
            self._robots[robots] = create_task(self._read_robots(robots))
        if not (await self._robots[robots]).can_fetch(str(url), USER_AGENT):
            raise PageError("unreadable", "robots.txt forbids it")

    async def _read_robots(self, url: URL) -> Protego:
        """Read robots.txt. As in RFC 9309, a missing file allows all, and a failing one nothing."""
        try:
            reply = await self._follow(url, MAX_ROBOTS_BYTES, obey_robots=False)
            if _is_temporary(reply.status):
                raise PageError("unreadable", f"HTTP {reply.status}")
        except PageError as error:
            if error.result.status == "refused":
                raise
            raise PageError("unreadable", f"asking for robots.txt: {error}", retry=True) from None
        text = reply.body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace")
        rules = await in_thread(lambda: Protego.parse(text))
        host = self._hosts[guard.host_of(url)]
        host.crawl_delay = max(host.crawl_delay, rules.crawl_delay(USER_AGENT) or 0)
        return rules


def _is_temporary(status: int) -> bool:
    return status in (408, 425, 429) or status >= 500
