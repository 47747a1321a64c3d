"""The one event loop, and stopping work on it without losing what is in flight.

It runs in a thread of its own for as long as the process does. So it works beside a notebook's
loop, and a Guesser's async client serves any number of runs and tests.
"""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import TypeVar

from harness import progress
from harness.errors import Paused
from harness.models.budget import Budget

T = TypeVar("T")
GRACE_SECONDS = 20
_THREADS = 260
_OPEN_FILES = 10_240
"""The most that macOS allows."""


@cache
def _loop(process: int, depth: int) -> asyncio.AbstractEventLoop:
    _allow_many_files()
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    threading.Thread(target=loop.run_forever, name=f"harness-{depth}", daemon=True).start()
    return loop


def _allow_many_files() -> None:
    """Each round in play holds sockets or pipes, and a process starts with 256 or 1,024."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))


def event_loop() -> asyncio.AbstractEventLoop:
    """An async Guesser that calls the harness would wait for itself, so it gets a second loop."""
    depth = 0
    while threading.current_thread().name == f"harness-{depth}":
        depth += 1
    return _loop(os.getpid(), depth)


def submit(work: Coroutine[object, object, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, event_loop())


def run(work: Coroutine[object, object, T], budget: Budget) -> T:
    """The first Ctrl-C waits a little for calls in flight, the second does not. Both are raised."""
    over = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            over.set()

    def wait(seconds: float) -> None:
        # In short waits, because Windows delivers no signal during one.
        deadline = time.monotonic() + seconds
        while not over.wait(0.2) and time.monotonic() < deadline:
            pass

    future = submit(watched())
    with _interruptible():
        try:
            wait(float("inf"))
        except KeyboardInterrupt:
            with suppress(KeyboardInterrupt):
                event_loop().call_soon_threadsafe(budget.stop, Paused("interrupted", "interrupted"))
                notice = "Stopping once the calls in flight are saved. Ctrl-C again drops them."
                progress.notice(notice)
                wait(GRACE_SECONDS)
            future.cancel()
            wait(2)
            raise
    return future.result()


def at_once(work: Coroutine[object, object, T]) -> T:
    """Run work that waits for nothing, without the cost of going to the loop's thread."""
    try:
        work.send(None)
    except StopIteration as done:
        value: T = done.value
        return value
    raise RuntimeError("only a source that declares its models may wait")


async def each(
    items: Iterable[T],
    work: Callable[[T], Awaitable[None]],
    jobs: int,
    budget: Budget,
    until_halted: bool,
) -> None:
    """Work through the items, `jobs` at a time, until they are done or the budget halts."""
    queue = iter(items)
    faults: list[Exception] = []

    async def worker() -> None:
        try:
            for item in queue:
                await work(item)
                if faults or (budget.halt and until_halted):
                    break
        except Exception as fault:
            # The other rounds' calls are paid for already, so they may land before this is raised.
            faults.append(fault)
            budget.stop(Paused("interrupted", "another round could not go on"))

    await asyncio.gather(*(worker() for _ in range(jobs)), return_exceptions=True)
    if faults:
        raise faults[0]


@contextmanager
def _interruptible() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    # A closed terminal ends play too, unless `nohup` has asked otherwise.
    ending = (getattr(signal, name, signal.SIGTERM) for name in ("SIGINT", "SIGTERM", "SIGHUP"))
    heeded = {
        one for one in ending if one == signal.SIGINT or signal.getsignal(one) != signal.SIG_IGN
    }
    numbers = heeded if is_main else ()
    previous = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
