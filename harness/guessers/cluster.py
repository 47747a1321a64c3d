"""A Python Guesser's moves on a Dask cluster.

Only views and moves travel. The rules, the sources, the money and the writing stay with the
caller, so every source works, and a worker that is lost loses one move.
"""

import asyncio
import inspect
import io
import pickle
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from threading import Lock
from typing import Any
from uuid import uuid4

import harness
from harness import progress
from harness.errors import HarnessError
from harness.game.view import View
from harness.guessers.guesser import GuesserFunction
from harness.guessers.program import text_and_memory

CONNECT_SECONDS = 8


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ModuleNotFoundError:
            remedy = "In a clone of deep20-harness: pip install '.[cluster]'"
            raise HarnessError(f"--cluster needs Dask. {remedy}") from None
        self._dask: Any = distributed
        self._address, self._names = address, list[str]()
        self._deserted, self._looking = False, Lock()
        try:
            # A client of another version may fail even to connect, so the scheduler is asked first.
            with ThreadPoolExecutor(1) as apart:
                versions = apart.submit(asyncio.run, self._scheduler_versions()).result()
        except Exception:
            raise HarnessError(
                f"No Dask scheduler answers at {address}. Check --cluster."
            ) from None
        self._require_our_dask("The scheduler", versions)
        self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)

    async def _scheduler_versions(self) -> Any:
        secured = self._dask.Security().get_connection_args("client")
        remote = self._dask.rpc(self._address, connection_args=secured)
        async with asyncio.timeout(CONNECT_SECONDS), remote as scheduler:
            return await scheduler.versions()

    def _require_our_dask(self, who: str, versions: Any) -> None:
        if (theirs := versions["packages"]["distributed"]) != (ours := self._dask.__version__):
            raise HarnessError(
                f"{who} at {self._address} has Dask {theirs}, and this machine has {ours}. "
                "Install the same version everywhere."
            )

    def threads(self) -> int:
        """Return how many moves the workers make at once. Raise an error if they cannot play."""
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise HarnessError(self._no_workers) from None
        for versions in self._client.get_versions()["workers"].values():
            self._require_our_dask("A worker of the scheduler", versions)
        return sum(self._client.nthreads().values())

    @property
    def _no_workers(self) -> str:
        remedy = f"Start some with `dask worker {self._address}`."
        return f"The scheduler at {self._address} has no workers. {remedy}"

    def remote(self, function: GuesserFunction) -> Callable[[View], Awaitable[object]]:
        """Send the function to the workers, and return a function that has one of them move.

        A plugin carries it, because scattered data would miss workers that join or restart later.
        """
        packed, name = _pack(function), f"harness-{uuid4().hex}"

        class Guesser(self._dask.WorkerPlugin):  # type: ignore[misc, name-defined]
            def __init__(self) -> None:
                self.packed, self.function = packed, None

        self._client.register_plugin(Guesser(), name=name)
        self._names.append(name)
        self._check_workers(name)

        async def move(view: View) -> object:
            # The models' address is on loopback, where no worker could reach it.
            packed_view = pickle.dumps(replace(view, access=None))
            future = self._client.submit(_move, name, packed_view, pure=False)
            return await asyncio.to_thread(self._result, future)

        return move

    def _result(self, future: Any) -> object:
        """Wait for a move. If all workers are lost, say so and keep waiting, as they may return."""
        while not future.done():
            with suppress(TimeoutError, CancelledError):
                future.exception(timeout=CONNECT_SECONDS)
            with self._looking, suppress(OSError):
                was, self._deserted = self._deserted, not (future.done() or self._client.nthreads())
                if self._deserted and not was:
                    progress.notice(f"{self._no_workers} Play goes on when one joins.")
        if future.cancelled():
            raise ConnectionError(f"the Dask scheduler at {self._address} is gone")
        return future.result()

    def _check_workers(self, name: str) -> None:
        try:
            releases = set(self._client.run(_loaded_release, name).values())
        except Exception as error:
            raise HarnessError(
                f"The workers cannot load the Guesser ({error!r}). Give them this release of "
                "deep20-harness, and whatever the Guesser imports."
            ) from None
        if others := releases - {harness.__version__}:
            found = f"A worker has version {others.pop()} of deep20-harness."
            raise HarnessError(f"{found} Install {harness.__version__} on it.")

    def close(self) -> None:
        for name in self._names:
            with suppress(Exception):
                self._client.unregister_worker_plugin(name)
        self._client.close()


def _pack(function: GuesserFunction) -> bytes:
    """Pickle the function with its own module by value, since workers may not have its file."""
    import cloudpickle

    defined = function.func if isinstance(function, partial) else function
    module = sys.modules.get(getattr(defined, "__module__", ""))
    if module and not module.__name__.startswith("harness."):
        cloudpickle.register_pickle_by_value(module)

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            # A cached function pickles as a name, which would need that module again.
            if hasattr(type(item), "cache_info") and sys.modules.get(item.__module__) is module:
                return lru_cache(**item.cache_parameters()), (item.__wrapped__,)
            return super().reducer_override(item)

    try:
        Pickler(packed := io.BytesIO()).dump(function)
    except (pickle.PicklingError, TypeError) as error:
        raise HarnessError(
            f"The Guesser cannot be sent to workers ({error}). Make such objects inside it."
        ) from None
    return packed.getvalue()


def _load(name: str, worker: Any) -> Any:
    plugin = worker.plugins[name]
    plugin.function = plugin.function or pickle.loads(plugin.packed)
    return plugin.function


def _loaded_release(name: str, dask_worker: Any) -> str:
    _load(name, dask_worker)
    return harness.__version__


def _move(name: str, view: bytes) -> tuple[str, Any]:
    from distributed import get_worker

    said = _load(name, get_worker())(pickle.loads(view))
    return text_and_memory(asyncio.run(said) if inspect.iscoroutine(said) else said)
