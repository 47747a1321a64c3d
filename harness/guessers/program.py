"""A Guesser that is the user's own code, in Python or behind a command."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from concurrent.futures import Future
from contextvars import copy_context
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from threading import Thread
from typing import Any, TypeVar

from harness.errors import Paused
from harness.game.canon import digest
from harness.game.records import Reply
from harness.game.view import View
from harness.guessers.contents import digest_of, name_in, text_of
from harness.guessers.sources import variables_in
from harness.models.recorder import Recorder
from harness.redaction import SHORTEST_LIKELY_KEY, source_without_keys, without_keys
from harness.store.lines import RoundHeader
from harness.store.sources import Kept, keep_source

T = TypeVar("T")
MAX_REPLY_CHARACTERS = 1_000_000
CONTENT = ("code", "sources", "values", "reads")
"""The fields of a `GuesserSetup` that a program fills."""
AS_LOADED = "*"
"""Ends the digest of a value that came from the Guesser's files alone."""
_DICE = re.compile(
    r"\brandom\.(?!Random\b|default_rng|RandomState)\w+\(|(Random|default_rng|RandomState)\(\)"
    r"|\b(secrets\.\w+|urandom|uuid4|Math\.random|rand|randomInt)\(|\$RANDOM"
)
_PRIVATE = re.compile(r"(?i)key|secret|credential|token|passw|auth|\.pem$|\.env$|(^|/)\.\w")


class Program(ABC):
    """It knows its own content, and can make a move that is not recorded."""

    built_in = False
    """The built-in Guesser is known by its moves alone, so that an upgrade keeps its runs."""
    format_1_code: str | None = None
    """The one digest that cassettes of format 1 knew it by."""
    has_effects = False
    """Its code shows that a move may cost money, or leave a mark."""
    has_state = False
    """Earlier play in this process has changed what it holds."""

    def __init__(
        self, folder: Path, cwd: Path, sources: Iterable[Path], key_variables: tuple[str, ...]
    ) -> None:
        self.folder, self._cwd, self._key_variables = folder, cwd, key_variables
        self._keys: set[str] = set()
        named = {self._source_name(path): path for path in sources}
        self.sources = {name: digest_of(path) or "" for name, path in named.items()}
        self._texts = {name: text for name, path in named.items() if (text := text_of(path))}
        self.values: dict[str, str] = {}
        self.shown: dict[str, str] = {}
        """Those of its values that a reader can be shown."""
        self.reads: dict[str, str] = {}
        """Of the files that it had read before its first move."""
        self.is_random = False
        self.stamps: dict[str, str | None] = {}
        """For a run that is resumed: the `code` that this Guesser's replies have there."""
        self._read: dict[str, str] = {}
        self._read_texts: dict[str, str] = {}
        self._was_edited = False
        self._kept: dict[Path, set[str]] = {}
        self._know_from(self._texts.values())

    def _know_from(self, sources: Collection[str]) -> None:
        self.is_random |= any(map(_DICE.search, sources))
        for name, value in variables_in(sources).items():
            if value is not None:
                self.values[f"${name}"] = digest(ascii(value))

    @cached_property
    def code(self) -> str:
        sources = sorted((PurePosixPath(name).name, one) for name, one in self.sources.items())
        values = {name: one for name, one in self.values.items() if not one.endswith(AS_LOADED)}
        return digest([sources, values])

    async def __call__(self, view: View, recorder: Recorder) -> Reply:
        reply, header = await self.move(view), recorder.recording.header
        stamp, reads = self.stamps.get(header.run, self.code), reply.reads
        if self._was_edited:
            stamp = f"{stamp}+edited"
        # A round that another version began does not list this one's files.
        if isinstance(header, RoundHeader) and header.guesser.code != stamp:
            reads = self.reads | reads
        return reply.model_copy(update={"code": stamp, "reads": reads})

    @abstractmethod
    async def move(self, view: View, *, free: bool = False) -> Reply:
        """Raises `Paused`. A `free` move is given up where it is seen to have effects."""

    def keeps_state(self) -> bool:
        """Whether its moves have changed what it holds."""
        return False

    @abstractmethod
    def close(self) -> None:
        """Called when play is over. It may play again afterwards."""

    def digest_now(self, read: str) -> str | None:
        return digest_of(self._path(read))

    def keep_source(self, run: Path) -> None:
        """Save its code, its values and the text files that it has read, with keys removed."""
        texts = self._texts | self._read_texts
        if self._kept.get(run) == set(texts) or not run.is_dir():
            return
        safe = partial(source_without_keys, key_variables=self._key_variables, keys=self._keys)
        source = Kept(
            code=self.stamps.get(run.name, self.code),
            values=tuple(safe(f"{name} = {value}") for name, value in self.shown.items()),
            files={name: safe(text) for name, text in texts.items()},
        )
        keep_source(run, source)
        self._kept[run] = set(texts)

    def _source_name(self, path: Path) -> str:
        inside = path.is_relative_to(self.folder)
        return name_in(self.folder if inside else path.parent.parent, path)

    def _read_name(self, path: Path) -> str:
        """`./` stands for the folder that it runs in, and any other name starts from its own."""
        return (
            name_in(self.folder, path.resolve()) if path.is_absolute() else f"./{path.as_posix()}"
        )

    def _path(self, read: str) -> Path:
        return (self._cwd if read.startswith("./") else self.folder) / read

    def _note(self, read: Mapping[str, str]) -> None:
        for name, now in read.items():
            was, path = self._read.get(name), self._path(name).resolve()
            self._was_edited |= bool(was and now and was != now)
            near = any(map(path.is_relative_to, (self.folder, self._cwd)))
            if not now:
                self._read_texts.pop(name.removeprefix("./"), None)
            elif was is None and near and not _PRIVATE.search(name) and (text := text_of(path)):
                self._read_texts[name.removeprefix("./")] = text
            self._read[name] = now

    def _said(self, text: str) -> str:
        return without_keys(text, self._key_variables, SHORTEST_LIKELY_KEY)

    def _failure(self, message: str, details: str) -> Paused:
        message, details = (
            without_keys(text, self._key_variables, keys=self._keys) for text in (message, details)
        )
        return Paused("guesser_error", message[:400], details or None)


def differing(old: Mapping[str, str], new: Mapping[str, str]) -> Collection[str]:
    """Values that the same files gave are the same, even if one is the time or a random number."""

    def same(was: str | None, now: str | None) -> bool:
        if all(one is None or one.endswith(AS_LOADED) for one in (was, now)):
            return True
        return (was or "").rstrip(AS_LOADED) == (now or "").rstrip(AS_LOADED)

    return [name for name in {**old, **new} if not same(old.get(name), new.get(name))]


def in_thread(function: Callable[..., T], *arguments: Any) -> Awaitable[T]:
    """A daemon thread, unlike a pool's, does not keep the process alive after Ctrl-C."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def call() -> None:
        try:
            future.set_result(function(*arguments))
        except StopIteration as error:
            # An asyncio future cannot carry this exception, and would never finish.
            failure = RuntimeError("an iterator ran out")
            failure.__cause__ = error
            future.set_exception(failure)
        except BaseException as error:
            future.set_exception(error)

    Thread(target=copy_context().run, args=(call,), daemon=True).start()
    return asyncio.wrap_future(future)
