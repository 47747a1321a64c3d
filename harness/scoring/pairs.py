"""Where two rounds of one subject and number went different ways."""

from dataclasses import dataclass
from itertools import zip_longest

from harness.matching.actions import exact_text
from harness.store.plans import RoundKey
from harness.store.recording import Round
from harness.store.store import Store
from harness.store.summaries import RunSummary

Moves = list[tuple[str, str]]
"""For each reply, what was said and how it was answered."""


@dataclass(frozen=True)
class Pair:
    subject: str
    number: int
    a: int | None
    b: int | None
    parts_at: int | None
    """The first turn that differs, among those that both rounds have played."""
    parts_on: str | None
    """`move` or `answer`."""

    @property
    def parting(self) -> str:
        if not self.parts_at:
            return "?" if None in (self.a, self.b) else "="
        return f"{self.parts_at}{'*' if self.parts_on == 'answer' else ''}"


def moves_in(store: Store, run: str) -> dict[str, Moves]:
    """By the name of each round."""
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
    for turn, (one, other) in enumerate(zip_longest(left, right), 1):
        if not (one and other) and not ended:
            break
        if not (one and other) or one[0] != other[0]:
            return Pair(*key, a.points(key), b.points(key), turn, "move")
        if one[1] and other[1] and one[1] != other[1]:
            return Pair(*key, a.points(key), b.points(key), turn, "answer")
    return Pair(*key, a.points(key), b.points(key), None, None)
