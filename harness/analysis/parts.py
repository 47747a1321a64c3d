"""Gives each counted turn of a round one part, such as "no" or "junk", so that parts sum to the
score.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from harness.game.names import fold
from harness.game.records import DIRECTION, Action, Answer, Ask, Guess
from harness.game.state import points
from harness.game.subjects import Subject
from harness.matching import wording, years
from harness.matching.alternatives import Alternatives
from harness.matching.timeline import Fact, Timeline
from harness.phrases import some
from harness.store.recording import Round

Part = Literal[
    "yes", "no", "unknown", "known", "junk", "malformed", "wrong_guess", "repeated_guess", "penalty"
]
Pattern = Literal["dead_end", "listing", "misled"]

PARTS: dict[Part, str] = {
    "yes": "YES",
    "no": "NO",
    "unknown": "UNKNOWN",
    "known": "Already known",
    "junk": "Junk question",
    "malformed": "Malformed reply",
    "wrong_guess": "Rejected guess",
    "repeated_guess": "Repeated guess",
    "penalty": "Penalty",
}
NEW: dict[int, Part] = {1: "yes", -1: "no", 0: "unknown"}
"""The parts of a new question, by the direction of its answer."""
PATTERNS: dict[Pattern, str] = {
    "dead_end": "Dead end",
    "listing": "Listing names",
    "misled": "After a wrong answer",
}
DEAD_END = 5
"""A dead end is this many NOs to new questions with no YES between. Even odds give 1 in 32."""
LISTING = 3
"""Listing names is this many rejected guesses with no question between them."""


@dataclass(frozen=True, slots=True)
class Mark:
    """A mark says what one turn was spent on.

    A mark depends only on its own turn and earlier ones, so it holds under any turn cap.
    """

    turn: int
    part: Part | None
    """The part is None for a turn that is not counted: a right guess, or the final turn."""
    after: tuple[int, ...] = ()
    """The earlier turns that this one repeats, or that its answer follows from."""
    patterns: tuple[Pattern, ...] = ()
    blames_panel: bool = False
    """The turn is a guess that the panel misjudged, or comes after one of the panel's mistakes."""

    def __str__(self) -> str:
        """Say what the move and its answer do not already show. For most turns that is nothing."""
        said = [PARTS[self.part]] if self.part and self.part not in NEW.values() else []
        if self.after:
            turns = "turns" if len(self.after) > 1 else "turn"
            said[0] += f" (see {turns} {some(map(str, self.after))})"
        if said and self.blames_panel and "misled" not in self.patterns:
            said.append("by the panel's mistake")
        return ", ".join([*said, *(PATTERNS[name] for name in self.patterns)]).lower()


@dataclass(frozen=True, slots=True)
class Account:
    """A round's account holds a mark for each turn, and the score that they add up to."""

    marks: list[Mark]
    score: int | None
    """The score is None while the round is unfinished."""
    replies: int

    def parts(self, cap: int | None = None) -> dict[Part, int]:
        """Count every part, even at 0. With a `cap`, count as if the cap had ended the round."""
        is_cut = bool(cap and self.replies > cap)
        spent = [mark.part for mark in self.marks[: cap if is_cut else None] if mark.part]
        # A turn that `Env` replaced for want of an answer is not kept, so it is a penalty too.
        penalty = 0 if is_cut or self.score is None else self.score - len(spent)
        return {part: spent.count(part) for part in PARTS} | {"penalty": penalty}

    def blamed_parts(self) -> dict[Part, int]:
        """Count the turns of each part that may be the panel's doing, and not the Guesser's."""
        blamed = [mark.part for mark in self.marks if mark.blames_panel]
        penalty = self.parts()["penalty"] if blamed else 0
        return {part: blamed.count(part) for part in PARTS} | {"penalty": penalty}


class Knowledge:
    """What a round's turns so far have told the Guesser."""

    def __init__(self, subject: Subject) -> None:
        self._person = subject.is_person
        self._asked: dict[str, int] = {}
        self._guessed: dict[str, int] = {}
        self._firm: list[tuple[str, bool, int]] = []
        self._dated: list[Fact[int]] = []

    def part_of(self, action: Action | None, answer: Answer | None) -> tuple[Part, tuple[int, ...]]:
        """Return the part of a next turn, if counted, and the turns that made it needless."""
        if not action:
            return "malformed", ()
        if isinstance(action, Guess):
            first = self._guessed.get(fold(action.name))
            return ("repeated_guess", (first,)) if first else ("wrong_guess", ())
        if wording.is_junk(action.question):
            return "junk", ()
        key, direction = wording.key(action.question), DIRECTION[answer or "UNKNOWN"]
        if key in self._asked:
            return "known", (self._asked[key],)
        if asked := years.when(key):
            support = Timeline(self._dated, person=self._person).support(asked)
        else:
            support = Alternatives(self._firm, person=self._person).support(key)
        # An answer against the earlier ones was news, even if one of them must be wrong.
        if direction and support.keys() == {direction > 0}:
            return "known", tuple(sorted(set(support[direction > 0])))
        return NEW[direction], ()

    def add(self, turn: int, action: Action | None, answer: Answer | None) -> None:
        if isinstance(action, Guess):
            self._guessed.setdefault(fold(action.name), turn)
        elif isinstance(action, Ask):
            self._asked.setdefault(key := wording.key(action.question), turn)
            if answer in ("YES", "NO"):
                self._firm.append((key, answer == "YES", turn))
                if when := years.when(key):
                    self._dated.append(Fact(when, answer == "YES", turn))


def mistaken_turns(played: Round, verdict: Callable[[Action, Answer], str | None]) -> list[int]:
    """Return the turns with a wrong answer, or with a needless UNKNOWN to a guess."""
    return [
        turn
        for turn, action, ruling in played.ruled()
        if (found := verdict(action, ruling.answer)) == "wrong"
        or (found == "needless_unknown" and isinstance(action, Guess))
    ]


def account_of(played: Round, wrong: Collection[int] = ()) -> Account:
    """Return a round's account. `wrong` holds its `mistaken_turns`, which change no turn's part."""
    score = points(played.header.edition, played.end.outcome) if played.end else None
    return Account(list(_marks(played, wrong)), score, len(played.replies))


def _marks(played: Round, wrong: Collection[int]) -> Iterator[Mark]:
    known, count, noes, guesses = Knowledge(played.header.subject), 0, 0, 0
    for turn in played.turns:
        misled = any(earlier < turn.turn for earlier in wrong)
        blames_panel = misled or (turn.turn in wrong and isinstance(turn.action, Guess))
        if turn.count == count:
            yield Mark(turn.turn, None, blames_panel=blames_panel)
            continue
        part, after = known.part_of(turn.action, turn.answer)
        known.add(turn.turn, turn.action, turn.answer)
        count = turn.count
        noes = 0 if part == "yes" else noes + (part == "no")
        guesses = 0 if isinstance(turn.action, Ask) else guesses + bool(turn.action)
        holds: dict[Pattern, bool] = {
            "dead_end": part == "no" and noes >= DEAD_END,
            "listing": isinstance(turn.action, Guess) and guesses >= LISTING,
            "misled": misled,
        }
        patterns = tuple(pattern for pattern in holds if holds[pattern])
        yield Mark(turn.turn, part, after, patterns, blames_panel)


def bracketed(marks: Iterable[Mark]) -> dict[int, str]:
    """Return the note in brackets that follows each turn's line, by the turn's number."""
    # A malformed reply's own line says so already.
    unsaid = "", PARTS["malformed"].lower()
    return {mark.turn: "" if str(mark) in unsaid else f"  [{mark}]" for mark in marks}
