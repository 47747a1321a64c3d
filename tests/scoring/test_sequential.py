from random import Random

import pytest

from harness.scoring.sequential import MOST_ROUNDS, decide, stages


def table(score, variants, subjects, most):
    return {
        name: {str(s): {n: score(name, s, n) for n in range(1, most + 1)} for s in range(subjects)}
        for name in variants
    }


def noisy(seed, means, subjects=7, most=MOST_ROUNDS):
    random = Random(seed)
    return table(lambda name, *_: round(random.gauss(means[name], 6)), means, subjects, most)


def sweep(scores, most=MOST_ROUNDS):
    return decide(scores, list(scores["a"]), 51, most)


def deterministic(**rows):
    return sweep(table(lambda name, s, _: rows[name][s], rows, len(rows["a"]), MOST_ROUNDS))


def test_stages_grow_to_the_maximum():
    assert stages(7) == [2, 3, 5, 7, 10, 14, 20, 28, 40, 50]
    assert [stages(1, most) for most in (1, 2, 6)] == [[1], [2], [5, 6]]


def test_a_better_variant_wins_early():
    decision = sweep(noisy(1, {"a": 20, "b": 16, "c": 20, "d": 35}))
    assert (decision.winner, decision.dropped["d"]) == ("b", 2)
    assert decision.rounds <= 20


@pytest.mark.parametrize(("variants", "subjects", "most"), [("ab", 2, 20), ("abcdefgh", 3, 4)])
def test_equal_variants_seldom_get_a_winner(variants, subjects, most):
    means = dict.fromkeys(variants, 20)
    decisions = [sweep(noisy(seed, means, subjects, most), most) for seed in range(400)]
    assert sum(decision.winner is not None for decision in decisions) <= 20


def test_stage_by_stage_ends_as_with_every_round_at_hand():
    full = noisy(2, {"a": 20, "b": 18, "c": 24})
    seen = {name: {subject: {} for subject in rows} for name, rows in reversed(full.items())}
    while (decision := sweep(seen)).status == "playing":
        for name in decision.level:
            assert sweep(seen) == decision
            for subject, rounds in full[name].items():
                seen[name][subject] = {n: rounds[n] for n in range(1, decision.rounds + 1)}
    assert decision == sweep(full)


def test_without_a_winner_it_says_what_would_settle_it():
    decision = sweep(noisy(1, {"a": 20, "b": 19}, most=3), 3)
    assert (decision.status, decision.winner, len(decision.level)) == ("maximum", None, 2)
    assert decision.resolution.detectable > 1
    assert decision.more_rounds == decision.resolution.rounds - 3
    single = sweep(noisy(1, {"a": 20, "b": 40}, most=1), 1)
    assert (single.status, single.resolution, single.more_rounds) == ("maximum", None, None)


@pytest.mark.parametrize(
    ("a", "b", "winner"),
    [
        ([5], [4], "b"),
        ([5, 9, 7], [3, 7, 5], "b"),
        ([5, 9, 17], [3, 7, 5], "b"),
        ([5, 9, 7], [5, 9, 7], None),
        ([1, 4, 2], [4, 2, 2], None),
        ([9] * 7, [3, 3, 4, 3, 2, 3, 10], "b"),
    ],
)
def test_deterministic_variants_stop_at_the_first_look(a, b, winner):
    decision = deterministic(a=a, b=b)
    assert (decision.winner, decision.rounds) == (winner, stages(len(a))[0])
    assert decision.more_rounds is None


def test_twins_stay_level_when_the_rest_are_dropped():
    decision = deterministic(a=[4, 6], b=[4, 6], c=[5, 7])
    assert (decision.status, decision.level) == ("hopeless", ("a", "b"))


def test_shared_seeds_show_a_small_gap_at_once():
    def score(name, subject, number):
        return Random(100 * subject + number).randint(5, 40) + (name == "a")

    decision = sweep(table(score, "ab", 7, MOST_ROUNDS))
    assert (decision.winner, decision.rounds) == ("b", 2)


def test_variants_that_vary_alike_are_hopeless():
    def score(name, subject, number):
        return 10 + number % 3

    decision = sweep(table(score, "ab", 7, MOST_ROUNDS))
    assert (decision.status, decision.rounds, decision.more_rounds) == ("hopeless", 28, None)


def test_one_variant_is_refused():
    with pytest.raises(ValueError, match="two variants"):
        decide({"a": {}}, ["s"], 51)
