from itertools import combinations
from random import Random

import pytest

import harness
from harness import Guess
from harness.answers.pool import Pool
from harness.answers.pools import Pools
from harness.answers.source import Miss
from harness.audit.own_run_hidden import answer_from_other_runs
from harness.game.editions import EDITIONS
from harness.game.records import Ruling
from harness.models.budget import Budget
from harness.store.rulings import RecordedRuling
from tests.support.rounds import EINSTEIN, WIN, asks, store


def test_default_tiers_reach_their_targets(published_once):
    result = published_once.json("coverage")
    assert result["tiers"]["exact"]["coverage"] == pytest.approx(0.239, abs=0.002)
    assert result["coverage"] >= 0.38
    assert result["agreement"] >= 0.975
    assert result["flips"] <= 0.003


def test_a_run_is_never_answered_from_itself(empty):
    store(empty, [*asks(("Alive?", "NO"), ("Alive?", "NO"), ("Is he tall?", "YES")), WIN])
    store(empty, [*asks(("Is the person tall?", "NO")), WIN], run="b")
    result = empty.json("coverage")
    assert (result["coverage"], result["agreement"], result["flips"]) == (0.5, 0, 1)
    assert (result["guesses"]["coverage"], result["rounds_offline"]) == (1, 0.5)


def test_several_pools_need_a_choice_and_are_never_mixed(empty):
    store(empty, [*asks(("Alive?", "NO")), WIN])
    store(empty, [*asks(("Alive?", "YES"), ("Male?", "YES")), WIN], run="b", pool="panel-b")
    assert "panel-a, panel-b" in empty.text("ask", "Einstein", "Alive?", status=2)
    (said,) = empty.json("ask", "Einstein", "Alive?", "--answers-from", "b")["answers"]
    assert (said["answer"], said["panels"]) == ("YES", ["panel-b"])
    empty.write("harness.toml", 'answers_from = "panel-a"')
    assert empty.json("ask", "Einstein", "Male?", status=3)["answers"][0]["answer"] is None


def test_editions_are_never_mixed_and_the_other_is_named(empty):
    store(empty, [*asks(("Tall?", "RATHER_YES")), WIN], edition=EDITIONS["1.1"].rules)
    result = empty.json("ask", "Einstein", "Tall?", "--edition", "1.0", status=3)
    assert result["answers"][0]["answer"] is None
    assert "--edition 1.1" in result["notes"][0]


@pytest.mark.parametrize("seed", range(4))
def test_hiding_a_run_is_the_same_as_never_having_had_it(empty, seed):
    random, fields = Random(seed), ["physics", "music", "painting", "politics"]
    questions = [f"Was he born before {year}?" for year in range(1800, 1960, 9)]
    questions += [f"Is he known for {a} or {b}?" for a, b in combinations(fields, 2)]
    questions += [f"Is he known for {field}?" for field in fields] + ["Is he a man?", "Is he male?"]
    for run in "abcdefgh":
        # The first few are asked by every run.
        asked = [*questions[-4::2], *random.sample(questions, 5)]
        answers = random.choices(["YES", "NO", "UNKNOWN"], [8, 1, 4], k=len(asked))
        wrong = Guess(random.choice(["Bohr", "Curie"]), random.choice("xyz")), "NO"
        store(empty, [*asks(*zip(asked, answers, strict=True)), wrong, WIN], run=run)
    workspace = empty.workspace
    pools = Pools(workspace, workspace.store(), EDITIONS["1.0"].rules, harness.Sourcing())
    rulings = pools.rulings(EINSTEIN.id, "panel-a")
    by_run = {run: [(EINSTEIN.id, r) for r in rulings if r.run == run] for run in "abcdefgh"}
    for (_, ruling), found in answer_from_other_runs(pools, by_run, Budget()).items():
        rest = Pool(EINSTEIN, [one for one in rulings if one.run != ruling.run])
        if isinstance(right := rest.look_up(ruling.action), Miss):
            assert found.why == right.why
        else:
            assert (found.answer, found.reuse.match) == (right.answer, right.match)
        near = pools.without(ruling.run)[EINSTEIN.id].neighbours(ruling.action, 8)
        assert ruling.run not in {one.run for one, _ in near}


def test_a_miss_in_a_large_pool_still_names_the_nearest_question():
    questions = [f"Is he clue {n}?" for n in range(1100)] + ["Did he like sailing boats?"]
    rulings = [
        RecordedRuling.of("a/b/1", turn, harness.Ask(question), Ruling(answer="NO"))
        for turn, question in enumerate(questions)
    ]
    nearest = Pool(EINSTEIN, rulings).nearest(harness.Ask("Is he known for sailing?"))
    assert (nearest[0].text, len(nearest)) == (questions[-1], 3)
