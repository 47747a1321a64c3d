"""Work in other threads that can be abandoned."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread
from typing import TypeVar

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike asyncio.to_thread, a stuck name lookup does not hold up Ctrl-C or the exit."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


@contextmanager
def background_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """An event loop whose tasks are cancelled on leaving."""
    loop, stop = asyncio.new_event_loop(), asyncio.Event()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(stop.wait())

    thread = Thread(target=run, daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        # A generator left open is closed at exit, when the thread can no longer answer.
        # AnyIO's portal hangs there.
        if not sys.is_finalizing():
            loop.call_soon_threadsafe(stop.set)
            thread.join()
