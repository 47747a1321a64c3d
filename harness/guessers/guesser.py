"""What every kind of Guesser has in common."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from harness.game.records import Ask, Guess, Reply
from harness.game.view import View
from harness.guessers.program import Program
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole
from harness.store.lines import GuesserSetup
from harness.usercode.command import Command
from harness.usercode.function import Function

Move = Ask | Guess | str
GuesserFunction = Callable[[View], Move | Awaitable[Move]]
GuesserSpec = str | GuesserFunction
"""A Guesser is given as a function or by name.

The name is a table of `harness.toml`, `baseline`, `file.py:function`, `module:function` or
`cmd:COMMAND`.
"""
Replier = Callable[[View, Recorder], Awaitable[Reply]]
"""A replier returns the Guesser's reply to a view, or raises `Paused` if it cannot move."""


@dataclass(frozen=True)
class Guesser:
    setup: GuesserSetup
    """`setup` is what the Guesser's cassettes record of it."""
    reply: Replier
    models: Sequence[ModelRole] = ()
    """`models` holds the Guesser's model, if the harness pays for its calls."""
    notes: Sequence[str] = ()

    @property
    def program(self) -> Program | None:
        """Return the user's function or command, or None if the Guesser is a model."""
        return self.reply if isinstance(self.reply, Program) else None

    @property
    def code(self) -> Function | Command | None:
        return self.program.code if self.program else None

    @property
    def may_pay(self) -> bool:
        """Return whether the Guesser's moves may cost money that the harness does not see."""
        return bool(self.program and self.program.cost is None)
