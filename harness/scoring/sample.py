"""This module holds the one test of "better than", for `compare`, `sweep` and confirmation.

The test is Welch's interval, widened wherever rounds of this game would mislead it:

- A few rounds far from the rest, such as lost ones, stretch it on their side.
- Some rare kind of round may not have come up at all, so it always leaves room for that. A claim
  about other subjects leaves room for a rare kind of subject, which no replay can rule out.
- Where rounds of one number share a token or seeds, or rise and fall together, each number counts
  as one observation.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil, log, sqrt
from statistics import fmean, harmonic_mean

from harness.scoring.distributions import f_tail, t_score
from harness.scoring.statistics import (
    TAIL,
    Interval,
    Strata,
    skewness,
    standard_error,
    stratified_mean,
    welch_margin,
    z_score,
)
from harness.store.lines import RoundHeader
from harness.store.plans import RoundKey
from harness.store.summaries import RunSummary

Scores = Mapping[RoundKey, float]
_MILD_SKEW = 1 / 3
"""Up to this skewness of the mean, Welch's interval holds the truth about as often as it says."""
_TOGETHER = 0.01
"""Independent rounds have this chance of looking as if those of one number went together."""
_POWER = 0.8


def shares_luck(run: RunSummary, *, tokens: bool = True) -> bool:
    """Tell whether a Guesser may have made one random draw for all subjects of a round number."""
    return any(is_shared(played.header, tokens=tokens) for played in run.rounds.values())


def is_shared(header: RoundHeader, *, tokens: bool = True) -> bool:
    """Tell whether a round's Guesser got the same seeds, or the same token, on other subjects."""
    guesser = header.guesser
    gets_seeds = not header.origin and (not guesser.model or guesser.model.seed)
    sees_token = tokens and not guesser.is_built_in
    return (gets_seeds and not header.own_seeds) or (sees_token and not header.own_token)


def scores_of(run: RunSummary) -> dict[RoundKey, int]:
    """Return the scores of a run's finished rounds."""
    return {key: points for key in run.rounds if (points := run.points(key)) is not None}


@dataclass(frozen=True)
class Resolution:
    """A resolution says how far a comparison that found no difference is from finding one."""

    detectable: float
    """These rounds would have found a gap of this size four times in five."""
    more_rounds: int | None
    """Finding their own gap as often takes this many more of each subject, unless it is 0."""
    more_subjects: int | None = None
    """Subjects take the place of rounds in a claim about other subjects."""
    in_the_usual_round: bool = False
    """Only the room for an unseen kind of round keeps the gap within noise."""


@dataclass(frozen=True)
class Sample:
    """A sample holds each round's score, or its gap to another run's. Subjects weigh the same."""

    values: Scores
    room: Interval
    """A round could be this far below and above the mean."""
    shares_luck: bool = False
    """A Guesser may have drawn the same random numbers in all rounds of one number."""

    @classmethod
    def of_scores(cls, scores: Scores, worst: float, shares_luck: bool = False) -> "Sample":
        mean = fmean(scores.values())
        return cls(scores, (mean, worst - mean), shares_luck)

    @classmethod
    def of_gaps(cls, a: Scores, b: Scores, worst: float, shares_luck: bool = False) -> "Sample":
        """Return B minus A. In a rare round, either side may win at once or lose."""
        first, second = fmean(a.values()), fmean(b.values())
        room = max(worst - first, second), max(worst - second, first)
        return cls({key: b[key] - a[key] for key in a}, room, shares_luck)

    @cached_property
    def mean(self) -> float:
        return fmean(map(fmean, self._by_subject))

    def interval(self, tail: float = TAIL, *, across: bool = False) -> Interval | None:
        """Return the interval for more rounds of these subjects, or `across` others like them.

        The truth lies beyond each end with a chance of `tail`. Too few rounds give no interval.
        """
        if not (seen := self._seen(tail, across)):
            return None
        below, above = map(max, seen, self._unseen(tail, self._observations(across)))
        return self.mean - below, self.mean + above

    def plain_interval(self) -> Interval | None:
        """Return Deep20Bench's stratified Welch interval, which is widened for nothing."""
        return stratified_mean(self._by_subject).ci

    def score_interval(self, *, across: bool = False) -> Interval | None:
        """Return the 95% interval of a mean score, cut to what a round can score."""
        if not (found := self.interval(across=across)):
            return None
        return max(found[0], 0), min(found[1], sum(self.room))

    def error(self, *, across: bool = False) -> float:
        """Return the standard error of the mean, which is 0 for a single observation."""
        groupings = [self._strata(across)]
        if self._goes_by_number:
            groupings.append([self._by_number])
        return max(map(standard_error, filter(_shows_spread, groupings)), default=0)

    def least_gap(self, tail: float, times: float) -> float:
        """Return the smallest mean of this sign that `times` as many rounds would tell from 0."""
        unseen = self._unseen(tail, times * self._observations(across=False))[self.mean < 0]
        return max(z_score(tail) * self.error() / times**0.5, unseen)

    def unseen_subjects(self, tail: float) -> Interval:
        """Return the margins across subjects that no replay of these could narrow."""
        return self._unseen(tail, len(self._by_subject))

    def fewest_subjects(self, tail: float) -> int:
        """Count the subjects that it takes to tell this mean from zero, even if all agree."""
        share = abs(self.mean) / self.room[self.mean < 0]
        return max(2, ceil(log(2 * tail) / log(1 - share))) if share < 1 else 2

    def size_to_show(self, gap: float, tail: float = TAIL, *, across: bool = False) -> int:
        """Count the rounds of each subject that would show a true gap four times in five.

        A claim `across` subjects needs subjects instead, each with as many rounds as these.
        """
        subjects, error, size = len(self._by_subject), self.error(across=across), 1

        def shows(size: int) -> bool:
            observations = size if across else size * subjects
            if across or self._counts_numbers:
                freedom = size - 1
            else:
                freedom = observations - subjects or subjects - 1
            if not freedom:
                return False
            then = error * sqrt(self._size(across) / size)
            margin = max(t_score(tail, freedom) * then, self._unseen(tail, observations)[gap < 0])
            return margin + t_score(1 - _POWER, freedom) * then <= abs(gap)

        while not shows(size):
            size += 1 + size // 50
        return size

    def resolution(self, tail: float = TAIL, *, across: bool = False) -> Resolution | None:
        found, seen = self.interval(tail, across=across), self._seen(tail, across)
        if not (found and seen):
            return None
        margin = self.mean - found[0] if self.mean > 0 else found[1] - self.mean
        detectable = margin + z_score(1 - _POWER) * self.error(across=across)
        # Means that cancel can leave a rounding error in place of zero.
        if abs(self.mean) < 1e-9:
            return Resolution(detectable, None)
        more = max(1, self.size_to_show(self.mean, tail, across=across) - self._size(across))
        is_usual = seen[self.mean < 0] < abs(self.mean) <= margin
        return Resolution(detectable, None if across else more, more if across else None, is_usual)

    def _seen(self, tail: float, across: bool) -> Interval | None:
        """Return the margins below and above that the rounds' own spread asks for."""
        groupings = [self._strata(across)]
        if self._counts_numbers:
            groupings.append([self._by_number])
        if not all(map(_shows_spread, groupings)):
            return None
        margins = [_margins(strata, tail) for strata in groupings]
        return max(below for below, _ in margins), max(above for _, above in margins)

    def _size(self, across: bool) -> int:
        return len(self._by_subject) if across else min(map(len, self._by_subject))

    def _observations(self, across: bool) -> float:
        """Replaying a subject is no evidence about others."""
        subjects = len(self._by_subject)
        return subjects if across else subjects * harmonic_mean(map(len, self._by_subject))

    @property
    def _counts_numbers(self) -> bool:
        return len(self._by_subject) > 1 and (self.shares_luck or self._goes_by_number)

    def _strata(self, across: bool) -> Strata:
        """One round of a subject shows no spread, so that between subjects stands in for it."""
        if across or any(len(own) < 2 for own in self._by_subject):
            return [[fmean(own) for own in self._by_subject]]
        return self._by_subject

    def _unseen(self, tail: float, observations: float) -> Interval:
        """Return how far the mean moves if extreme rounds are as common as they can be unseen.

        This allowance can err on one side only, so it takes both tails.
        """
        share = 1 - (2 * tail) ** (1 / observations)
        return share * self.room[0], share * self.room[1]

    @cached_property
    def _by_subject(self) -> list[list[float]]:
        found = defaultdict(list)
        for (subject, _), value in self.values.items():
            found[subject].append(value)
        return list(found.values())

    @cached_property
    def _by_number(self) -> list[float]:
        """List each number's mean distance from its subjects' means, if every subject has it."""
        means = dict(
            zip(dict.fromkeys(s for s, _ in self.values), map(fmean, self._by_subject), strict=True)
        )
        found = defaultdict(list)
        for (subject, number), value in self.values.items():
            found[number].append(value - means[subject])
        return [fmean(own) for own in found.values() if len(own) == len(means)]

    @cached_property
    def _goes_by_number(self) -> bool:
        """Tell by an F test whether rounds of one number rise and fall together."""
        subjects, numbers = len(self._by_subject), len(self._by_number)
        if min(subjects, numbers) < 2:
            return False
        between = standard_error([self._by_number]) ** 2
        rest = (subjects * standard_error(self._by_subject) ** 2 - between) / (subjects - 1)
        freedom = numbers - 1, (numbers - 1) * (subjects - 1)
        return between > 1e-12 and (rest <= 0 or f_tail(*freedom, between / rest) < _TOGETHER)


def _shows_spread(strata: Strata) -> bool:
    return all(len(group) > 1 for group in strata)


def _margins(strata: Strata, tail: float) -> Interval:
    """Return Welch's margins below and above, with Hall's correction for any strong skew."""
    margin, skew = welch_margin(strata, tail), skewness(strata)
    more = (2 * z_score(tail) ** 2 + 1) / 6 * abs(skew) * standard_error(strata)
    # A few values from a normal curve can look this skewed by chance.
    mild = max(_MILD_SKEW, 2 * 6**0.5 / sum(map(len, strata)))
    if skew < -mild:
        return margin + more, margin
    if skew > mild:
        return margin, margin + more
    return margin, margin
