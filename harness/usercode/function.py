"""Running a user's Python function off the playing loop, where it could block every round."""

import asyncio
import inspect
import linecache
import re
import sys
import traceback
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

from harness import baseline
from harness.loops import next_loop
from harness.usercode.code import Job, UserCode
from harness.usercode.files import CodeFiles, path_in, read_source
from harness.usercode.threads import Threads
from harness.workspace.workspace import Workspace

T = TypeVar("T")
AnyFunction = Callable[..., Any]

_PLUMBING = re.compile(
    r"harness\.(usercode|guessers|panel)\.|(asyncio|concurrent|distributed|dask)\.|importlib|threading$"
)


class Function(UserCode):
    def __init__(
        self,
        job: Job,
        function: AnyFunction,
        workspace: Workspace,
        file: str | None = None,
        loaded: Iterable[Path] = (),
    ) -> None:
        """`file` is the file that the user named, and `loaded` is what importing it brought in."""
        defined = inspect.unwrap(function.func if isinstance(function, partial) else function)
        self.is_built_in = defined is baseline.guess
        path, files = None, None
        if not self.is_built_in and (own := _defining_file(defined, file)):
            name = getattr(defined, "__qualname__", type(defined).__name__)
            path = f"{path_in(workspace.root, own[0])}:{name}"
            files = CodeFiles.of(*own, workspace.root, loaded)
        super().__init__(job, path, files, workspace.config.key_variables)
        self.function, self._threads = function, Threads()
        self._is_async = inspect.iscoroutinefunction(function)
        self.remote: Callable[[Any], Awaitable[Any]] | None = None
        """If `remote` is set, it is awaited in place of the function and of `read`."""

    async def call(self, argument: object, read: Callable[[Any], T]) -> T:
        """Call the function, and return `read` of its result. If either raises, raise `Paused`."""
        try:
            if self.remote:
                result: T = await self.remote(argument)
                return result
            if self.is_built_in or self._is_async:
                said = self.function(argument)
            else:
                said = await self._threads.call(self.function, argument)
            return read(await _await_on_another_loop(said) if inspect.isawaitable(said) else said)
        except (Exception, SystemExit, BaseExceptionGroup) as error:
            raised = f" raised {type(error).__name__}: {error}"
            raise self.failure(raised, own_traceback(error)) from None

    def where_it_waits(self) -> str:
        """Describe the user's own frames in a thread that has not returned."""
        running = sys._current_frames()
        for frame in filter(None, map(running.get, self._threads.busy.copy())):
            own = [pair for pair in traceback.walk_stack(frame) if not _is_plumbing(pair[0])]
            if lines := traceback.StackSummary.extract(reversed(own)).format():
                return f"It was still at (most recent call last):\n{''.join(lines)}".rstrip()
        return ""

    def close(self) -> None:
        self._threads.close()


async def _await_on_another_loop(work: Awaitable[T]) -> T:
    async def caught() -> tuple[Any, BaseException | None]:
        try:
            return await work, None
        except SystemExit as error:  # It would end the loop's thread.
            return None, error

    value, error = await asyncio.wrap_future(
        asyncio.run_coroutine_threadsafe(caught(), next_loop())
    )
    if error:
        raise error
    return value  # type: ignore[no-any-return]


def _defining_file(defined: Any, file: str | None) -> tuple[Path, str] | None:
    """Return the file that defines a function, and its text. In a notebook, that is the cell."""
    with suppress(TypeError, OSError):
        file = file or inspect.getfile(defined if inspect.isroutine(defined) else type(defined))
    if not file:
        return None
    if (path := Path(file)).is_file():
        return path.resolve(), read_source(path)
    text = "".join(linecache.getlines(file))
    return (Path("cell.py").resolve(), text) if text else None


def own_traceback(error: BaseException) -> str:
    """Format a traceback without the harness's frames that ran the user's code."""
    shown = traceback.TracebackException.from_exception(error)
    frames = zip(shown.stack, traceback.walk_tb(error.__traceback__), strict=False)
    shown.stack[:] = [summary for summary, (frame, _) in frames if not _is_plumbing(frame)]
    return "".join(shown.format()).rstrip()


def _is_plumbing(frame: FrameType) -> bool:
    return bool(_PLUMBING.match(frame.f_globals.get("__name__", "")))
