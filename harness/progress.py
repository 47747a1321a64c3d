"""Reporting how far long work has got, to whoever watches it, as the command line does."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from harness.phrases import inert

T = TypeVar("T")
Watcher = Callable[[str], None]
_watchers: list[Watcher] = []


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def report(state: str) -> None:
    if _watchers:
        _watchers[-1](state)


def counted(items: Collection[T], what: str) -> Iterator[T]:
    for done, item in enumerate(items):
        report(f"{done:,} of {len(items):,} {what}")
        yield item


def notice(text: str) -> None:
    """Say something now, on standard error, that should not wait for the result."""
    with suppress(OSError):
        print(inert(text), file=sys.stderr, flush=True)
