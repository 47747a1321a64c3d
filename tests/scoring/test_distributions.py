import random

import pytest
from scipy import stats

from harness.scoring.distributions import f_tail, t_score


def test_t_scores_are_those_of_scipy():
    draw = random.Random(0)
    for _ in range(2000):
        tail, freedom = 0.5 * 10 ** draw.uniform(-7, -0.01), 10 ** draw.uniform(0, 5.5)
        assert t_score(tail, freedom) == pytest.approx(stats.t.isf(tail, freedom), rel=1e-6)


def test_the_middle_of_t_is_zero():
    assert t_score(0.5, 3) == 0


def test_f_tails_are_those_of_scipy():
    draw = random.Random(0)
    for _ in range(2000):
        upper, lower = draw.randint(1, 1000), draw.randint(1, 10 ** draw.randint(1, 5))
        ratio = draw.choice([0, 1, 10 ** draw.uniform(-3, 3)])
        expected = stats.f.sf(ratio, upper, lower)
        assert f_tail(upper, lower, ratio) == pytest.approx(expected, rel=1e-7, abs=1e-12)
