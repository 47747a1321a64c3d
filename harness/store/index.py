"""What is derived from the cassettes, kept in SQLite so that it is worked out only once.

A value is stored with a stamp of all that it was made from, and is served only for that stamp.
The index is a convenience: whatever goes wrong with it, the value is simply derived again.
"""

import os
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from zlib import crc32

from harness.errors import FileError
from harness.store.locks import derived_folder

STAMP_LENGTH = 24
_SETTLED_NANOSECONDS = 2 * 10**9
"""The coarsest clock of any file system. A newer file may change again with the same times."""
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS derived (name TEXT PRIMARY KEY, stamp TEXT, crc INTEGER, value BLOB);
"""


def stamp_of(parts: Iterable[object]) -> str:
    return sha256(repr((_release(), *parts)).encode()).hexdigest()[:STAMP_LENGTH]


def stamp_of_times(entries: Iterable[os.DirEntry[str]]) -> str | None:
    """Tells whether files changed without reading them. None while any is too new to tell."""
    try:
        found = [(entry.name, entry.stat()) for entry in entries]
    except OSError:
        return None
    times = [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for name, s in found]
    settled = time.time_ns() - _SETTLED_NANOSECONDS
    return stamp_of(times) if all(changed < settled for *_, changed, _ in times) else None


@cache
def _release() -> str:
    """Any change to this package's code may change a rule, and so every stamp."""
    found = []
    for folder, subfolders, names in os.walk(Path(__file__).parents[1]):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "starter"})
        found += [(name, os.stat(f"{folder}/{name}")) for name in sorted(names)]  # noqa: PTH116
    return sha256(repr([(n, s.st_size, s.st_mtime_ns) for n, s in found]).encode()).hexdigest()


class Index:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._db = self._open() or self._open() or _in_memory()

    def get(self, name: str, stamp: str) -> bytes | None:
        found = self._run(
            "SELECT crc, value FROM derived WHERE name = ? AND stamp = ?", name, stamp
        )
        return (
            found[1] if found and type(found[1]) is bytes and crc32(found[1]) == found[0] else None
        )

    def put(self, name: str, stamp: str, value: bytes) -> None:
        self._run("REPLACE INTO derived VALUES (?, ?, ?, ?)", name, stamp, crc32(value), value)

    def _run(self, statement: str, *values: object) -> tuple[int, bytes] | None:
        try:
            rows = self._db.execute(statement, values).fetchall()
        except UnicodeError:
            return None
        except sqlite3.Error as error:
            self._discard_if_damaged(error)
            self._db = self._open() or _in_memory()
            return None
        return rows[0] if rows else None

    def _open(self) -> sqlite3.Connection | None:
        try:
            return _connect(derived_folder(self._root) / "index.sqlite")
        except sqlite3.Error as error:
            self._discard_if_damaged(error)
        except (FileError, OSError, UnicodeError):
            pass
        return None

    def _discard_if_damaged(self, error: sqlite3.Error) -> None:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in (
            sqlite3.SQLITE_BUSY,
            sqlite3.SQLITE_LOCKED,
        ):
            for path in self._root.glob(".harness/index.sqlite*"):
                with suppress(OSError):
                    path.unlink()


def _connect(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=5, isolation_level=None, check_same_thread=False)
    db.executescript(_SCHEMA)
    return db


def _in_memory() -> sqlite3.Connection:
    return _connect(":memory:")


@lru_cache(maxsize=4)
def index_of(root: Path, process: int) -> Index:
    return Index(root)
