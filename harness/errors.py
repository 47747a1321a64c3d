"""Errors that a user can act on. Each message says what failed, where, and what to do."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

PauseReason = Literal["miss", "budget", "provider", "guesser_error", "interrupted"]


class HarnessError(Exception):
    """A bad call or bad input."""


class FileError(HarnessError):
    """One file cannot be used. Work on other files may go on."""

    def __init__(self, file: object, message: str, line: int | None = None) -> None:
        super().__init__(file, message, line)
        self.problem = Problem(str(file), f"line {line}: {message}" if line else message)

    def __str__(self) -> str:
        return str(self.problem)


class Paused(Exception):
    """A round cannot go on now. It has no score, and can be resumed."""

    def __init__(
        self,
        reason: PauseReason,
        message: str,
        traceback: str | None = None,
        role: str | None = None,
        refused: bool = False,
    ) -> None:
        """`refused` means that a server turned down this very request, which no wait would mend."""
        super().__init__(reason, message, traceback, role, refused)
        self.reason, self.message, self.traceback, self.role = reason, message, traceback, role
        self.refused = refused

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Problem:
    """A file that was left out of a result, and why."""

    file: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists the first few."""
    from difflib import get_close_matches

    names = {option.casefold(): option for option in sorted(known)}
    wanted = name.casefold()
    near = [option for option in names if wanted and wanted in option]
    if near := near or get_close_matches(wanted, names, n=1):
        return f'Did you mean "{names[near[0]]}"?'
    if not names:
        return "There are none yet."
    shown = list(names.values())
    return f"Known: {', '.join(shown[:12])}{', ...' if len(shown) > 12 else ''}."
