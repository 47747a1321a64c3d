"""This module gives estimates with 95% intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import fsum, sqrt
from statistics import NormalDist, fmean

from harness.scoring.distributions import t_score

Interval = tuple[float, float]
Strata = Sequence[Sequence[float]]

TAIL = 0.025
"""The truth lies beyond one end of a 95% interval with this chance."""


@dataclass(frozen=True)
class Estimate:
    value: float
    ci: Interval | None
    """The interval is None where the sample is too small to give one."""


def stratified_mean(strata: Iterable[Sequence[float]]) -> Estimate:
    """Return the mean of the strata's means, with Deep20Bench's stratified Welch interval."""
    groups = list(strata)
    value = fmean(fmean(group) for group in groups)
    if any(len(group) < 2 for group in groups):
        return Estimate(value, None)
    margin = welch_margin(groups, TAIL)
    return Estimate(value, (value - margin, value + margin))


def proportion(hits: float, trials: float) -> Estimate:
    """Return a share, with Wilson's interval."""
    share, z = hits / trials, z_score(TAIL)
    scale = 1 + z**2 / trials
    centre = (share + z**2 / (2 * trials)) / scale
    margin = z * sqrt(share * (1 - share) / trials + z**2 / (4 * trials**2)) / scale
    return Estimate(share, (max(0.0, centre - margin), min(1.0, centre + margin)))


def z_score(tail: float) -> float:
    """Return what a standard normal value exceeds with a chance of `tail`."""
    return NormalDist().inv_cdf(1 - tail)


def welch_margin(strata: Strata, tail: float) -> float:
    shares = _shares(strata)
    if not (variance := fsum(shares)):
        return 0
    parts = (share**2 / (len(group) - 1) for share, group in zip(shares, strata, strict=True))
    return t_score(tail, variance**2 / fsum(parts)) * sqrt(variance)


def standard_error(strata: Strata) -> float:
    """Return the standard error of the mean of the strata's means."""
    return sqrt(fsum(_shares(strata)))


def skewness(strata: Strata) -> float:
    """Return the skewness of the mean of the strata's means. Strata of two values show none."""
    if not (error := standard_error(strata)):
        return 0
    third = fsum(_moment(g, 3) / (len(g) * (len(g) - 1) * (len(g) - 2)) for g in strata if g[2:])
    return third / (len(strata) * error) ** 3


def _shares(strata: Strata) -> list[float]:
    """Return what each stratum adds to the variance of the mean."""
    return [
        _moment(group, 2) / ((len(group) - 1) * len(group) * len(strata) ** 2) for group in strata
    ]


def _moment(sample: Sequence[float], power: int) -> float:
    mean = fmean(sample)
    return fsum((value - mean) ** power for value in sample)
