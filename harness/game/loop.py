"""The one loop. Recording, replay, evaluation and forks differ only in what they plug in."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Literal, Protocol, TypeVar

from harness.game import replies, rules
from harness.game.editions import Edition
from harness.game.records import Action, Outcome, Reply, Ruling, Turn
from harness.game.view import Opening, Step, View

Guesser = Callable[[View], Awaitable[Reply]]
Rulings = Callable[[int, Action], Awaitable[Ruling]]
PauseReason = Literal["miss", "budget", "provider", "guesser_error", "interrupted"]
T = TypeVar("T")


class Journal(Protocol):
    """Is told each reply before its ruling is sought, and each turn before the next reply."""

    def __call__(self, event: Reply | Turn, /) -> None: ...


class Paused(Exception):
    """The round cannot go on now. It has no score, and can be resumed."""

    def __init__(self, reason: PauseReason, message: str, traceback: str | None = None) -> None:
        super().__init__(reason, message, traceback)
        self.traceback = traceback
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


async def play(
    edition: Edition, opening: Opening, guesser: Guesser, rulings: Rulings, journal: Journal
) -> Outcome:
    """Play a round from its first turn to its end."""
    standing = rules.Standing()
    history: tuple[Step, ...] = ()
    while standing.outcome is None:
        number = len(history) + 1
        reply = await guesser(View(opening, history))
        journal(reply)
        move = replies.read(reply)
        if rules.is_forfeit(edition, standing, move):
            standing = rules.advance(edition, standing, move, None)
            continue
        if move == "ask":
            raise Paused("miss", "a question whose words were not kept needs a ruling")
        if isinstance(move, str):
            standing = rules.advance(edition, standing, move, None)
            turn = Turn(turn=number, violation=move, count=standing.count)
        else:
            ruling = await rulings(number, move)
            standing = rules.advance(edition, standing, move, ruling.answer)
            turn = Turn(turn=number, action=move, count=standing.count, ruling=ruling)
        journal(turn)
        history += (Step(turn.action, turn.answer),)
    return standing.outcome


def at_once(playing: Coroutine[object, None, T]) -> T:
    """Finish a coroutine that never waits, such as a replay, without an event loop."""
    try:
        playing.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    playing.close()
    raise RuntimeError("This round waits for I/O, so it needs an event loop.")
