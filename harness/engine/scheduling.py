"""Waiting for work on the harness's loop, and stopping it without losing what is in flight."""

import asyncio
import signal
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TypeVar

from harness import progress
from harness.errors import Paused
from harness.loops import next_loop
from harness.models.budget import Budget
from harness.models.jobs import Jobs

T = TypeVar("T")
GRACE_SECONDS = 20


def submit(work: Coroutine[object, object, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, next_loop())


def run(work: Coroutine[object, object, T], budget: Budget) -> T:
    """Run work on the harness's loop, and wait for its result.

    A first Ctrl-C waits a little for calls in flight, and a second does not. Either way,
    `KeyboardInterrupt` is raised.
    """
    over = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            over.set()

    def wait(seconds: float) -> None:
        # Each wait is short, because Windows delivers no signal during one.
        deadline = time.monotonic() + seconds
        while not over.wait(0.2) and time.monotonic() < deadline:
            pass

    future = submit(watched())
    with _interruptible():
        try:
            wait(float("inf"))
        except KeyboardInterrupt:
            with suppress(KeyboardInterrupt):
                next_loop().call_soon_threadsafe(budget.stop, Paused("interrupted", "interrupted"))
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
    budget.jobs, is_over = Jobs(jobs), False

    async def worker() -> None:
        nonlocal is_over
        try:
            while True:
                async with budget.jobs.held():
                    if is_over or not (taken := list(islice(queue, 1))):
                        return
                    await work(taken[0])
                    is_over |= bool(budget.halt and until_halted)
        except Exception as fault:
            # The other rounds' calls are paid for already, so they may land before this is raised.
            faults.append(fault)
            is_over = True
            budget.stop(Paused("interrupted", "another round could not go on"))

    # The spare workers take up jobs that are lent. With one job, rounds never overlap.
    await asyncio.gather(*(worker() for _ in range(2 * jobs - 1)), return_exceptions=True)
    if faults:
        raise faults[0]


@contextmanager
def _interruptible() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    # A closed terminal ends play too, unless `nohup` has asked otherwise.
    ending = (getattr(signal, name, signal.SIGTERM) for name in ("SIGINT", "SIGTERM", "SIGHUP"))
    heeded = {number for number in ending if signal.getsignal(number) != signal.SIG_IGN}
    heeded.add(signal.SIGINT)
    numbers = heeded if is_main else ()
    previous = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
