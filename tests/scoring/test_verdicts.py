"""What `compare` and a confirmation may claim, on rounds whose true gaps are known."""

import random

import pytest
from scipy import stats

import harness
from harness import Sourcing
from harness.scoring.confirmation import look
from harness.scoring.sample import Sample
from harness.scoring.sequential import Contest
from harness.store.sweeps import Claim, ConfirmPlan
from tests.support.kinds import kind_of, kinds, scoring
from tests.support.place import Place


async def noisy(view, mean: int, salt: int = 0):
    luck = random.Random(f"{view.opening.stream} {view.opening.number} {mean} {salt}")
    return scoring(view, mean + luck.randint(-2, 2))


async def steady(view, points: int):
    return scoring(view, points + kind_of(view) % 2)


def looked(gap, subjects, most):
    """A held-out confirmation whose winner is `gap(subject)` from a rival that scores 20."""
    contest = Contest(tuple(map(str, range(subjects))), most, 41)
    claim = Claim(by="s", rival="a", winner="b", gap=-3, subjects=50, estimate=False)
    plan = ConfirmPlan(
        claim=claim, runs=("a", "b"), subjects=contest.subjects, most=most, held_out=True
    )
    keys = contest.stages[-1].rounds
    scores = {"a": dict.fromkeys(keys, 20), "b": {key: 20 + gap(int(key[0])) for key in keys}}
    return look(plan, contest, scores)


def test_a_confirmation_goes_by_the_interval_across_subjects():
    found = looked(lambda subject: (-17, 13)[subject % 2], 40, 5)
    assert found.gaps.interval(0.001)[1] < 0 < found.ci[1]
    assert found.verdict == "undecided"


def test_a_confirmation_allows_for_its_repeated_looks():
    found = looked(lambda subject: (-17, 11)[subject % 2], 100, 1)
    gaps = list(found.gaps.values.values())
    plain, corrected = (stats.ttest_1samp(gaps, 0).confidence_interval(c) for c in (0.95, 0.975))
    assert found.ci == pytest.approx(tuple(corrected))
    assert (plain.high < 0, found.verdict) == (True, "undecided")


def test_replays_of_a_few_subjects_narrow_nothing_about_others():
    def across(rounds):
        gaps = {(subject, n): -2 for subject in "abc" for n in range(rounds)}
        return Sample(gaps, (18, 18)).interval(across=True)

    assert across(50) == across(1)
    assert across(50)[1] > 0


def test_too_few_held_out_subjects_are_not_replayed_and_it_says_how_many_would_do(empty, provider):
    def confirmed(place, test):
        kinds(place, provider, 3, test)
        return harness.sweep(place.root, steady, {"points": [5, 1]}, confirm=True).confirmation

    found = confirmed(empty, 3)
    assert (found.status, found.subjects) == ("undecided", 3)
    assert f"about {found.subjects_needed} are needed" in found.unconfirmed[0]
    assert harness.compare(empty.root, *found.runs).pairs[-1].number <= 5
    larger = Place(harness.init(empty.root.with_name("larger"), empty=True).root)
    # Other subjects have a slightly different mean, so the figure is only about right.
    assert confirmed(larger, found.subjects_needed + 1).status == "confirmed"


@pytest.mark.parametrize("test", [0, 30])
def test_compare_gives_a_confirmations_own_interval(empty, provider, test):
    kinds(empty, provider, 12, test)
    found = harness.sweep(empty.root, noisy, {"mean": [7, 3]}, confirm=True).confirmation
    compared = harness.compare(empty.root, *found.runs)
    assert (found.status, compared.stopped_by) == ("confirmed", "confirmation")
    assert (compared.difference, compared.ci) == (found.difference, found.ci)
    mirrored = harness.compare(empty.root, *found.runs[::-1]).ci
    assert mirrored == pytest.approx((-found.ci[1], -found.ci[0]))
    said = "\n".join(map(str, compared.summary("The gap")))
    assert ("For other subjects" in said) == (not test)


def test_compare_finds_no_winner_where_the_sweep_found_none(empty, provider):
    kinds(empty, provider, 12)
    swept = harness.sweep(empty.root, steady, {"points": [2, 1]}, rounds=5)
    compared = harness.compare(empty.root, swept.variants[1].run, swept.variants[0].run)
    assert (swept.winner, compared.within_noise, compared.stopped_by) == (None, True, "sweep")
    assert compared.difference == swept.gap
    a, b = (
        harness.evaluate(empty.root, steady, f"r{n}", params={"points": n}, rounds=5).runs[0].run
        for n in (2, 1)
    )
    assert harness.compare(empty.root, a, b).within_noise is False


def test_a_steady_gap_is_a_lead_in_the_usual_round_until_the_rounds_it_names(empty, provider):
    kinds(empty, provider, 7, limit=50)

    def compared(rounds):
        for name, points in ("a", 3), ("b", 1):
            harness.evaluate(empty.root, steady, name, params={"points": points}, rounds=rounds)
        return harness.compare(empty.root, "a", "b")

    first = compared(5)
    assert (first.within_noise, first.ci_official) == (True, (-2, -2))
    assert "b is ahead in the usual round, but a rare lost round could undo that" in first.verdict
    assert compared(4 + first.undecided.more_rounds).within_noise is True
    assert compared(5 + first.undecided.more_rounds).within_noise is False


def test_a_lead_across_panels_is_hedged(empty, provider):
    kinds(empty, provider, 6, rounds=5)
    harness.evaluate(empty.root, steady, "a", params={"points": 9})
    empty.edit("harness.toml", 'model = "m"', 'model = "other"')

    def guess(view):
        return harness.Ask("Is it new?") if view.turn == 1 else scoring(view, 1)

    found = harness.evaluate(empty.root, guess, "b", against="a", sourcing=Sourcing(live=True))
    assert found.comparison.verdict.startswith("b leads across panels.")
    assert "95%" not in found.comparison.headline
    assert "B leads across panels" in empty.text("compare", "a", "b", "rulings")


def test_a_leader_that_names_its_subjects_is_flagged(empty, provider):
    kinds(empty, provider, 6, rounds=5)
    empty.edit("subjects/all.csv", "S0,", "Marie Curie,")
    source = (
        "from tests.support.kinds import scoring\ndef guess(view):\n    return scoring(view, {})"
    )
    for name, text in ("a", source.format(9)), ("b", source.format(1) + "  # Marie Curie"):
        empty.write(f"{name}.py", text)
        empty.run("eval", "--guesser", f"{name}.py:guess", "--run", name, "--live")
    assert harness.compare(empty.root, "a", "b").verdict.startswith(
        "b leads, but its Guesser names"
    )


def test_the_price_of_a_gain_comes_from_the_runs_spread_and_cost(empty, provider):
    kinds(empty, provider, 4)
    run = harness.record(empty.root, noisy, "a", params={"mean": 4}, rounds=3).runs[0]
    small, large = (harness.price_gain(empty.root, "a", gain) for gain in (0.5, 2))
    assert small.rounds == 4 * small.rounds_per_subject > large.rounds > 12
    paid = run.cost.questions + run.cost.validator
    assert large.cost == pytest.approx((2 * large.rounds - 12) * paid / 12)
    assert empty.json("compare", "a", "--gain", 2)["rounds"] == large.rounds
    assert "takes one run" in empty.text("compare", "a", "rulings", "--gain", 2, status=2)
    assert "or give --gain" in empty.text("compare", "a", status=2)
    for gain in 0, -1, 30, float("nan"):
        with pytest.raises(harness.HarnessError, match="gain"):
            harness.price_gain(empty.root, "a", gain)


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize(("spread", "gain"), [(2.4, 2), (5, 2), (8, 3)])
def test_the_rounds_for_a_gain_show_it_four_times_in_five(spread, gain, is_shared):
    draw = random.Random(1)

    def gaps(rounds):
        keys = [(str(subject), n) for subject in range(7) for n in range(rounds)]
        return Sample(
            {key: draw.gauss(-gain, 2**0.5 * spread) for key in keys}, (39, 39), is_shared
        )

    rounds = gaps(300).size_to_show(-gain)
    assert 0.7 <= sum(gaps(rounds).interval()[1] < 0 for _ in range(200)) / 200 <= 0.92
