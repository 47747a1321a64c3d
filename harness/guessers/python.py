"""A Python function as the Guesser."""

import inspect
import linecache
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from harness import baseline
from harness.game.records import Ask, Guess
from harness.game.replies import render
from harness.game.view import View
from harness.guessers.guesser import GuesserFunction
from harness.guessers.program import MAX_REPLY_CHARACTERS, OwnFile, Program
from harness.guessers.threads import Threads


class PythonGuesser(Program):
    """`file` is the one that it was loaded from, if it was named by one."""

    def __init__(
        self, function: GuesserFunction, key_variables: Iterable[str], file: str | None = None
    ) -> None:
        built_in = _defined(function) is baseline.guess
        super().__init__(None if built_in else _own_file(function, file), key_variables)
        self.function, self._threads = function, Threads()
        self._is_inline = built_in or inspect.iscoroutinefunction(function)
        self.cost = 0 if built_in else None

    async def move(self, view: View) -> str:
        try:
            # A thread keeps a function that blocks on a model from holding up other rounds.
            inline, function = self._is_inline, self.function
            said = function(view) if inline else await self._threads.call(function, view)
            return text_of(await said if inspect.isawaitable(said) else said)
        except (Exception, SystemExit, BaseExceptionGroup) as error:
            raised = f"the Guesser raised {type(error).__name__}: {error}"
            raise self._failure(raised, own_traceback(error)) from None

    def move_on(self, remote: Callable[[GuesserFunction], GuesserFunction]) -> None:
        """From now on, make each move through the async function that `remote` makes of it."""
        self.function, self._is_inline = remote(self.function), True

    def close(self) -> None:
        self._threads.close()


def _defined(function: GuesserFunction) -> object:
    return inspect.unwrap(function.func if isinstance(function, partial) else function)


def _own_file(function: GuesserFunction, file: str | None) -> OwnFile | None:
    """In a notebook, that is its cell."""
    defined = _defined(function)
    with suppress(TypeError, OSError):
        file = file or inspect.getfile(defined if inspect.isroutine(defined) else type(defined))
    linecache.checkcache(file)
    if not file or not (text := "".join(linecache.getlines(file))):
        return None
    path = Path(file)
    return (
        OwnFile(path.name, text, path.parent)
        if path.is_file()
        else OwnFile("cell.py", text, Path())
    )


def text_of(move: object) -> str:
    """A move as a raw reply. It raises `TypeError` or `ValueError` for anything else."""
    text = render(move) if isinstance(move, Ask | Guess) else move
    if not isinstance(text, str):
        raise TypeError(f"a Guesser returns Ask, Guess or text, not {type(move).__name__}")
    if len(text) > MAX_REPLY_CHARACTERS:
        raise ValueError(f"the reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters")
    return text


def own_traceback(error: BaseException) -> str:
    """A traceback without the frames that ran the user's code."""
    shown = traceback.TracebackException.from_exception(error)
    plumbing = (
        "harness.guessers.",
        "asyncio.",
        "concurrent.",
        "importlib",
        "distributed.",
        "dask.",
    )
    modules = [
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)
    ]
    frames = zip(shown.stack, modules, strict=False)
    shown.stack[:] = [frame for frame, module in frames if not module.startswith(plumbing)]
    return "".join(shown.format()).rstrip()
