"""The limit on how many rounds are at work at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Jobs:
    """A round holds a job, and lends it out while it waits for an answer that another pays for."""

    def __init__(self, count: int) -> None:
        self._free = asyncio.Semaphore(count)
        self._beginning = asyncio.Lock()

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        # Only one new round queues at a time, so a round that wants its job back soon has one.
        async with self._beginning:
            await self._free.acquire()
        try:
            yield
        finally:
            self._free.release()

    @asynccontextmanager
    async def lent(self) -> AsyncIterator[None]:
        self._free.release()
        try:
            yield
        finally:
            await self._free.acquire()
