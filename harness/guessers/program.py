"""A Guesser that is the user's own code, in Python or behind a command.

The harness cannot see what such code depends on, and does not try. It keeps only the file that
defines the Guesser. Whether a run is that Guesser's is found out by asking for its moves again.
"""

import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from harness.errors import Paused
from harness.game.records import Reply
from harness.game.view import View
from harness.models.recorder import Recorder
from harness.redaction import likely_keys, source_without_keys, without_keys, without_sure_keys
from harness.store.sources import MAX_SOURCE_BYTES, KeptSource

MAX_REPLY_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class OwnFile:
    name: str
    text: str
    folder: Path
    is_source: bool = True
    """Only source code is kept. Any other file may hold secrets, and is known by its digest."""


class Program(ABC):
    cost: float | None = None
    """Of a move. The harness cannot see what a user's code spends."""
    has_spare_moves = False
    """It turned out to have given more moves than it was asked for, so some were misplaced."""

    def __init__(self, own: OwnFile | None, key_variables: Iterable[str]) -> None:
        self.own, self._variables = own, tuple(key_variables)
        self._keys = likely_keys(self._variables)
        text = without_sure_keys(own.text if own else "")
        self.code = sha256(text.encode()).hexdigest()[:12]
        """A digest of its own file."""

    async def __call__(self, view: View, recorder: Recorder) -> Reply:
        started = time.monotonic()
        text = without_sure_keys(await self.move(view), self._keys)
        ms = round((time.monotonic() - started) * 1000)
        return Reply(turn=view.turn, text=text, cost=self.cost, ms=ms)

    @abstractmethod
    async def move(self, view: View) -> str:
        """The raw reply. It raises `Paused` where there is none."""

    def close(self) -> None:  # noqa: B027
        """Play is over for now."""

    def source(self) -> KeptSource | None:
        if not (own := self.own) or not own.is_source or len(own.text) > MAX_SOURCE_BYTES:
            return None
        # A file that the user keeps out of git may hold secrets, and cassettes are committed.
        if _git(own.folder, "check-ignore", own.name) and not _git(own.folder, "check-ignore", "."):
            return None
        is_shell = own.name.endswith("sh") or own.text.partition("\n")[0].endswith("sh")
        text = source_without_keys(own.text, likely_keys(self._variables, shortest=8), is_shell)
        commit = _git(own.folder, "rev-parse", "--verify", "HEAD")
        return KeptSource(code=self.code, commit=commit, files={own.name: text})

    def _failure(self, message: str, details: str) -> Paused:
        keys = likely_keys(self._variables, shortest=0)
        message, details = without_keys(message, keys), without_keys(details, keys)
        return Paused("guesser_error", message[:400], details or None)


def _git(folder: Path, *words: str) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.check_output(["git", *words], cwd=folder, stderr=subprocess.DEVNULL)
        return said.decode(errors="replace").strip()
    return None
