"""Linear algebra on one thread. The matrices are small, so more would wait for each other."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


def one_thread(library: object) -> AbstractContextManager[object]:
    """`library` is any part of the last one imported, since each may bring threads of its own."""
    limited: AbstractContextManager[object] = _controller(library).limit(limits=1)
    return limited


@cache
def _controller(library: object) -> ThreadpoolController:
    return ThreadpoolController()
