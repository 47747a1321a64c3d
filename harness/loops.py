"""The harness's event loops. Each runs in a thread of its own for as long as the process does.

They therefore work beside a notebook's loop, and a Guesser's async client serves many runs.
"""

import asyncio
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

_THREAD_NAME = "harness-loop-"
_THREADS = 260
_OPEN_FILES = 10_240
"""The most open files that macOS allows a process."""


def next_loop() -> asyncio.AbstractEventLoop:
    """Return a loop that this thread can wait for.

    A command plays on the first, and a user's async code runs on the second, where it can block
    without stopping the calls that it waits for. If that code calls the harness, it gets a third.
    """
    name = threading.current_thread().name
    depth = int(name.removeprefix(_THREAD_NAME)) + 1 if is_on_our_loop() else 0
    return _loop(os.getpid(), depth)


def is_on_our_loop() -> bool:
    return threading.current_thread().name.startswith(_THREAD_NAME)


@cache
def _loop(process: int, depth: int) -> asyncio.AbstractEventLoop:
    _allow_many_files()
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    threading.Thread(target=loop.run_forever, name=f"{_THREAD_NAME}{depth}", daemon=True).start()
    return loop


def _allow_many_files() -> None:
    """Raise the limit on open files, often 256, since each round in play holds sockets or pipes."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
