import asyncio
import random

import numpy
import pytest

import harness
from harness import Ask, Sourcing
from harness.errors import HarnessError
from harness.experiments.plans import SweepPlan
from harness.experiments.standings import standings
from tests.support.rounds import WIN, asks, guesser_file, scripted, small_edition, store
from tests.support.stand_in import add_stand_in, question_in


@pytest.fixture
def place(live):
    edition = small_edition(live, rounds=3)
    for number in (1, 2, 3):
        moves = [*asks(*[("Alive?", "NO")] * 3), WIN]
        store(live, moves, edition=edition, number=number)
    return live


def dawdle(view, turns: int = 1, noise: int = 0, tag: str = ""):
    luck = random.Random(f"{tag}{view.opening.token}").randint(0, noise)
    return Ask("Alive?") if len(view.history) < turns + luck else WIN[0]


def curious(view, turns: int = 1):
    return Ask(f"Clue {view.turn}, {view.opening.token}?") if view.turn <= turns else WIN[0]


def test_it_drops_the_clearly_worse_and_stops_once_decided(place):
    result = harness.sweep(place.root, dawdle, {"turns": [0, 1, 4], "noise": 2, "tag": "x"})
    assert (result.winner["turns"], result.status) == (0, "decided")
    assert [variant.state for variant in result.variants] == ["winner", "dropped", "dropped"]
    assert max(variant.rounds for variant in result.variants) < 50
    best, second = (variant.run for variant in result.variants[:2])
    assert place.json("compare", second, best)["difference"] == -1
    before = place.files()
    again = harness.sweep(place.root, dawdle, {"turns": [0, 1, 4], "noise": 2, "tag": "x"})
    assert (again.variants, place.files()) == (result.variants, before)
    (plan,) = SweepPlan.saved(place.root, [])
    assert standings(plan, place.workspace.store()).variants == result.variants


def test_equal_variants_get_no_winner_and_what_it_would_take(place):
    result = harness.sweep(place.root, dawdle, {"noise": 4, "tag": ["a", "b"]}, rounds=12)
    assert (result.winner, [variant.state for variant in result.variants]) == (None, ["level"] * 2)
    assert result.undecided.detectable > 1
    assert (result.undecided.more_rounds > 0, result.undecided.more_cost) == (True, 0)
    assert "Still level" in result.verdict


@pytest.mark.parametrize(
    ("turns", "winner", "baseline"),
    [([0, 1], {"turns": 0}, "dropped"), ([4, 5], {"against": "a"}, "winner"), (3, None, "level")],
)
def test_a_winner_must_beat_the_baseline_too(place, turns, winner, baseline):
    for number in range(4, 26):
        moves = [*asks(*[("Alive?", "NO")] * 3), WIN]
        store(place, moves, edition=place.workspace.rules(), number=number)
    result = harness.sweep(place.root, dawdle, {"turns": turns}, against="a")
    assert result.winner == winner
    assert [(variant.run, variant.state) for variant in result.variants if variant.baseline] == [
        ("a", baseline)
    ]


def test_a_cap_ends_rounds_early_and_cuts_the_baseline_too(place):
    result = harness.sweep(place.root, dawdle, {"turns": [1, 5]}, against="a", cap=2)
    assert sorted((variant.score, variant.estimate) for variant in result.variants) == [
        *[(1, True), (2, True), (2, True)]
    ]
    assert {run.rank for run in result.runs} == {None}
    assert place.json("replay")["diverged"] == []
    slower = next(variant.run for variant in result.variants if variant.params == {"turns": 5})
    found = harness.compare(place.root, "a", slower)
    assert (found.difference, {pair.parts_at for pair in found.pairs}) == (0, {None})
    assert "both are cut" in found.caveats[-1]


def test_a_baseline_under_other_rules_is_refused(place):
    place.edit("harness.toml", "limit = 6", "limit = 4")
    with pytest.raises(HarnessError, match="redefined since a"):
        harness.sweep(place.root, dawdle, {"turns": [1, 5]}, against="a")


def test_guessers_of_one_name_are_told_apart(place):
    files = [guesser_file(place, *["Alive?"] * n, name=f"v{n}/g.py") for n in (1, 0)]
    assert harness.sweep(place.root, files).winner == {"guesser": files[1]}
    functions = [scripted("Alive?"), scripted()]
    assert harness.sweep(place.root, functions).winner["guesser"].endswith("guess #2")


def test_a_value_cannot_add_a_line_to_the_verdict(place):
    result = harness.sweep(place.root, dawdle, {"tag": ["a\nThe winner", "b"]}, rounds=1)
    assert "\n" not in result.verdict


def test_open_rounds_of_a_wider_sweep_do_not_hide_a_score(place):
    arguments = place.root, dawdle, {"turns": [0, 1]}
    assert not harness.sweep(*arguments, subjects=["Einstein", "Moon"], rounds=2).finished
    assert [variant.score for variant in harness.sweep(*arguments, rounds=2).variants] == [0, 1]


def test_variants_share_answers_and_one_budget_and_resume(place, provider):
    add_stand_in(place, provider)
    arguments = place.root, curious, {"turns": [1, 2, 3]}
    assert not harness.sweep(*arguments).finished
    for _ in range(2):
        limits = harness.Limits(max_cost=0.007)
        result = harness.sweep(*arguments, sourcing=Sourcing(stand_in=True), limits=limits)
        assert (result.finished, result.winner, len(provider.seen)) == (False, None, 7)
    result = harness.sweep(*arguments, sourcing=Sourcing(stand_in=True))
    asked = [question_in(seen) for seen in provider.seen]
    assert (result.winner, len(asked)) == ({"turns": 1}, len(set(asked)))
    assert result.stand_in.confirm_command == result.confirm_command


def test_the_validator_judges_the_wins_by_name_of_every_stage(place):
    def by_name(view, tag: str):
        move = dawdle(view, noise=3, tag=tag)
        return move if isinstance(move, Ask) else harness.Guess(move.name, "A man")

    arguments = place.root, by_name, {"tag": ["a", "b"]}
    for live in (False, True):
        result = harness.sweep(*arguments, rounds=7, sourcing=Sourcing(live=live))
        assert [run.answers.get("name_only") for run in result.runs] == [None if live else 7] * 2


def test_the_command_sets_a_models_settings_and_takes_several_guessers(place, provider):
    provider.questions = 0
    result = place.json("sweep", "--guesser", "model", "--param", "extra.temperature=0,.5")
    assert {seen.body["temperature"] for seen in provider.seen} == {0, 0.5}
    assert (result["winner"], result["status"]) == (None, "hopeless")
    place.write(
        "g.py",
        f"from harness import *\ndef g(v): return {WIN[0]!r} if v.history else Ask('Alive?')",
    )
    text = place.text("sweep", "--guesser", "model", "--guesser", "g.py:g")
    assert "The winner on these subjects is guesser=model." in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--param", "efort=low,high"], 'no parameter "efort"'),
        (["--param", "max_tokens=100,many"], "max_tokens"),
        (["--param", "effort"], "needs a name and a value"),
        (["--param", "effort=low,,high"], "empty value"),
        (["--param", "effort=low,low"], "twice"),
        (["--param", "effort=a,b", "--param", "effort=c"], "given twice"),
        (["--param", f"max_tokens={str([*range(1, 66)])[1:-1]}"], "at most 64"),
        (["--param", "effort=a,b", "--cap", 7], "from 1 to 6"),
        (["--param", "effort=a,b", "--against", "a", "--subject", "moon"], "lacks moon/1"),
        (["--param", "effort=caf\udce9,b"], "cannot be stored"),
        ([], "two things to compare"),
    ],
)
def test_bad_parameters_are_refused_before_any_call(place, provider, words, message):
    before = place.files()
    assert message in place.text("sweep", "--guesser", "model", *words, status=2)
    assert (provider.seen, place.files()) == ([], before)


def test_a_numpy_array_lists_the_values_to_try(place):
    result = harness.sweep(place.root, dawdle, {"turns": numpy.arange(0, 4, 3)})
    assert (len(result.variants), repr(result.winner)) == (2, "{'turns': 0}")


def test_a_grid_past_the_limit_is_never_built(place):
    with pytest.raises(HarnessError, match="at most 64"):
        harness.sweep(place.root, dawdle, {name: range(100) for name in "abcdefgh"})


def test_another_model_does_not_inherit_the_prices_of_the_first(place, provider):
    provider.questions, provider.cost = 0, None
    place.edit("harness.toml", '"guesser-1"', '"guesser-1"\nprices = { input = 1, output = 1 }')
    runs = harness.sweep(place.root, "model", {"model": ["guesser-1", "other"]}).runs
    assert {run.guesser: run.cost.guesser is None for run in runs} == {
        "model model=guesser-1": False,
        "model model=other": True,
    }


def test_a_variant_can_be_forked_and_probed(place):
    forked = harness.fork(place.root, "a/Einstein/1", 1, "YES", dawdle, params={"turns": 4})
    probed = harness.probe(place.root, dawdle, params={"turns": 0})
    assert (forked.runs[0].score, probed.probed.named.value) == (4, 1)


def test_variants_take_each_round_in_turn(place):
    order = []

    def noted(view, tag: str):
        order.append(tag)
        return WIN[0]

    harness.sweep(place.root, noted, {"tag": ["a", "b"]}, rounds=3, limits=harness.Limits(jobs=1))
    assert order == ["a", "b"] * 3


def test_idle_jobs_begin_the_next_stage_and_no_more_than_a_round_each(place):
    begun, enough = set(), asyncio.Event()

    async def straggler(view, tag: str):
        begun.add((tag, view.opening.number))
        if len(begun) == 2 * 14 + 4:
            enough.set()
        if (tag, view.opening.number) == ("b", 14):
            await enough.wait()
        return WIN[0]

    result = harness.sweep(
        place.root, straggler, {"tag": ["a", "b"]}, limits=harness.Limits(jobs=4)
    )
    assert (result.status, result.stage, len(begun)) == ("hopeless", 14, 2 * 14 + 4)
    assert all(run.score == 0 for run in result.runs)


def test_a_lead_within_noise_does_not_beat_the_baseline(place):
    result = harness.sweep(place.root, dawdle, {"turns": 2}, against="a")
    assert (result.winner, result.gap, result.status) == (None, -1, "maximum")


def test_a_repeat_finishes_rounds_that_were_begun_early_and_paused(place, provider):
    missed = asyncio.Event()

    async def late(view, tag: str):
        if view.opening.number > 14 and not view.history:
            missed.set()
            return Ask("New?")
        if (tag, view.opening.number) == ("b", 14):
            await missed.wait()
        return WIN[0]

    arguments = place.root, late, {"tag": ["a", "b"]}
    assert harness.sweep(*arguments).paused
    result = harness.sweep(*arguments, sourcing=Sourcing(live=True))
    assert (result.paused, result.stage) == ({}, 14)
