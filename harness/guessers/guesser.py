"""What every kind of Guesser has in common."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from harness.game.records import Ask, Guess, Reply
from harness.game.view import View
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole
from harness.store.lines import GuesserSetup

Move = Ask | Guess | str
GuesserFunction = Callable[[View], Move | Awaitable[Move]]
GuesserSpec = str | GuesserFunction
"""A name from `harness.toml`, `baseline`, `file.py:function`, `module:function`, or a function."""


@dataclass(frozen=True)
class Guesser:
    setup: GuesserSetup
    """What its cassettes record, and what it is known by."""
    reply: Callable[[View, Recorder], Awaitable[Reply]]
    """Raises `Paused` where it cannot move."""
    models: Sequence[ModelRole] = ()
    """The Guesser's model, if the harness pays for its calls."""
    notes: Sequence[str] = ()
