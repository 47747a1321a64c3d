"""Cassettes that a command has just read or written, so that it parses none of them twice.

One is served only for the very bytes that it stands for, and as a copy, so it is never stale.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import files
from harness.store.cassette import MAX_CASSETTE_BYTES, Cassette
from harness.store.recording import Round

_MOST_BYTES = 32 * 2**20
"""The most that is kept, counted in file bytes. Parsed cassettes take about ten times as much."""


@dataclass
class _Held:
    cassettes: dict[Path, Cassette] = field(default_factory=dict)
    size: int = 0
    users: int = 0


_held = _Held()
_lock = threading.Lock()


@contextmanager
def remembering() -> Iterator[None]:
    """Keep rounds in memory meanwhile, for a command that goes over them several times."""
    with _lock:
        _held.users += 1
    try:
        yield
    finally:
        with _lock:
            _held.users -= 1
            if not _held.users:
                _held.cassettes, _held.size = {}, 0


def remember(cassette: Cassette) -> None:
    with _lock:
        if _held.users and isinstance(cassette.recording, Round):
            earlier = _held.cassettes.get(cassette.path)
            size = _held.size + len(cassette.data) - len(earlier.data if earlier else b"")
            if size <= _MOST_BYTES:
                _held.cassettes[cassette.path], _held.size = _copy(cassette), size


def recall(path: Path) -> Cassette | None:
    found = _held.cassettes.get(path)
    is_same = found and found.data == files.read_bytes(path, MAX_CASSETTE_BYTES)
    return _copy(found) if found and is_same else None


def _copy(cassette: Cassette) -> Cassette:
    assert isinstance(cassette.recording, Round)
    return replace(cassette, recording=cassette.recording.copy())
