"""What is derived from the cassettes, kept in SQLite so that it is worked out only once.

A value is stored with a stamp of all that it was made from, and is served only for that stamp.
The index is a convenience: whatever goes wrong with it, the value is simply derived again.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any
from zlib import crc32

from harness import files
from harness.errors import FileError

_MOST_HELD_BACK = 2000
_SETTLED_NANOSECONDS = 2 * 10**9
"""The coarsest clock of any file system. A newer file may change again with the same times."""
_NOT_DAMAGE = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL
# WAL mode is avoided: it maps a file into memory, and a process dies if that is cut short.
_SCHEMA = """
PRAGMA journal_mode = MEMORY;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS derived (name TEXT PRIMARY KEY, stamp TEXT, crc INTEGER, value BLOB);
"""


def derived_folder(root: Path) -> Path:
    """Make and return `.harness/`, which users may delete at any time."""
    return files.ignored_folder(root / ".harness")


def stamp_of(parts: Iterable[object]) -> str:
    return sha256(repr((_release(), *parts)).encode()).hexdigest()[:24]


def stamp_of_times(entries: Iterable[os.DirEntry[str]]) -> str | None:
    """Return a stamp of the files' sizes and times, or None while any is too new to trust them."""
    try:
        found = [(entry.name, entry.stat()) for entry in entries]
    except OSError:
        return None
    times = [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for name, s in found]
    settled = time.time_ns() - _SETTLED_NANOSECONDS
    return stamp_of(times) if all(changed < settled for *_, changed, _ in times) else None


@cache
def _release() -> str:
    """Return a digest of this package's files, since any change to them may change a rule."""
    found = []
    for folder, subfolders, names in os.walk(Path(__file__).parents[1]):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "starter"})
        found += [(name, os.stat(f"{folder}/{name}")) for name in sorted(names)]  # noqa: PTH116
    return sha256(repr([(n, s.st_size, s.st_mtime_ns) for n, s in found]).encode()).hexdigest()


class Index:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._unsaved: dict[str, tuple[str, bytes]] = {}
        """The values that are held back, or that the disk refused, as in a read-only workspace."""
        self._holding = 0
        self._lock = threading.RLock()
        """A process has one index for a workspace, and its threads share the connection."""
        self.memory: dict[str, tuple[Any, ...]] = {}
        """The values that last only as long as the process."""
        # A first try that finds the file damaged deletes it, so a second may succeed.
        self._db = self._open() or self._open()

    def get(self, name: str, stamp: str) -> bytes | None:
        if (unsaved := self._unsaved.get(name)) and unsaved[0] == stamp:
            return unsaved[1]
        query = "SELECT crc, value FROM derived WHERE name = ? AND stamp = ?"
        for crc, value in self._run(lambda db: db.execute(query, (name, stamp)).fetchall()):
            if type(value) is bytes and crc == _crc(name, stamp, value):
                return value
        return None

    def put(self, name: str, stamp: str, value: bytes) -> None:
        with self._lock:
            self._unsaved[name] = stamp, value
            if not self._holding or len(self._unsaved) % _MOST_HELD_BACK == 0:
                self._save()

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Hold values back, and save them together, since each transaction takes time."""
        with self._lock:
            self._holding += 1
        try:
            yield
        finally:
            with self._lock:
                self._holding -= 1
                if not self._holding:
                    self._save()

    def _save(self) -> None:
        def replace(db: sqlite3.Connection) -> list[Any]:
            held = list(self._unsaved.items())
            rows = ((name, at, _crc(name, at, value), value) for name, (at, value) in held)
            with db:
                db.executemany("REPLACE INTO derived VALUES (?, ?, ?, ?)", rows)
            return [self._unsaved.pop(name, None) for name, _ in held]

        if self._unsaved:
            self._run(replace)

    def _run(self, work: Callable[[sqlite3.Connection], list[Any]]) -> list[Any]:
        with self._lock:
            try:
                return work(self._db) if self._db else []
            except UnicodeError:
                return []
            except sqlite3.Error as error:
                if _code(error) == sqlite3.SQLITE_READONLY_DBMOVED or self._discard(error):
                    self._db = self._open()
                elif _code(error) == sqlite3.SQLITE_BUSY:
                    self._db = None
                return []

    def _open(self) -> sqlite3.Connection | None:
        try:
            path = derived_folder(self._root) / "index.sqlite"
            db = sqlite3.connect(path, timeout=5, check_same_thread=False)
            db.executescript(_SCHEMA)
        except sqlite3.Error as error:
            self._discard(error)
            return None
        except (FileError, OSError, UnicodeError):
            return None
        return db

    def _discard(self, error: sqlite3.Error) -> bool:
        """Delete the file, unless the error says only that it cannot be used just now."""
        if _code(error) & 0xFF in _NOT_DAMAGE:
            return False
        for path in self._root.glob(".harness/index.sqlite*"):
            with suppress(OSError):
                path.unlink()
        return True


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0)


def _crc(name: str, stamp: str, value: bytes) -> int:
    """Return a checksum that covers the key too, since a damaged file can mix up sound values."""
    return crc32(value, crc32(f"{name} {stamp}".encode(errors="replace")))


@lru_cache(maxsize=4)
def index_of(root: Path, process: int) -> Index:
    return Index(root)
