"""A Python function as the Guesser."""

import asyncio
import inspect
import sys
import time
import traceback
from collections.abc import Awaitable
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Thread
from types import ModuleType

from harness import baseline
from harness.errors import HarnessError, Paused, suggest
from harness.game.canon import digest
from harness.game.records import Ask, Guess, Reply
from harness.game.replies import render
from harness.game.view import View
from harness.guessers.guesser import GuesserFunction, Move
from harness.models.recorder import Recorder
from harness.redaction import SHORTEST_LIKELY_KEY, without_keys

MAX_REPLY_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class PythonGuesser:
    function: GuesserFunction
    code: str | None
    """A digest of the file that defines it, and of a `partial`'s plain arguments."""
    key_variables: tuple[str, ...]

    @classmethod
    def of(cls, function: GuesserFunction, key_variables: tuple[str, ...]) -> "PythonGuesser":
        return cls(function, _code(function), key_variables)

    async def __call__(self, view: View, recorder: Recorder) -> Reply:
        # The harness cannot see what a user's function spends, so that is unknown.
        built_in, started = (
            getattr(self.function, "func", self.function) is baseline.guess,
            time.monotonic(),
        )
        try:
            # A thread keeps a function that blocks on a model from holding up other rounds.
            inline = built_in or inspect.iscoroutinefunction(self.function)
            said = self.function(view) if inline else await self._in_thread(view)
            text = _text(await said if inspect.isawaitable(said) else said)
        except (Exception, SystemExit) as error:
            raised = f"the Guesser raised {type(error).__name__}: {error}"
            message, trace = (
                without_keys(t, self.key_variables) for t in (raised, _traceback(error))
            )
            raise Paused("guesser_error", message[:400], trace) from None
        text = without_keys(text, self.key_variables, SHORTEST_LIKELY_KEY)
        ms = round((time.monotonic() - started) * 1000)
        return Reply(turn=view.turn, text=text, code=self.code, cost=0 if built_in else None, ms=ms)

    def _in_thread(self, view: View) -> Awaitable[Move | Awaitable[Move]]:
        """A daemon thread, unlike a pool's, does not keep the process alive after Ctrl-C."""
        future: Future[Move | Awaitable[Move]] = Future()
        future.set_running_or_notify_cancel()

        def call() -> None:
            try:
                future.set_result(self.function(view))
            except StopIteration as error:
                # An asyncio future cannot carry this exception, and would never finish.
                failure = RuntimeError("an iterator ran out")
                failure.__cause__ = error
                future.set_exception(failure)
            except BaseException as error:
                future.set_exception(error)

        Thread(target=copy_context().run, args=(call,), daemon=True).start()
        return asyncio.wrap_future(future)


def _code(function: GuesserFunction) -> str | None:
    defined = inspect.unwrap(function.func if isinstance(function, partial) else function)
    try:
        file = inspect.getsourcefile(defined if inspect.isroutine(defined) else type(defined))
        lines = Path(file or "").read_bytes().decode("latin-1").splitlines()
    except (OSError, TypeError):
        lines = []
    if isinstance(function, partial):
        bound = [*enumerate(function.args), *sorted(function.keywords.items())]
        lines += [repr(pair) for pair in bound if isinstance(pair[1], str | int | float)]
    return digest(lines) if lines else None


def _text(said: object) -> str:
    text = render(said) if isinstance(said, Ask | Guess) else said
    if not isinstance(text, str):
        raise TypeError(f"a Guesser returns Ask, Guess or text, not {type(said).__name__}")
    if len(text) > MAX_REPLY_CHARACTERS:
        raise ValueError(f"the reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters")
    return text


def load_function(spec: str, root: Path, key_variables: tuple[str, ...]) -> GuesserFunction:
    """`file.py:function` or `module:function`, sought in the current folder, then the workspace."""
    source, _, name = spec.rpartition(":")
    file = next(
        (folder / source for folder in (Path.cwd(), root) if (folder / source).is_file()), None
    )
    if source.endswith(".py") and not file:
        raise HarnessError(f"There is no file {source}, here or in {root}.")
    for folder in [file.parent] if file else [root, Path.cwd()]:
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
    try:
        module = _run_file(file) if file else import_module(source)
    except (Exception, SystemExit) as error:
        trace = without_keys(_traceback(error), key_variables)
        raise HarnessError(f"{source} cannot be imported:\n{trace}") from None
    function: GuesserFunction | None = getattr(module, name, None)
    if not callable(function):
        own = (n for n, item in vars(module).items() if inspect.isfunction(item))
        raise HarnessError(f'{source} has no function "{name}". {suggest(name, own)}')
    return function


def _run_file(file: Path) -> ModuleType:
    name = f"harness_guesser_{digest(str(file))}"
    module = ModuleType(name)
    module.__file__ = str(file)
    sys.modules[name] = module
    # Compiled afresh: cached bytecode misses an edit made within the same second.
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module


def _traceback(error: BaseException) -> str:
    """A traceback that starts at the user's own code."""
    frames = error.__traceback__
    plumbing = ("harness.", "asyncio.", "concurrent.", "importlib")
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(plumbing):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
