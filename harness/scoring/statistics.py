"""Estimates with 95% intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, fsum, hypot, sqrt
from statistics import NormalDist, fmean

Interval = tuple[float, float]
Strata = Sequence[Sequence[float]]

_TAIL = 0.025
_POWER = 0.8
_UNSEEN = 0.6
"""The size to expect of a gap before any is seen, as a share of a lost round's score."""


@dataclass(frozen=True)
class Estimate:
    value: float
    ci: Interval | None
    """None where the sample is too small to say."""


@dataclass(frozen=True)
class Resolution:
    """What a comparison that found no difference can still say."""

    detectable: float
    """The gap that these rounds would have found four times in five."""
    rounds: int | None
    """Rounds of each subject, in all and no fewer than these, to find the gap in question as
    often. None if that gap is zero, or if no subject's gaps vary, so that rounds only repeat."""


def stratified_mean(strata: Iterable[Sequence[float]]) -> Estimate:
    """The mean of the strata's means, with a stratified Welch interval."""
    groups = list(strata)
    value = fmean(fmean(group) for group in groups)
    if any(len(group) < 2 for group in groups):
        return Estimate(value, None)
    margin = _welch_margin(groups, _TAIL)
    return Estimate(value, (value - margin, value + margin))


def mean_difference(strata: Iterable[Sequence[float]], failure_score: float) -> Estimate:
    """The mean over subjects of paired gaps. Its interval never has zero width."""
    groups = list(strata)
    value = fmean(fmean(group) for group in groups)
    if any(len(group) < 2 for group in groups):
        return Estimate(value, None)
    margin = difference_margin(groups, failure_score)
    return Estimate(value, (value - margin, value + margin))


def difference_margin(gaps: Strata, failure_score: float, tail: float = _TAIL) -> float:
    """How far the mean gap may be off, with a chance of `tail` on each side.

    Welch's margin trusts the spread that it sees, so it is widened where most pairs tie or most
    subjects show no spread. Every subject needs two gaps.
    """
    means = [fmean(group) for group in gaps]
    if not any(map(varies, gaps)) and varies(means):
        return _welch_margin([means], tail)
    margins = [_welch_margin(gaps, tail)]
    if unseen := _unseen(gaps, failure_score):
        margins.append(unseen + z_score(tail) * hypot(standard_error(gaps), unseen))
    if 2 * sum(map(varies, gaps)) < len(gaps):
        # This share of pairs could go the other way and yet not have shown: the sign test.
        contrary = 1 - tail ** (1 / sum(map(len, gaps)))
        margins.append(2 * contrary * abs(fmean(means)))
        if varies(means):
            margins.append(_welch_margin([means], tail))
    return max(margins)


def resolution(
    gaps: Strata, failure_score: float, gap: float | None = None, tail: float = _TAIL
) -> Resolution | None:
    """What these pairs could find, and what would settle `gap`, by default the one they show."""
    played = min(map(len, gaps))
    if played < 2:
        return None
    if gap is None:
        gap = fsum(map(fmean, gaps)) / len(gaps)
    error = hypot(standard_error(gaps), _unseen(gaps, failure_score))
    detectable = difference_margin(gaps, failure_score, tail) + z_score(1 - _POWER) * error
    # Means that cancel can leave a rounding error in place of zero.
    if abs(gap) < 1e-9 or not any(map(varies, gaps)):
        return Resolution(detectable, None)
    needed = ceil(played * ((z_score(tail) + z_score(1 - _POWER)) * error / gap) ** 2)
    return Resolution(detectable, max(needed, played + 1) if abs(gap) < detectable else played)


def proportion(hits: float, trials: float) -> Estimate:
    """A share, with Wilson's interval."""
    share, z = hits / trials, NormalDist().inv_cdf(0.975)
    scale = 1 + z**2 / trials
    centre = (share + z**2 / (2 * trials)) / scale
    margin = z * sqrt(share * (1 - share) / trials + z**2 / (4 * trials**2)) / scale
    return Estimate(share, (max(0.0, centre - margin), min(1.0, centre + margin)))


def standard_error(strata: Strata) -> float:
    """Of the mean of the strata's means."""
    return sqrt(fsum(_shares(strata)))


def varies(sample: Sequence[float]) -> bool:
    return min(sample) != max(sample)


def z_score(tail: float) -> float:
    """What a standard normal value exceeds with a chance of `tail`."""
    return NormalDist().inv_cdf(1 - tail)


def _unseen(gaps: Strata, failure_score: float) -> float:
    """How far one more differing pair would move the mean, or zero if most pairs differ.

    A few gaps say little of how large the next may be, so they are pooled with two large gaps.
    """
    seen = [gap for group in gaps for gap in group if gap]
    if 2 * len(seen) > sum(map(len, gaps)):
        return 0
    sizes = [*seen, *[_UNSEEN * failure_score] * 2]
    size = hypot(*sizes) / sqrt(len(sizes))
    return size / (len(gaps) * min(map(len, gaps)))


def _welch_margin(strata: Strata, tail: float) -> float:
    shares = _shares(strata)
    variance = fsum(shares)
    if variance == 0:
        return 0
    freedom = variance**2 / fsum(
        share**2 / (len(group) - 1) for share, group in zip(shares, strata, strict=True)
    )
    return _t_score(freedom, tail) * sqrt(variance)


def _shares(strata: Strata) -> list[float]:
    """What each stratum adds to the variance of the mean."""
    return [_variance(group) / (len(group) * len(strata) ** 2) for group in strata]


def _variance(sample: Sequence[float]) -> float:
    mean = fmean(sample)
    return fsum((value - mean) ** 2 for value in sample) / (len(sample) - 1)


def _t_score(freedom: float, tail: float) -> float:
    from scipy.special import stdtrit  # Slow to import, and replay never needs it.

    return float(stdtrit(freedom, 1 - tail))
