"""These tests check the claims of `compare` and confirmation on rounds with known true gaps."""

import asyncio
import json
import random
import shutil

import pytest
from scipy import stats

import harness
from harness import Sourcing
from harness.experiments.confirmation import look
from harness.experiments.plans import Claim, ConfirmPlan
from harness.experiments.sequential import Contest
from harness.phrases import span
from harness.scoring.sample import Sample
from tests.support.kinds import kind_of, kinds, noisy, scoring, steady
from tests.support.place import Place


def looked(gap, subjects, most):
    """Judge a held-out confirmation whose winner is `gap(subject)` from a rival's 20."""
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
    said = "\n".join(map(str, compared.summary()))
    assert ("For new subjects" in said) == (not test)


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
    assert found.comparison.verdict.startswith("b leads across panels")
    assert "95%" not in found.comparison.headline
    assert "ahead across panels" in empty.text("compare", "a", "b", "rulings")


def test_a_confirmation_before_a_guest_panel_says_so(empty, provider):
    kinds(empty, provider, 4, 12)
    empty.edit("harness.toml", 'model = "m"', 'model = "other"')
    source = (
        "from harness import Ask\nfrom tests.support.kinds import scoring\n"
        "def guess(view, n):\n    return Ask('New?') if view.turn == 1 else scoring(view, n)\n"
    )
    empty.write("g.py", source)
    words = "sweep", "--guesser", "g.py:guess", "--param", "n=12,1", "--rounds", 1, "--live"
    cited = empty.json(*words, "--confirm")["confirmation"]["citation"]
    assert (cited.startswith("Confirmed across panels: "), "95%" in cited) == (True, False)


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
        "b leads, but its code or prompt holds"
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


def tokens_in(place, run):
    store = place.workspace.store()
    rounds = list(store.rounds(store.paths(run)))
    assert all(played.opening.token in played.header.guesser.begin for played in rounds)
    return {played.header.key: played.opening.token for played in rounds}


def test_each_subject_has_its_own_token_which_replays_and_forks_keep(empty, provider):
    kinds(empty, provider, 5, rounds=2, categories=1)
    seen = set()

    async def guess(view):
        seen.add(json.loads(view.messages[1]["content"])["variation_token"])
        return scoring(view, 1)

    harness.evaluate(empty.root, guess, "a")
    tokens = tokens_in(empty, "a")
    assert (len(seen), seen) == (10, set(tokens.values()))
    harness.evaluate(empty.root, guess, "b", against="a")
    assert tokens_in(empty, "b") == tokens
    for run in harness.fork(empty.root, "a/s3/2", 1, "NO", guess, times=2).runs:
        assert set(tokens_in(empty, run.run).values()) == {tokens["s3", 2]}
    empty.edit("harness.toml", 'edition = "e"', 'edition = "e"\nbase_seed = 1')
    harness.evaluate(empty.root, guess, "c")
    assert len(seen) == 20


def test_the_benchmarks_editions_share_a_token_so_one_round_of_each_is_one_observation(
    empty, provider
):
    kinds(empty, provider, 30)
    options = {"split": "train", "sourcing": Sourcing(edition="1.0", answers_from="rulings")}
    for name, points in ("a", 20), ("b", 1):
        harness.evaluate(empty.root, steady, name, params={"points": points}, rounds=1, **options)
    assert len(set(tokens_in(empty, "a").values())) == 1
    compared = harness.compare(empty.root, "a", "b")
    assert (compared.difference, compared.ci, compared.within_noise) == (-19, None, None)
    assert "In both runs, the subjects shared their luck" in compared.caveats[0]
    assert "An interval needs two rounds" in empty.text("score", "a")
    once, thrice = (
        harness.sweep(empty.root, steady, {"points": [20, 1]}, rounds=n, **options) for n in (1, 3)
    )
    assert (once.status, once.shares_luck, thrice.winner) == ("maximum", True, {"points": 1})


def as_an_earlier_release(monkeypatch):
    monkeypatch.setattr("harness.store.cassette.FORMAT", 3)
    monkeypatch.setattr("harness.engine.spec.EDITIONS", ["e"])


def test_an_earlier_releases_sweep_keeps_its_winner_with_a_caution(empty, provider, monkeypatch):
    as_an_earlier_release(monkeypatch)
    kinds(empty, provider, 16)
    harness.sweep(empty.root, steady, {"points": [9, 1]}, rounds=1)
    monkeypatch.undo()
    assert "points=1 leads on shared tokens, ahead of points=9 by 8.00" in empty.text("runs")


def test_a_redrawn_split_does_not_hold_out_what_a_sweep_has_played(empty, provider):
    kinds(empty, provider, 6, 2)
    harness.sweep(empty.root, steady, {"points": [9, 1]}, rounds=2)
    shutil.rmtree(empty.root / "sweeps")
    sheet = empty.root / "subjects/all.csv"
    swapped = (
        sheet.read_text().replace("train", "x").replace("test", "train").replace(",x", ",test")
    )
    renamed = swapped.replace(",split", ",split,aliases").replace(
        "S0,kind_0,Subject 0.,test", "New,kind_0,Subject 0.,test,S0"
    )
    sheet.write_text(renamed)
    swept = harness.sweep(empty.root, steady, {"points": [9, 1]}, rounds=2, confirm=True)
    found = swept.confirmation
    assert (found.status, found.held_out, found.runs) == ("undecided", False, ())
    assert "already played 6 of the `test` subjects" in found.unconfirmed[0]


def test_uses_are_counted_in_the_cassettes_and_a_later_sweep_revokes_no_verdict(empty, provider):
    kinds(empty, provider, 4, 12)

    def confirmed(points):
        params = {"points": [points, 1]}
        return harness.sweep(empty.root, steady, params, rounds=1, confirm=True).confirmation

    confirmed(12)
    shutil.rmtree(empty.root / "sweeps")
    assert confirmed(13).test_uses == 2
    sheet = empty.root / "subjects/all.csv"
    sheet.write_text(sheet.read_text().replace("test", "train"))
    harness.sweep(empty.root, steady, {"points": [2, 1]}, rounds=1)
    assert "Confirmed: points=1 minus points=13" in empty.text("runs")


def test_a_confirmation_gives_a_paragraph_to_cite(empty, provider):
    kinds(empty, provider, 4, 12)
    empty.write("g.py", "from tests.support.kinds import steady\n")
    words = "sweep", "--guesser", "g.py:steady", "--param", "points=12,1", "--confirm"
    found = empty.json(*words)["confirmation"]
    cited, (panel,) = found["citation"], empty.json("score", "rulings")["runs"][0]["panels"]
    parts = "g.py:steady points=1 ", "g.py:steady points=12", "-11.00", span(found["ci"], "+.2f")
    more = "12 held-out subjects", " rounds (", panel, "$0.00", f"`harness {' '.join(words)}`"
    assert [part for part in (*parts, *more) if part not in cited] == []
    assert cited in empty.run(*words).stdout.splitlines()
    empty.run("report")
    assert "The Guessers were" in next(empty.root.rglob("experiments.html")).read_text()


def test_a_run_has_one_score_though_a_sweep_played_spare_rounds_of_it(empty, provider, monkeypatch):
    monkeypatch.setattr("harness.experiments.stages._PATIENCE_SECONDS", -1)
    kinds(empty, provider, 12)

    async def slow(view, mean: int):
        await asyncio.sleep(0.01 * (kind_of(view) == 11))
        return await noisy(view, mean)

    swept = harness.sweep(empty.root, slow, {"mean": [14, 3]}, limits=harness.Limits(jobs=8))
    scores = {variant.run: variant.score for variant in swept.variants}
    named = harness.score(empty.root, list(scores)).runs
    assert any(run.extras for run in named)
    for runs in swept.runs, named:
        assert {run.run: run.score for run in runs} == scores


def test_every_result_counts_the_wins_by_another_name(empty, provider):
    kinds(empty, provider, 3)
    empty.edit("subjects/all.csv", "S0,", "It,")
    empty.write("g.py", "from tests.support.kinds import steady\n")
    play = "--guesser", "g.py:steady", "--live", "--rounds", 1, "--param"
    said = 'won by a name that is not the subject\'s, such as "It" for S1'
    assert f"2 rounds were {said}" in empty.text("eval", *play, "points=1", "--run", "a")
    assert f"2 rounds were {said}" in empty.text("score", "a")
    assert f"4 rounds were {said}" in empty.text("sweep", *play, "points=1,2")
    empty.run("eval", *play, "points=2", "--run", "b")
    assert f"4 rounds were {said}" in empty.text("compare", "a", "b")


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ('edition = "e"', 'edition = "e"\nbase_seed = 7', "base_seed"),
        ("streak_limit = 1", "streak_limit = 2", "streak_limit"),
    ],
)
def test_another_base_seed_or_streak_limit_makes_another_run(empty, provider, old, new, part):
    kinds(empty, provider, 2)

    def play(name=None):
        return harness.evaluate(empty.root, steady, name, params={"points": 1}).runs[0].run

    first = play()
    play("named")
    empty.edit("harness.toml", old, new)
    second = play()
    assert second != first
    with pytest.raises(harness.HarnessError, match=part):
        play("named")
    if part == "streak_limit":
        with pytest.raises(harness.HarnessError, match="Compare runs of one edition"):
            harness.compare(empty.root, first, second)


def test_an_earlier_releases_confirmation_plays_on_to_a_verdict(empty, provider, monkeypatch):
    as_an_earlier_release(monkeypatch)
    kinds(empty, provider, 16, 16)
    with monkeypatch.context() as patched:
        patched.setattr("harness.experiments.confirmation.shares_luck", lambda run: False)
        patched.setattr("harness.experiments.confirming.will_share_luck", lambda *_: False)
        before = harness.sweep(empty.root, steady, {"points": [12, 1]}, rounds=1, confirm=True)
    monkeypatch.undo()
    after = harness.sweep(empty.root, steady, {"points": [12, 1]}, rounds=1, confirm=True)
    assert (after.finished, after.confirmation.status) == (True, "confirmed")
    assert after.confirmation.runs == before.confirmation.runs


def test_an_earlier_releases_sweep_keeps_one_rule_when_it_is_resumed(empty, provider, monkeypatch):
    as_an_earlier_release(monkeypatch)
    kinds(empty, provider, 16)
    harness.sweep(empty.root, steady, {"points": [9, 1]}, rounds=3)
    monkeypatch.undo()
    for unplayed in empty.root.glob("cassettes/sweep-*/s0/1.jsonl"):
        unplayed.unlink()
    swept = harness.sweep(empty.root, steady, {"points": [9, 1]}, rounds=3)
    assert (swept.status, swept.hedge) == ("decided", "on shared tokens")


def test_confirming_again_on_more_subjects_is_another_use_of_the_earlier_ones(empty, provider):
    def confirmed():
        params = {"points": [3, 1]}
        return harness.sweep(empty.root, steady, params, rounds=1, confirm=True).confirmation

    kinds(empty, provider, 4, 3)
    assert confirmed().test_uses == 1
    sheet = empty.root / "subjects/all.csv"
    sheet.write_text(sheet.read_text() + "S7,kind_7,Subject 7.,test\n")
    assert confirmed().test_uses == 2


def compared_everywhere(place):
    """Compare the runs a and b, and check that the report gives the same verdict."""
    compared = harness.compare(place.root, "a", "b")
    place.run("report")
    assert compared.verdict in next(place.root.glob("*/**/pairs/a.*")).read_text()
    return compared


def test_extra_rounds_are_compared_only_once_they_are_finished(empty, provider):
    def guess(view, points: int):
        return harness.Ask("Is it new?") if view.opening.number == 8 else scoring(view, points)

    def play(rounds):
        for name, points in ("a", 12), ("b", 1):
            harness.evaluate(empty.root, guess, name, params={"points": points}, rounds=rounds)

    kinds(empty, provider, 4, rounds=5)
    play(7)
    assert len(harness.compare(empty.root, "a", "b").pairs) == 28
    play(8)
    compared = compared_everywhere(empty)
    assert (len(compared.pairs), compared.difference, compared.within_noise) == (20, -11, False)
    assert "leaves out the other 12" in compared.caveats[0]
    assert harness.price_gain(empty.root, "a", 5).subjects == 4


@pytest.mark.parametrize("row", ["", "Renamed,kind_1,Subject 1.,train\n"])
def test_a_subject_that_is_gone_is_compared_as_the_board_scores_it(empty, provider, row):
    def play():
        live = Sourcing(live=True)
        for name, points in ("a", 12), ("b", 1):
            params = {"points": points, "odd": points // 2}
            harness.evaluate(empty.root, guess, name, params=params, sourcing=live)

    def guess(view, points: int, odd: int):
        return scoring(view, points + odd * (kind_of(view) == 1))

    kinds(empty, provider, 4, rounds=5)
    play()
    empty.edit("subjects/all.csv", "S1,kind_1,Subject 1.,train\n", row)
    play()
    a, b = (harness.score(empty.root, [name]).runs[0] for name in "ab")
    compared = compared_everywhere(empty)
    assert (compared.difference, len(compared.pairs)) == (b.score - a.score, a.rounds)
