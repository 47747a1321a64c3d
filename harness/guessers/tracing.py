"""What a Python Guesser touches while it runs, as Python's audit events tell it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from harness.guessers.contents import is_own

_EXTERNAL = {
    "socket.connect",
    "socket.getaddrinfo",
    "socket.sendto",
    "subprocess.Popen",
    "os.system",
    "os.exec",
    "os.fork",
    "os.posix_spawn",
    "os.spawn",
}
_WATCHED = {"open", "os.listdir", "os.scandir", "os.rename", *_EXTERNAL}


class Stopped(BaseException):
    """Not an `Exception`, so that a client's retries do not swallow it."""


@dataclass
class Trace:
    free: bool = False
    """The Guesser is stopped before it reaches a server or a program, or writes a file."""
    external: bool = False
    opened: set[str] = field(default_factory=set)
    """Files that were read and folders that were listed, spelled as the Guesser did."""
    written: set[str] = field(default_factory=set)
    """Real paths, each with its folder's."""

    def reach_out(self) -> None:
        self.external = True
        if self.free:
            raise Stopped

    def own(self, folder: Path) -> Iterator[Path]:
        """Hidden folders are left out, since they hold keys and caches. So are recordings."""
        for name in sorted(self.opened):
            with suppress(ValueError):
                name = source_from_cache(name)
            path = Path(name).resolve()
            # A hidden file nearby, such as `.env`, may hold the model's name.
            is_near = path.is_file() and path.parent in (folder, Path.cwd().resolve())
            beyond = set() if is_near else set(path.parts) - set(folder.parts)
            if is_own(path) and not any(part[0] == "." or part == "cassettes" for part in beyond):
                yield Path(name)


current: ContextVar[Trace | None] = ContextVar("trace", default=None)


@contextmanager
def tracing(trace: Trace) -> Iterator[Trace]:
    _listen()
    token = current.set(trace)
    try:
        yield trace
    finally:
        current.reset(token)
        # A task that the Guesser started keeps this context.
        trace.free = False


@cache
def _listen() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _WATCHED or not (trace := current.get()):
        return
    if event in _EXTERNAL:
        trace.reach_out()
        return
    path = arguments[1 if event == "os.rename" else 0]
    if not isinstance(path, str | bytes | os.PathLike) or "\0" in (name := os.fsdecode(path)):
        return
    if event == "os.rename" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        trace.written |= {real := os.path.realpath(name), str(Path(real).parent)}
        if is_own(Path(real)):
            trace.reach_out()
    # Importing lists every folder of `sys.path`, whose other files are nothing to the Guesser.
    elif event == "open" or not (name in sys.path or name == "." or _is_importing()):
        trace.opened.add(name)


def _is_importing() -> bool:
    return sys._getframe(2).f_code.co_filename.startswith("<frozen importlib")
