"""Offline work on a Dask cluster. Workers get the Guesser and the recordings once."""

import asyncio
import io
import pickle
import sys
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any, TypeVar
from uuid import uuid4

from harness.errors import HarnessError
from harness.guessers.guesser import Guesser
from harness.guessers.python import PythonGuesser

Item = TypeVar("Item")
Result = TypeVar("Result")
CONNECT_SECONDS = 15


def spread(
    address: str,
    guesser: Guesser,
    work: Callable[[Item], Coroutine[object, object, Result]],
    items: Sequence[Item],
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, as they come. Ctrl-C loses only what is running."""
    if not isinstance(guesser.reply, PythonGuesser):
        raise HarnessError("--cluster takes a Python Guesser: a lost worker would lose paid calls.")
    try:
        import distributed
    except ModuleNotFoundError:
        raise HarnessError(
            "--cluster needs Dask. In a clone of deep20-harness: pip install '.[cluster]'"
        ) from None
    name = f"harness-{uuid4().hex}"
    with _connected(address, name, _packed(work, guesser.reply)) as client:
        futures = {
            client.submit(_work_on, name, pickle.dumps(item), key=f"{name}-{index}"): item
            for index, item in enumerate(items)
        }
        for future in distributed.as_completed(list(futures), loop=client.loop):  # type: ignore[no-untyped-call]
            try:
                result = pickle.loads(future.result())
            except Exception as error:
                raise HarnessError(
                    f"The cluster failed ({error!r}). Finished rounds are saved. Check that its "
                    "workers have this release and the Guesser's imports, then repeat the command."
                ) from None
            future.release()
            yield futures.pop(future), result


def _packed(work: object, guesser: PythonGuesser) -> bytes:
    """The Guesser's own module goes by value, since workers may not have its file."""
    import cloudpickle

    function = guesser.function
    while isinstance(function, partial):
        function = function.func
    module = sys.modules.get(getattr(function, "__module__", ""))
    if module and not module.__name__.startswith("harness."):
        cloudpickle.register_pickle_by_value(module)

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            # A cached function pickles as a name, which would need that module again.
            if hasattr(type(item), "cache_info") and sys.modules.get(item.__module__) is module:
                return lru_cache(**item.cache_parameters()), (item.__wrapped__,)
            return super().reducer_override(item)

    try:
        Pickler(packed := io.BytesIO()).dump(work)
    except (pickle.PicklingError, TypeError) as error:
        raise HarnessError(
            f"The Guesser cannot be sent to workers ({error}). Make such objects inside it."
        ) from None
    return packed.getvalue()


@contextmanager
def _connected(address: str, name: str, packed: bytes) -> Iterator[Any]:
    """A plugin reaches workers that join or restart later, which scattered data would not."""
    distributed: Any = sys.modules["distributed"]

    class Work(distributed.WorkerPlugin):  # type: ignore[misc]
        def __init__(self) -> None:
            self.packed = packed
            self.work = None

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise HarnessError(f"No Dask scheduler answers at {address}. Check --cluster.") from None
    with client:
        client.register_plugin(Work(), name=name)
        try:
            yield client
        finally:
            with suppress(Exception):
                client.unregister_worker_plugin(name)


def _work_on(name: str, item: bytes) -> bytes:
    from distributed import get_worker

    kit: Any = get_worker().plugins[name]
    kit.work = kit.work or pickle.loads(kit.packed)
    return pickle.dumps(asyncio.run(kit.work(pickle.loads(item))))
