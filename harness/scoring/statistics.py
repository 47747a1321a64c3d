"""Estimates with 95% intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import fsum, sqrt
from statistics import NormalDist, fmean

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    value: float
    ci: Interval | None
    """None where the sample is too small to say."""


def stratified_mean(strata: Iterable[Sequence[float]]) -> Estimate:
    """The mean of the strata's means, with a stratified Welch interval."""
    groups = list(strata)
    value = fmean(fmean(group) for group in groups)
    if any(len(group) < 2 for group in groups):
        return Estimate(value, None)
    shares = [(_variance(group) / (len(group) * len(groups) ** 2), len(group)) for group in groups]
    variance = fsum(share for share, _ in shares)
    if variance == 0:
        return Estimate(value, (value, value))
    freedom = variance**2 / fsum(share**2 / (size - 1) for share, size in shares)
    margin = _t_quantile(freedom) * sqrt(variance)
    return Estimate(value, (value - margin, value + margin))


def proportion(hits: float, trials: float) -> Estimate:
    """A share, with Wilson's interval."""
    share, z = hits / trials, NormalDist().inv_cdf(0.975)
    scale = 1 + z**2 / trials
    centre = (share + z**2 / (2 * trials)) / scale
    margin = z * sqrt(share * (1 - share) / trials + z**2 / (4 * trials**2)) / scale
    return Estimate(share, (max(0.0, centre - margin), min(1.0, centre + margin)))


def _variance(sample: Sequence[float]) -> float:
    mean = fmean(sample)
    return fsum((value - mean) ** 2 for value in sample) / (len(sample) - 1)


def _t_quantile(freedom: float) -> float:
    from scipy.special import stdtrit  # Slow to import, and replay never needs it.

    return float(stdtrit(freedom, 0.975))
