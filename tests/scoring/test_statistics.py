from random import Random

import pytest
from scipy import stats

from harness.scoring.sample import Sample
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


def sample(gaps, **options):
    values = {(str(s), n): gap for s, row in enumerate(gaps) for n, gap in enumerate(row)}
    return Sample(values, (39, 39), **options)


def finds_a_gap(gaps):
    low, high = sample(gaps).interval()
    assert low < high
    return not low <= 0 <= high


def test_where_gaps_are_plain_the_intervals_are_welchs_and_students():
    gaps = [[shift + gap for gap in (-20, -9, 0, 9, 20)] for shift in range(0, 35, 5)]
    gaps = [row[n % 5 :] + row[: n % 5] for n, row in enumerate(gaps)]
    assert sample(gaps).interval() == pytest.approx(stratified_mean(gaps).ci)
    across = stats.ttest_1samp([*range(0, 35, 5)] * 20, 0).confidence_interval()
    means = [[mean] for mean in range(0, 35, 5)] * 20
    assert sample(means).interval(across=True) == pytest.approx(tuple(across))


def test_one_round_of_each_subject_gives_an_interval_and_one_round_none():
    assert finds_a_gap([[5]] * 30)
    assert sample([[5]]).interval() is None


def test_a_few_equal_gaps_prove_nothing_and_many_do():
    assert [finds_a_gap([[-2] * pairs]) for pairs in (6, 30, 70)] == [False, False, True]
    assert not finds_a_gap([[0] * 50] * 7)


def test_rounds_that_shared_a_seed_count_once():
    gaps = [[12, -3, 9, 2, 5]] * 30
    expected = stats.ttest_1samp(gaps[0], 0).confidence_interval()
    for shares_luck in (True, False):
        assert sample(gaps, shares_luck=shares_luck).interval() == pytest.approx(tuple(expected))
    assert sample([[5]] * 30, shares_luck=True).interval() is None


@pytest.mark.parametrize("share", [0.02, 0.1, 0.4, 1])
@pytest.mark.parametrize("shifts", [[30], range(1, 20), [-20, -3, 3, 20], [*[-1, 1] * 15, 39]])
def test_the_interval_covers_where_gaps_are_few_or_one_is_huge(share, shifts):
    random, truth, covered = Random(1), share * sum(shifts) / len(shifts), 0
    for _ in range(500):
        gaps = [
            [random.choice(shifts) * (random.random() < share) for _ in range(5)] for _ in range(7)
        ]
        low, high = sample(gaps).interval()
        covered += low <= truth <= high
    assert covered >= 0.93 * 500


def test_the_resolution_has_four_fifths_power():
    random = Random(1)

    def draw(gap, rounds):
        return [[random.gauss(gap, 10) for _ in range(rounds)] for _ in range(7)]

    first = sample(draw(0, 20))
    shifted = sample(
        [[first.values[str(s), n] - first.mean + 1.5 for n in range(20)] for s in range(7)]
    )
    reach = shifted.resolution()
    for gap, rounds in (reach.detectable, 20), (1.5, 20 + reach.more_rounds):
        assert 0.65 < sum(finds_a_gap(draw(gap, rounds)) for _ in range(200)) / 200 < 0.9


def test_more_rounds_do_not_settle_a_tie():
    assert sample([[1, -1], [3, -3]]).resolution().more_rounds is None
