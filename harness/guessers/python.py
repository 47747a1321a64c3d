"""A Python function as the Guesser."""

import inspect
import os
import sys
import time
import traceback
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from harness import baseline
from harness.game.canon import digest
from harness.game.records import Ask, Guess, Reply
from harness.game.replies import render
from harness.game.view import View
from harness.guessers.contents import WRITTEN, digest_of, digest_of_text, file_of, is_own
from harness.guessers.guesser import GuesserFunction
from harness.guessers.importing import Imported
from harness.guessers.memory import Memory
from harness.guessers.program import AS_LOADED, MAX_REPLY_CHARACTERS, Program, in_thread
from harness.guessers.sources import CLIENTS, following, imported_here, python_imports
from harness.guessers.tracing import Stopped, Trace, tracing

MAX_SHOWN_CHARACTERS = 2000

_before_play: dict[tuple[str, str | None], str | None] = {}
"""For a value as play left it, such as a count of calls or a cache: its digest before that."""
_read_earlier: dict[str, dict[Path, str]] = {}
"""By `code`: files that a function read in earlier runs, and may have kept in memory."""


class PythonGuesser(Program):
    def __init__(
        self,
        function: GuesserFunction,
        root: Path,
        key_variables: tuple[str, ...],
        imported: Imported | None = None,
    ) -> None:
        self.function = function
        self.built_in = _defined(function) is baseline.guess
        self.format_1_code = _format_1_code(function)
        home = file_of(imported.module) if imported else _home(function)
        folder = home.parent if home else root
        memory = Memory(function, folder)
        with imported.helpers.first() if imported else nullcontext():
            own = list(memory.files)
            # An installed file counts only where the Guesser has no code of the user's.
            if home and (imported or is_own(home) or not (own or memory.cells)):
                own.insert(0, home)
            sources = following(own, partial(python_imports, find=imported_here))
        super().__init__(folder, Path.cwd().resolve(), sources, key_variables)
        self._paths, self._keys = set(sources), memory.keys
        self._written: set[str] = set()
        self._has_moved = False
        self._take_in(memory, imported)
        self._held = imported.helpers.reads if imported else _read_earlier.setdefault(self.code, {})
        held = {self._read_name(path): was for path, was in self._held.items()}
        if imported:
            self._written |= imported.trace.written
        self.reads = held | (self._reads_in(imported.trace) if imported else {})

    def _take_in(self, memory: Memory, imported: Imported | None) -> None:
        cells = memory.cells
        self._texts |= cells
        self.sources |= {name: digest_of_text(text) for name, text in cells.items()}
        self._know_from(cells.values())
        named = (*memory.libraries, *memory.names)
        self.has_effects = any(CLIENTS.fullmatch(name.partition(".")[0]) for name in named)
        self.is_random |= memory.holds_dice
        self._in_memory = _digests(memory)
        values = {
            name: was
            for name, now in self._in_memory.items()
            if (was := _before_play.get((name, now), now))
        }
        self.has_state = values != self._in_memory
        if imported:
            ran = {id(vars(module)) for module in imported.ran}
            fresh = (n for n in values if memory.owners.get(n, id(vars(imported.module))) in ran)
            imported.helpers.as_loaded.update((name, values[name]) for name in fresh)
        for name, value in values.items():
            is_as_loaded = imported and (name, value) in imported.helpers.as_loaded
            self.values[name] = value + AS_LOADED if is_as_loaded else value
            is_plain = name in memory.plain and value == self._in_memory[name]
            if is_plain and not is_as_loaded and len(memory.values[name]) <= MAX_SHOWN_CHARACTERS:
                self.shown[name] = memory.values[name]

    async def move(self, view: View, *, free: bool = False) -> Reply:
        started, trace = time.monotonic(), Trace(free, written=self._written)
        self._has_moved = True
        try:
            with nullcontext() if self.built_in else tracing(trace):
                # A thread keeps a function that blocks on a model from holding up other rounds.
                inline = self.built_in or inspect.iscoroutinefunction(self.function)
                said = self.function(view) if inline else await in_thread(self.function, view)
                said = await said if inspect.isawaitable(said) else said
            text = self._said(_text(said))
        except (Exception, SystemExit, Stopped, BaseExceptionGroup) as error:
            raised = f"the Guesser raised {type(error).__name__}: {error}"
            raise self._failure(raised, own_traceback(error)) from None
        ms = round((time.monotonic() - started) * 1000)
        return Reply(
            turn=view.turn,
            text=text,
            reads=self._reads_in(trace),
            external=trace.external,
            # The harness cannot see what a user's function spends, so that is unknown.
            cost=0 if self.built_in else None,
            ms=ms,
        )

    def _reads_in(self, trace: Trace) -> dict[str, str]:
        reads = {}
        for path in trace.own(self.folder):
            if path.resolve() not in self._paths and (now := digest_of(path)):
                reads[self._read_name(path)] = self._held[path] = now
        for path, was in self._held.items() if self._written else ():
            if was and os.path.realpath(path) in self._written:
                reads[self._read_name(path)] = self._held[path] = WRITTEN
        self._note(reads)
        return reads

    def keeps_state(self) -> bool:
        return _digests(Memory(self.function, self.folder)) != self._in_memory

    def close(self) -> None:
        if self.built_in or not self._has_moved:
            return
        before, after = self._in_memory, _digests(Memory(self.function, self.folder))
        for name, now in after.items():
            if (was := before.get(name)) != now:
                _before_play[name, now] = _before_play.get((name, was), was)
        self._in_memory, self._has_moved = after, False


def _digests(memory: Memory) -> dict[str, str]:
    return {name: digest(value) for name, value in memory.values.items()}


def _defined(function: GuesserFunction) -> object:
    return inspect.unwrap(function.func if isinstance(function, partial) else function)


def _home(function: GuesserFunction) -> Path | None:
    """The file that defines it, even if that is installed as a library."""
    defined = _defined(function)
    if hasattr(defined, "__globals__"):
        name = defined.__globals__.get("__file__")
        return Path(name).resolve() if name and Path(name).is_file() else None
    module = type(defined).__module__
    return None if module == "__main__" else file_of(sys.modules.get(module))


def _format_1_code(function: GuesserFunction) -> str | None:
    """A digest of the file that defines it, and of a `partial`'s plain arguments."""
    defined = _defined(function)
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


def own_traceback(error: BaseException) -> str:
    """A traceback without the frames that ran the user's code."""
    shown = traceback.TracebackException.from_exception(error)
    plumbing = ("harness.guessers.", "asyncio.", "concurrent.", "importlib")
    modules = [
        frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)
    ]
    frames = zip(shown.stack, modules, strict=False)
    shown.stack[:] = [frame for frame, module in frames if not module.startswith(plumbing)]
    return "".join(shown.format()).rstrip()
