"""Threads for code that blocks. An executor's threads would keep the process alive after Ctrl-C."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread, get_ident
from typing import Any, TypeVar

T = TypeVar("T")
_Outcome = tuple[Any, BaseException | None]


class Threads:
    """Every call gets a thread as soon as it needs one.

    Waking a thread costs more than a quick move. So only one is woken at a time, and it wakes
    the next as it takes a call. It may then finish all the quick calls before that one arrives.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._waiting: deque[tuple[Callable[[], Any], asyncio.Future[_Outcome]]] = deque()
        self._idle: list[SimpleQueue[bool]] = []
        self._is_waking = self._is_closed = False
        self._ended: deque[tuple[asyncio.Future[_Outcome], _Outcome]] = deque()
        self._loop_was_woken = Lock()
        self.busy: list[int] = []
        """`busy` holds the ids of the threads that are in a call, the earliest first."""

    async def call(self, function: Callable[..., T], *arguments: Any) -> T:
        ended: asyncio.Future[_Outcome] = asyncio.get_running_loop().create_future()
        with self._lock:
            self._is_closed = False
            self._wake_a_thread()
            self._waiting.append((partial(copy_context().run, function, *arguments), ended))
        value, error = await ended
        if error is not None:
            raise error
        return value  # type: ignore[no-any-return]

    def close(self) -> None:
        """End each thread once it has no work. A later call starts new ones."""
        with self._lock:
            self._is_closed = True
            while self._idle:
                self._idle.pop().put(False)

    def _wake_a_thread(self) -> None:
        if self._is_waking:
            return
        if self._idle:
            self._idle.pop().put(True)
        else:
            Thread(target=self._serve, daemon=True).start()
        self._is_waking = True

    def _serve(self) -> None:
        goes_on: SimpleQueue[bool] = SimpleQueue()
        while True:
            with self._lock:
                self._is_waking = False
                taken = self._take(goes_on)
            while taken:
                function, ended = taken
                outcome = self._run(function)
                # The thread is idle before its result is known, so a lone caller always gets it.
                with self._lock:
                    taken = self._take(goes_on)
                self._report(ended, outcome)
            if not goes_on.get():
                return

    def _take(
        self, goes_on: SimpleQueue[bool]
    ) -> tuple[Callable[[], Any], asyncio.Future[_Outcome]] | None:
        """Return the next call. If none waits, `goes_on` will say whether to look again."""
        if not self._waiting:
            if self._is_closed:
                goes_on.put(False)
            else:
                self._idle.append(goes_on)
            return None
        taken = self._waiting.popleft()
        if self._waiting:
            # If the system has no thread to spare, this one makes the other calls afterwards.
            with suppress(RuntimeError):
                self._wake_a_thread()
        return taken

    def _run(self, function: Callable[[], Any]) -> _Outcome:
        self.busy.append(get_ident())
        try:
            return function(), None
        except BaseException as error:
            return None, error
        finally:
            self.busy.remove(get_ident())

    def _report(self, ended: asyncio.Future[_Outcome], outcome: _Outcome) -> None:
        self._ended.append((ended, outcome))
        # Waking the loop costs as much, so one waking serves all the results.
        if self._loop_was_woken.acquire(blocking=False):
            ended.get_loop().call_soon_threadsafe(self._settle)

    def _settle(self) -> None:
        self._loop_was_woken.release()
        while self._ended:
            ended, outcome = self._ended.popleft()
            if not ended.cancelled():
                ended.set_result(outcome)
