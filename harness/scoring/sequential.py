"""When a staged sweep drops a variant, and when it stops. Lower scores are better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt
from statistics import fmean
from typing import Literal

from harness.scoring.statistics import (
    Resolution,
    Strata,
    difference_margin,
    resolution,
    standard_error,
    varies,
    z_score,
)

MOST_ROUNDS = 50
"""Of each subject, by default. On seven subjects, about what a gap of two questions needs."""

_FALSE_WINNERS = 0.05
_DROP_TAIL = 0.005
"""Looser than the test for a winner, because dropping one variant crowns no other."""
_HOPE = 0.01
"""A sweep is hopeless once no variant has this chance of winning by the maximum."""

Scores = Mapping[str, Mapping[str, Mapping[int, float]]]
"""The finished rounds' scores, by variant, subject and round number from 1."""
Status = Literal["playing", "decided", "hopeless", "maximum"]


@dataclass(frozen=True)
class Decision:
    status: Status
    rounds: int
    """Of each subject: what `level` must reach next while playing, or else has reached."""
    level: tuple[str, ...]
    """The variants still in, best first."""
    dropped: Mapping[str, int]
    """The others, each with the rounds of each subject after which it was dropped."""
    resolution: Resolution | None = None
    """For the best two, as of the last full stage. None with a winner, or too few rounds."""

    @property
    def winner(self) -> str | None:
        return self.level[0] if self.status == "decided" else None

    @property
    def more_rounds(self) -> int | None:
        """Of each subject, beyond `rounds`, to settle the gap between the best two."""
        needed = self.resolution and self.resolution.rounds
        return max(needed - self.rounds, 1) if needed else None


def stages(subjects: int, most: int = MOST_ROUNDS) -> list[int]:
    """The rounds of each subject at each look."""
    # Four repeats in all, so that chance seldom makes a Guesser look deterministic.
    rounds, earlier = 1 + ceil(4 / subjects), []
    while rounds < most:
        earlier.append(rounds)
        rounds = ceil(1.4 * rounds)
    return [*earlier, most]


def decide(
    scores: Scores, subjects: Sequence[str], failure_score: float, most: int = MOST_ROUNDS
) -> Decision:
    """What to play next, or how the sweep ended.

    Every look is taken again from the first, each on its own rounds only, so that neither an
    interruption nor rounds played beyond a stage can change a decision.
    """
    if len(scores) < 2 or not subjects or most < 1:
        raise ValueError("A sweep needs two variants, a subject and a round.")
    looks = stages(len(subjects), most)
    decision = Decision("playing", 0, tuple(scores), {})
    for rounds in looks:
        if not (played := _played(scores, decision.level, subjects, rounds)):
            return replace(decision, rounds=rounds)
        look = _Look(played, rounds, looks, len(scores), failure_score)
        decision = look.decide(decision.dropped)
        if decision.status != "playing":
            break
    return decision


def decide_against(
    scores: Scores, baseline: str, subjects: Sequence[str], failure_score: float, most: int
) -> Decision:
    """As `decide`, where one of the runs is a baseline that cannot be played further.

    The variants are first set against each other. Those left then meet the baseline in one look,
    on its rounds. A winner must pass both tests, so false winners are no more frequent.
    """
    variants = {name: rounds for name, rounds in scores.items() if name != baseline}
    shared = min(most, *(len(scores[baseline][subject]) for subject in subjects))
    among = Decision("decided", shared, tuple(variants), {})
    if len(variants) > 1:
        among = decide(variants, subjects, failure_score, most)
    if among.status == "playing":
        return among
    if not (played := _played(scores, (*among.level, baseline), subjects, shared)):
        return replace(among, status="playing", rounds=shared)
    look = _Look(played, shared, [shared], len(scores), failure_score)
    best, tail = among.level[0], look.tail(shared)
    if shared > 1 and look.beats(best, baseline, tail):
        return replace(among, dropped={**among.dropped, baseline: shared})
    if shared > 1 and all(look.beats(baseline, name, tail) for name in among.level):
        dropped = {**among.dropped, **dict.fromkeys(among.level, among.rounds)}
        return Decision("decided", shared, (baseline,), dropped)
    if not among.winner:
        return replace(among, level=(*among.level, baseline))
    could = resolution(look.gaps(best, baseline), failure_score, tail=tail)
    return Decision("maximum", shared, (best, baseline), among.dropped, could)


def _played(
    scores: Scores, names: Sequence[str], subjects: Sequence[str], rounds: int
) -> dict[str, Strata] | None:
    """The first rounds of each subject, or None while any is unfinished."""
    numbers = range(1, rounds + 1)
    try:
        return {name: [[scores[name][s][n] for n in numbers] for s in subjects] for name in names}
    except KeyError:
        return None


@dataclass(frozen=True)
class _Look:
    played: Mapping[str, Strata]
    rounds: int
    looks: Sequence[int]
    variants: int
    failure_score: float

    def decide(self, dropped: Mapping[str, int]) -> Decision:
        leader, *rivals = sorted(self.played, key=lambda name: (_mean(self.played[name]), name))
        if self.rounds < 2:
            return Decision("maximum", self.rounds, (leader, *rivals), dropped)
        tail = self.tail(self.rounds)
        unbeaten = [name for name in rivals if not self.beats(leader, name, tail)]
        # The best rival stays until it is beaten outright, so that nobody wins by drops alone.
        kept = [name for name in unbeaten[1:] if not self.beats(leader, name, _DROP_TAIL)]
        level = leader, *unbeaten[:1], *kept
        dropped = {**dropped, **{name: self.rounds for name in rivals if name not in level}}
        if not unbeaten:
            return Decision("decided", self.rounds, level, dropped)
        reach = resolution(self.gaps(*level[:2]), self.failure_score, tail=tail)
        return Decision(self.status(level), self.rounds, level, dropped, reach)

    def status(self, level: Sequence[str]) -> Status:
        if self.repeat(*level):
            return "hopeless"
        if self.rounds == self.looks[-1]:
            return "maximum"
        hope = any(all(self.may_beat(a, b) for b in level if b != a) for a in level)
        return "playing" if hope else "hopeless"

    def tail(self, rounds: int) -> float:
        """One variant's chance of a false win at one look. The last look gets half of it all."""
        earlier = len(self.looks) - 1
        share = 0.5 / earlier if rounds < self.looks[-1] else 0.5 if earlier else 1
        return share * _FALSE_WINNERS / self.variants

    def beats(self, a: str, b: str, tail: float) -> bool:
        gaps = self.gaps(a, b)
        if self.repeat(a, b):
            if min(map(min, gaps)) > 0:
                return True
            # Every look would see the same, so only the variants are allowed for.
            tail = _FALSE_WINNERS / self.variants
        return _mean(gaps) > difference_margin(gaps, self.failure_score, tail)

    def may_beat(self, a: str, b: str) -> bool:
        """Whether `a` could win at the last look, with luck in the gap and the rounds left."""
        if self.repeat(a, b):
            return self.beats(a, b, self.tail(self.rounds))
        gaps, done = self.gaps(a, b), self.rounds / self.looks[-1]
        needed = z_score(self.tail(self.looks[-1])) * sqrt(done) - z_score(_HOPE) * sqrt(1 - done)
        return needed < 0 or _mean(gaps) > needed * standard_error(gaps)

    def repeat(self, *names: str) -> bool:
        """Whether these variants are deterministic, as far as their scores show."""
        return not any(varies(row) for name in names for row in self.played[name])

    def gaps(self, a: str, b: str) -> Strata:
        """By how much `a` is ahead in each round."""
        rows = zip(self.played[a], self.played[b], strict=True)
        return [[y - x for x, y in zip(*pair, strict=True)] for pair in rows]


def _mean(strata: Strata) -> float:
    # From the total, which is exact, so that equal variants tie. The subjects weigh the same.
    return fmean([value for row in strata for value in row])
