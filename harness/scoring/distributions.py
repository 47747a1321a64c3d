"""This module computes the tails of the t and F distributions.

SciPy has them, but importing it takes longer than most commands that show an interval.
"""

from itertools import count
from math import exp, lgamma, log, log1p, sqrt
from statistics import NormalDist

_PRECISION = 1e-14


def t_score(tail: float, freedom: float) -> float:
    """Return what Student's t exceeds with a chance of `tail`, which is at most a half."""
    # The normal score lies below and the tail is convex, so Newton's steps only ever rise.
    score = NormalDist().inv_cdf(1 - tail)
    log_peak = -_log_beta(freedom / 2, 0.5) - log(sqrt(freedom))
    while True:
        density = exp(log_peak - (freedom + 1) / 2 * log1p(score**2 / freedom))
        step = (f_tail(1, freedom, score**2) / 2 - tail) / density
        score += step
        if step <= sqrt(_PRECISION) * score:
            return score


def f_tail(upper_freedom: float, lower_freedom: float, ratio: float) -> float:
    """Return the chance that a value of the F distribution exceeds `ratio`."""
    share = lower_freedom / (lower_freedom + upper_freedom * ratio)
    return _incomplete_beta(lower_freedom / 2, upper_freedom / 2, share)


def _incomplete_beta(a: float, b: float, x: float) -> float:
    """Compute the regularised function by Lentz's method on its fraction (DLMF 8.17.22)."""
    if x in (0, 1):
        return x
    if x > (a + 1) / (a + b + 2):
        # The fraction converges quickly only below that point.
        return 1 - _incomplete_beta(b, a, 1 - x)
    fraction, numerators, denominators = 1.0, 1.0, 0.0
    for step in count(1):
        half = step // 2
        term = -(a + half) * (a + b + half) if step % 2 else half * (b - half)
        term *= x / ((a + step - 1) * (a + step))
        numerators = 1 + term / numerators
        denominators = 1 / (1 + term * denominators)
        fraction *= numerators * denominators
        if abs(numerators * denominators - 1) < _PRECISION:
            break
    return exp(a * log(x) + b * log1p(-x) - _log_beta(a, b)) / (a * fraction)


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)
