import pytest
from scipy import stats

from harness.scoring.statistics import Estimate, proportion, stratified_mean


def test_two_strata_agree_with_welchs_test():
    a, b = [3, 9, 4, 12], [20, 51, 33]
    low, high = stats.ttest_ind(a, [-value for value in b], equal_var=False).confidence_interval()
    assert stratified_mean([a, b]).ci == pytest.approx((low / 2, high / 2))


def test_no_variance_is_a_point_and_one_round_is_no_interval():
    assert stratified_mean([[2, 2], [4, 4]]) == Estimate(3, (3, 3))
    assert stratified_mean([[2, 8], [4]]) == Estimate(4.5, None)


def test_a_proportion_has_wilsons_interval():
    expected = stats.binomtest(2, 146).proportion_ci(method="wilson")
    assert proportion(2, 146).ci == pytest.approx(tuple(expected))
