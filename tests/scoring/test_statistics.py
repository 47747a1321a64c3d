from random import Random

import pytest
from scipy import stats

from harness.scoring.statistics import (
    Estimate,
    mean_difference,
    proportion,
    resolution,
    stratified_mean,
)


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


def finds_a_gap(gaps):
    low, high = mean_difference(gaps, 51).ci
    assert low < high
    return not low <= 0 <= high


def test_where_most_pairs_differ_the_interval_is_welchs():
    gaps = [[3, 0, -4, 12], [0, 5, 1], [2, 2, 2]]
    assert mean_difference(gaps, 51) == stratified_mean(gaps)
    assert mean_difference([[2, 8], [4]], 51) == Estimate(4.5, None)


def test_without_variance_the_interval_is_over_subjects():
    expected = stats.ttest_1samp([3, -2, 0], 0).confidence_interval()
    assert mean_difference([[3, 3], [-2, -2], [0, 0]], 51).ci == pytest.approx(tuple(expected))


def test_one_varying_subject_does_not_make_the_rest_certain():
    assert not finds_a_gap([[9] * 5, [-2] * 5, [1, 1, 1, 1, 2]])


def test_equal_gaps_count_from_six_pairs_and_ties_never():
    assert [finds_a_gap([[-2] * pairs]) for pairs in (2, 5, 6)] == [False, False, True]
    assert not finds_a_gap([[0] * 5] * 7)


@pytest.mark.parametrize("share", [0.02, 0.05, 0.1, 0.2, 0.4])
@pytest.mark.parametrize("shifts", [[30], range(1, 20), [-20, -3, 3, 20]])
def test_the_interval_covers_where_few_pairs_differ(share, shifts):
    random, truth, covered = Random(1), share * sum(shifts) / len(shifts), 0
    for _ in range(300):
        gaps = [
            [random.choice(shifts) * (random.random() < share) for _ in range(5)] for _ in range(7)
        ]
        low, high = mean_difference(gaps, 51).ci
        covered += low <= truth <= high
    assert covered >= 0.94 * 300


def test_a_clear_gap_in_a_minority_of_pairs_is_found():
    assert finds_a_gap([[0, 0, 0, 6, 9]] * 7)


def test_the_resolution_has_four_fifths_power():
    random = Random(1)

    def draw(gap, rounds):
        return [[random.gauss(gap, 10) for _ in range(rounds)] for _ in range(7)]

    reach = resolution(draw(0, 20), 51, gap=2)
    for gap, rounds in (reach.detectable, 20), (2, reach.rounds):
        assert 0.7 < sum(finds_a_gap(draw(gap, rounds)) for _ in range(300)) / 300 < 0.9


def test_more_rounds_settle_neither_a_tie_nor_a_repeat():
    assert resolution([[1, -1], [3, -3]], 51).rounds is None
    assert resolution([[3, 3], [-2, -2]], 51).rounds is None
    assert resolution([[3], [-2]], 51) is None
