"""A pair says where two rounds of one subject and number went different ways."""

from dataclasses import dataclass
from itertools import zip_longest

from harness.matching.actions import exact_text
from harness.store.plans import RoundKey
from harness.store.recording import Round
from harness.store.store import Store
from harness.store.summaries import RunSummary

Moves = list[tuple[str, str]]
"""A move holds what one reply said and how it was answered."""


@dataclass(frozen=True)
class Pair:
    subject: str
    number: int
    a: int | None
    b: int | None
    parts_at: int | None
    """This turn is the first that differs, among those that both rounds have played."""
    parts_on: str | None
    """The rounds differ there in the `move` or in the `answer`."""

    @property
    def parting(self) -> str:
        if not self.parts_at:
            return "?" if None in (self.a, self.b) else "="
        return f"{self.parts_at}{'*' if self.parts_on == 'answer' else ''}"


def moves_in(store: Store, run: str) -> dict[str, Moves]:
    """Return the moves of each of a run's rounds, by the round's name."""
    return {played.name: _moves_of(played) for played in store.rounds(store.paths(run))}


def _moves_of(played: Round) -> Moves:
    said = [
        (exact_text(turn.action) if turn.action else str(turn.violation), str(turn.answer))
        for turn in played.turns
    ]
    waiting = played.unanswered
    return [*said, (exact_text(waiting), "")] if waiting and not played.end else said


def pair_of(key: RoundKey, a: RunSummary, b: RunSummary, moves: dict[str, Moves]) -> Pair:
    results = [run.rounds.get(key) for run in (a, b)]
    left, right = (moves.get(result.header.name, []) if result else [] for result in results)
    ended = all(result and result.outcome for result in results)
    for turn, (was, now) in enumerate(zip_longest(left, right), 1):
        if not (was and now) and not ended:
            break
        if not (was and now) or was[0] != now[0]:
            return Pair(*key, a.points(key), b.points(key), turn, "move")
        if was[1] and now[1] and was[1] != now[1]:
            return Pair(*key, a.points(key), b.points(key), turn, "answer")
    return Pair(*key, a.points(key), b.points(key), None, None)
