"""What every kind of Guesser has in common."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.game.records import Ask, Guess, Reply
from harness.game.view import View
from harness.guessers.program import Program
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole
from harness.store.lines import GuesserSetup

Move = Ask | Guess | str
GuesserFunction = Callable[[View], Move | Awaitable[Move]]
GuesserSpec = str | GuesserFunction
"""A name from `harness.toml`, `baseline`, `file.py:function`, `module:function`, `cmd:COMMAND`,
or a function."""


@dataclass(frozen=True)
class Guesser:
    setup: GuesserSetup
    """What its cassettes record, and what it is known by."""
    reply: Callable[[View, Recorder], Awaitable[Reply]]
    """Raises `Paused` where it cannot move."""
    models: Sequence[ModelRole] = ()
    """The Guesser's model, if the harness pays for its calls."""
    notes: Sequence[str] = ()

    @property
    def program(self) -> Program | None:
        return self.reply if isinstance(self.reply, Program) else None

    def close(self) -> None:
        if self.program:
            self.program.close()

    def keep_source(self, run: Path) -> None:
        """A model's prompt and settings are in the cassettes already."""
        if self.program:
            self.program.keep_source(run)
