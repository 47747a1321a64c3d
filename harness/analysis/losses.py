"""Counts the turns that a run could have saved, and picks examples of each kind."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import fsum

from harness.analysis.parts import DEAD_END, Account, Mark
from harness.game.records import Guess
from harness.phrases import one_line
from harness.store.recording import Round

KINDS = {
    "repeated_guess": "guesses of a name that had already been rejected",
    "known": "repeated questions, and others whose answers were already known",
    "malformed": "malformed replies, with the penalty of any round that they ended",
    "junk": "junk questions, which ask nothing",
    "wrong_guess": "rejected guesses",
    "dead_end": f"narrow questions: runs of {DEAD_END} or more NOs, beyond what bad luck explains",
    "penalty": "penalties for lost rounds, or for moves that got no answer",
}
"""The kinds of loss, from the surest waste down, which breaks ties. No turn is of two kinds."""
_EXAMPLES = 2


@dataclass(frozen=True)
class Example:
    turn: str
    """The turn's `ROUND#TURN`, as `show` takes it."""
    said: str


@dataclass(frozen=True)
class Loss:
    kind: str
    turns: float
    """The turns lost in a mean round, with rounds weighed as in the score."""
    rounds: int
    """How many rounds have a loss of this kind."""
    examples: list[Example]
    """The examples come from the rounds that lost the most."""

    @property
    def title(self) -> str:
        return KINDS[self.kind]

    @property
    def sentence(self) -> str:
        return f"{self.turns:.2f} turns a round went on {self.title}"


def losses(rounds: Iterable[tuple[Round, Account, float]]) -> list[Loss]:
    """Return the losses, largest first. Each round comes with its weight in the score."""
    found: dict[str, list[tuple[float, Example]]] = defaultdict(list)
    by_chance = 0.0
    for played, account, weight in rounds:
        # Even a question that halves the field gets a long string of NOs now and then.
        decided = sum(mark.part in ("yes", "no") for mark in account.marks)
        by_chance += weight * max(0, decided - DEAD_END + 1) / 2**DEAD_END
        for kind, count, mark in _lost_in(played, account):
            found[kind].append((count * weight, _example(played, mark)))
    listed = []
    for kind in filter(found.__contains__, KINDS):
        worst = [example for _, example in sorted(found[kind], key=lambda pair: -pair[0])]
        turns = fsum(share for share, _ in found[kind])
        if kind == "dead_end":
            turns -= by_chance
        if turns > 1e-9:
            listed.append(Loss(kind, turns, len(found[kind]), worst[:_EXAMPLES]))
    return sorted(listed, key=lambda loss: -round(loss.turns, 9))


def _lost_in(played: Round, account: Account) -> Iterator[tuple[str, int, Mark]]:
    """Return each kind of loss that the round has, with its count and its first turn."""
    marks: dict[str, list[Mark]] = defaultdict(list)
    for mark in account.marks:
        marks["dead_end" if "dead_end" in mark.patterns else mark.part or ""].append(mark)
    if account.marks and (penalty := account.parts()["penalty"]):
        last = account.marks[-1]
        marks["malformed" if last.part == "malformed" else "penalty"] += [last] * penalty
    return ((kind, len(own), own[0]) for kind, own in marks.items() if kind in KINDS)


def _example(played: Round, mark: Mark) -> Example:
    turn = played.turns[mark.turn - 1]
    said = f"Guess: {turn.action.name} -> {turn.answer}" if isinstance(turn.action, Guess) else turn
    note = f"  [{mark}]" if (mark.after or mark.blames_panel or mark.patterns) and str(mark) else ""
    return Example(f"{played.name}#{mark.turn}", one_line(said) + note)
