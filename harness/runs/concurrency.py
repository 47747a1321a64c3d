"""Running rounds side by side, and stopping them without losing what is in flight."""

import asyncio
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

from harness.game.loop import Paused
from harness.models.budget import Budget

T = TypeVar("T")
GRACE_SECONDS = 20


def run_all(
    items: Iterable[T], work: Callable[[T], Awaitable[None]], jobs: int, budget: Budget
) -> None:
    """Work through the items, `jobs` at a time, until they are done or the budget halts."""
    run(_run_all(iter(items), work, jobs, budget))


def run(work: Coroutine[object, object, T]) -> T:
    """`asyncio.run`, which also works in a notebook, where this thread has a loop already."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as elsewhere:
            return elsewhere.submit(asyncio.run, work).result()
    return asyncio.run(work)


async def _run_all(
    queue: Iterator[T], work: Callable[[T], Awaitable[None]], jobs: int, budget: Budget
) -> None:
    faults: list[Exception] = []

    async def worker() -> None:
        try:
            for item in queue:
                await work(item)
                if budget.halt:
                    break
        except Exception as fault:
            # The other rounds' calls are paid for already, so they may land before this is raised.
            faults.append(fault)
            budget.stop(Paused("interrupted", "another round could not go on"))

    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(jobs + 4))
    workers = asyncio.gather(*(worker() for _ in range(jobs)), return_exceptions=True)
    with _interruptible(budget, workers.cancel), suppress(asyncio.CancelledError):
        await workers
    if faults:
        raise faults[0]


@contextmanager
def _interruptible(budget: Budget, cancel: Callable[[], object]) -> Iterator[None]:
    """The first Ctrl-C waits a little for calls in flight. The second does not."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    loop = asyncio.get_running_loop()

    def interrupt() -> None:
        if not budget.halt:
            print(
                "Stopping once the calls in flight are saved. Ctrl-C again drops them.",
                file=sys.stderr,
            )
        loop.call_later(0 if budget.halt else GRACE_SECONDS, cancel)
        budget.stop(Paused("interrupted", "interrupted"))

    previous = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(interrupt))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
