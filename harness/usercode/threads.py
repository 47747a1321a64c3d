"""Threads for code that blocks. A pool's would keep the process alive after Ctrl-C."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextvars import copy_context
from queue import SimpleQueue
from threading import Lock, Thread, get_ident
from typing import Any, TypeVar

T = TypeVar("T")
_Work = Callable[[], None]


class Threads:
    """There are as many as calls have been made at once."""

    def __init__(self) -> None:
        self._idle: list[SimpleQueue[_Work | None]] = []

        self._ended: deque[tuple[asyncio.Future[Any], object]] = deque()
        self._unwoken = Lock()
        self.busy: list[int] = []
        """The ids of the threads that are in a call, the longest there first."""

    async def call(self, function: Callable[..., T], *arguments: Any) -> T:
        loop, context = asyncio.get_running_loop(), copy_context()
        ended: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()
        inbox = self._idle.pop() if self._idle else _started()

        def work() -> None:
            self.busy.append(get_ident())
            try:
                outcome = context.run(function, *arguments), None
            except BaseException as error:
                outcome = None, error  # type: ignore[assignment]
            self.busy.remove(get_ident())
            self._ended.append((ended, outcome))
            # Waking the loop costs more than a quick move, so one waking serves them all.
            if self._unwoken.acquire(blocking=False):
                loop.call_soon_threadsafe(self._settle)

        inbox.put(work)
        value, error = await ended
        self._idle.append(inbox)
        if error:
            raise error
        return value  # type: ignore[no-any-return]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().put(None)

    def _settle(self) -> None:
        self._unwoken.release()
        while self._ended:
            ended, outcome = self._ended.popleft()
            if not ended.cancelled():
                ended.set_result(outcome)


def _started() -> "SimpleQueue[_Work | None]":
    inbox: SimpleQueue[_Work | None] = SimpleQueue()

    def serve() -> None:
        while work := inbox.get():
            work()

    Thread(target=serve, daemon=True).start()
    return inbox
