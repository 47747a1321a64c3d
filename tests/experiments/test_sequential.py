from itertools import product
from random import Random

import pytest

from harness.experiments.sequential import Contest


def contest(subjects=7, most=50):
    return Contest(tuple(map(str, range(subjects))), most, 51)


def table(score, variants, of):
    keys = list(product(of.subjects, range(1, of.most + 1)))
    return {name: {key: score(name, *key) for key in keys} for name in variants}


def noisy(seed, means, of):
    random = Random(seed)
    return table(lambda name, *_: round(random.gauss(means[name], 6)), means, of)


def sizes(of):
    return [(len(stage.subjects), len(stage.numbers)) for stage in of.stages]


def test_stages_add_subjects_before_rounds():
    assert sizes(contest(7, 10)) == [(7, 2), (7, 3), (7, 5), (7, 7), (7, 10)]
    assert sizes(contest(50, 3)) == [(16, 1), (23, 1), (33, 1), (50, 1), (50, 2), (50, 3)]
    assert sizes(contest(1, 14)) == [(1, 14)]


def test_the_looks_share_the_risk_out():
    for of in contest(), contest(300, 3), contest(1, 2):
        assert sum(of.tail(stage, 0.05) for stage in of.stages) == pytest.approx(0.05)


def test_a_better_variant_wins_early():
    decision = contest().decide(noisy(1, {"a": 20, "b": 16, "c": 20, "d": 40}, contest()))
    assert (decision.winner, decision.reached["d"].numbers) == ("b", (1, 2))
    assert len(decision.stage.numbers) <= 20


@pytest.mark.parametrize(("variants", "subjects", "most"), [("ab", 7, 20), ("abcdefgh", 30, 2)])
def test_equal_variants_seldom_get_a_winner(variants, subjects, most):
    of, means = contest(subjects, most), dict.fromkeys(variants, 20)
    assert sum(of.decide(noisy(seed, means, of)).winner is not None for seed in range(100)) <= 5


def test_stage_by_stage_ends_as_with_every_round_at_hand():
    of = contest()
    full = noisy(2, {"a": 20, "b": 18, "c": 24}, of)
    seen = {name: {} for name in full}
    while (decision := of.decide(seen)).status == "playing":
        for name in decision.level:
            assert of.decide(seen) == decision
            seen[name] = {key: full[name][key] for key in decision.stage.rounds}
    assert decision == of.decide(full)


def test_without_a_winner_it_says_what_would_settle_it():
    of = contest(most=2)
    decision = of.decide(noisy(1, {"a": 20, "b": 19}, of))
    assert (decision.status, decision.winner, len(decision.level)) == ("maximum", None, 2)
    assert decision.resolution.detectable > 1
    assert decision.resolution.more_rounds > 3


def test_twins_stop_at_once_and_stay_level():
    decision = contest().decide(table(lambda _, s, n: 10 + n % 3, "ab", contest()))
    assert (decision.status, decision.level) == ("hopeless", ("a", "b"))
    assert decision.stage == contest().stages[0]


def test_a_variant_that_has_not_lost_yet_is_no_winner():
    def score(name, subject, number):
        return 2 if name == "steady" else 51 if number % 15 == 0 else 1

    assert contest().decide(table(score, ["gambler", "steady"], contest())).winner != "gambler"
