"""Putting a recorded round through the state machine again, to compare it with its record."""

from dataclasses import dataclass

from harness.game.briefing import begin_message
from harness.game.records import Ask, Guess, Outcome, Turn
from harness.game.rules import Rules
from harness.game.state import OutOfOrder, RoundState
from harness.store.recording import Round


@dataclass(frozen=True)
class Divergence:
    round: str
    turn: int
    """The turn that differs. Turn 0 is the round's set-up."""
    expected: str
    got: str
    role: str | None = None
    diff: str | None = None


class Diverged(Exception):
    def __init__(
        self, name: str, turn: int, expected: object, got: object, role: str | None = None
    ) -> None:
        self.divergence = Divergence(name, turn, str(expected), str(got), role)


def recompute(played: Round, rules: Rules) -> Outcome | None:
    """Return the outcome that the rules give today, or None if unfinished. Raise `Diverged`."""
    state = resume(played, rules)
    if not played.end:
        return None
    stored, number = played.end.outcome, len(played.replies)
    if number == len(played.turns):
        state.count_misses(stored.misses)
    got: object = state.outcome or "the round goes on"
    if number > len(played.turns):
        got = _submit(played, state, number)
    now = got if isinstance(got, Outcome) else None
    is_same = now and (stored.reason, stored.count) == (now.reason, now.count)
    if not (now and is_same and stored.code in (None, now.code)):
        raise Diverged(played.name, number, stored, got)
    return now


def resume(played: Round, rules: Rules) -> RoundState:
    """Return the state after the recorded turns. A last reply that has no turn is not submitted."""
    header, opening, name = played.header, played.opening, played.name
    begin = begin_message(opening.category, opening.token)
    if header.base_seed is not None and header.guesser.begin not in (None, begin):
        raise Diverged(name, 0, header.guesser.begin, begin)
    state = RoundState(rules, opening, header.cap)
    for number, stored in enumerate(played.turns, 1):
        got = _submit(played, state, number)
        if stored.ruling and got == stored.action:
            if stored.ruling.answer not in rules.answers:
                raise Diverged(name, number, stored, "an answer that the edition lacks")
            got = state.apply(stored.ruling)
        if type(got) is not Turn or got.violation != stored.violation:
            raise Diverged(name, number, stored, got)
        if got.count != stored.count:
            raise Diverged(name, number, f"count {stored.count}", f"count {got.count}")
    if len(played.replies) > len(played.turns) + (not state.outcome):
        raise Diverged(name, len(played.turns), "the round goes on", state.outcome or "no turn")
    return state


def _submit(played: Round, state: RoundState, number: int) -> Ask | Guess | Turn | Outcome | str:
    if state.outcome:
        raise Diverged(played.name, number - 1, "the round goes on", state.outcome)
    if number > len(played.replies) or played.replies[number - 1].turn != number:
        return "no reply for this turn"
    try:
        return state.submit(played.replies[number - 1])
    except OutOfOrder as error:
        return str(error)
