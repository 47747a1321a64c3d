import asyncio
import os
import pickle
import subprocess
import sys

import numpy
import pytest

import harness
from harness import Ask, Env, Sourcing, baseline
from harness.errors import HarnessError
from tests.support.provider import Raw
from tests.support.rounds import WIN, asks, small_edition, store
from tests.support.stand_in import add_stand_in


@pytest.fixture
def place(live):
    store(live, [*asks(("Alive?", "NO")), WIN], edition=small_edition(live))
    return live


def test_it_plays_as_eval_does_and_saves_rounds_that_replay(starter):
    env, edition = Env(starter.root), starter.workspace.edition()
    for subject in edition.subjects:
        for number in (1, 2):
            step = env.step(baseline.guess(env.reset(subject, number)))
            while not step.done:
                step = env.step(baseline.guess(step.view))
            env.save("stepped")
    (played,) = harness.evaluate(starter.root, "baseline", "played").runs
    assert starter.transcripts("stepped") == starter.transcripts("played")
    (run,) = harness.score(starter.root, "stepped").runs
    assert (run.score, run.rank) == (played.score, None)
    assert starter.json("replay", "stepped")["diverged"] == []


def test_a_miss_costs_a_turn_and_the_round_goes_on(place):
    env = Env(place.root)
    first = env.reset("Einstein")
    missed = env.step(Ask("Tall?"))
    assert (missed.miss, missed.view, missed.done) == ("not recorded", first, False)
    assert env.step("not JSON").violation == "invalid_json"
    step = env.step(Ask("Alive?"))
    assert (step.answer, step.match, step.score) == ("NO", "exact", None)
    assert "einstein" not in f"{step}{step.view.messages}".lower()
    last = env.step(WIN[0])
    assert (last.done, last.score, last.ending, last.estimate) == (True, 3, "success", True)
    assert [env.save("r"), env.save("r")] == [f"r/albert-einstein/{n}" for n in (1, 2)]
    assert place.json("replay", "r")["diverged"] == []
    (run,) = place.json("score", "r")["runs"]
    assert (run["score"], run["estimate"]) == (3, True)


def test_a_round_that_misses_use_up_is_lost_and_can_be_saved(place):
    env = Env(place.root)
    env.reset("Einstein")
    steps = [env.step(Ask("Tall?"), cost=0.5) for _ in range(7)]
    assert [step.score for step in steps] == [None] * 6 + [7]
    env.save("r")
    env.reset("Einstein")
    steps = [env.step(Ask(question), cost=0.5) for question in ["Tall?"] * 6 + ["Alive?"]]
    assert [step.ending for step in steps] == [None] * 6 + ["limit_exhausted"]
    env.save("r")
    assert place.json("replay", "r")["diverged"] == []
    assert place.json("score", "r")["runs"][0]["score"] == 7
    assert place.json("score", "r")["runs"][0]["cost"]["guesser"] == 14 * 0.5
    assert place.json("explain", "r")["runs"][0]["parts"]["penalty"] == 6.5


def test_a_round_is_saved_under_its_own_number_with_its_cost_and_no_key(place, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", secret := "correct-horse-battery-staple")
    env = Env(place.root, prompt="Be brief.")
    for number in (2, 1):
        assert env.reset("Einstein", number).messages[0]["content"] == "Be brief."
        assert env.step(f"Hm, {secret}", "max_tokens", 0.25).violation == "output_limit_exceeded"
        env.step(WIN[0], cost=0.25)
        assert env.save("r") == f"r/albert-einstein/{number}"
    with pytest.raises(HarnessError, match="saved already"):
        env.save("r")
    assert place.json("score", "r")["runs"][0]["cost"]["guesser"] == 1
    assert secret not in str(place.files("cassettes"))


def test_it_draws_a_subject_from_a_split_and_never_a_held_out_one_unasked(place):
    rows = "".join(f"S{n},thing,A thing.,{'test' if n % 2 else 'dev'}\n" for n in range(8))
    place.write("subjects/many.csv", f"name,category,description,split\n{rows}")
    place.edit(
        "harness.toml", 'subjects = ["Einstein"]', f"subjects = {[f'S{n}' for n in range(8)]}"
    )
    env = Env(place.root)

    def drawn(**options):
        return {env.reset(seed=seed, **options) and env.subject for seed in range(40)}

    assert drawn() == drawn(split="dev") == {"S0", "S2", "S4", "S6"}
    assert drawn(split="test") == {"S1", "S3", "S5", "S7"}
    assert env.schema["required"] == ["result"]


def test_it_goes_to_another_process_unless_it_has_a_cap(place, provider):
    add_stand_in(place, provider)
    with Env(place.root, Sourcing(stand_in=True)) as env:
        env.reset("Einstein")
        env.step(Ask("Tall?"))
        other = pickle.loads(pickle.dumps(env))
    assert [other.step(move).score for move in (Ask("Old?"), WIN[0])] == [None, 2]
    assert place.json("replay")["problems"] == []
    with pytest.raises(HarnessError, match="closed"):
        env.reset("Einstein")
    with pytest.raises(HarnessError, match="a share of the budget"):
        pickle.dumps(Env(place.root, limits=harness.Limits(max_cost=1)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers_pay_for_a_question_once_and_leave_the_logs_whole(place, provider):
    add_stand_in(place, provider)
    script = """
import multiprocessing, harness
env = harness.Env(".", harness.Sourcing(stand_in=True))
env.reset("Einstein")
env.step(harness.Ask("Tall?"))
def work(number):
    return env.copy().step(harness.Ask(f"Clue {number % 3}?")).answer
with multiprocessing.get_context("fork").Pool(3) as pool:
    print(*pool.map(work, range(6), chunksize=1))
"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=place.root, text=True)
    assert (said.split(), len(provider.seen)) == (["NO"] * 6, 4)
    assert place.json("replay")["problems"] == []


def test_copies_run_at_once_and_share_what_is_paid_for(place, provider):
    add_stand_in(place, provider)
    env = Env(place.root, Sourcing(stand_in=True))
    env.reset("Einstein")
    env.step(Ask("Alive?"))

    async def play(own, questions):
        for number in range(questions):
            await own.astep(Ask(f"Clue {number}?"))
        return await own.astep(WIN[0])

    async def all_of_them():
        return await asyncio.gather(*(play(env.copy(), n % 4) for n in range(12)))

    steps = asyncio.run(all_of_them())
    assert [(s.score, s.estimate) for s in steps] == [
        (1, False),
        (2, True),
        (3, True),
        (4, True),
    ] * 3
    assert (len(provider.seen), env.step(WIN[0]).score) == (3, 1)


@pytest.mark.parametrize("status", [400, 402])
@pytest.mark.parametrize("role", ["stand", "reviewer"])
def test_a_failed_call_is_a_miss_and_can_be_tried_again(place, provider, role, status):
    add_stand_in(place, provider)
    provider.script[role] = [Raw(status, {"error": {"message": "Not today"}})] * 2
    env = Env(place.root, Sourcing(stand_in=role == "stand", live=role != "stand"))
    env.reset("Einstein")
    step = env.step(Ask("Tall?"))
    assert (step.answer, step.view.history, "Not today" in step.miss) == (None, (), True)
    assert "Stand_In" not in step.miss
    provider.script.clear()
    assert env.step(Ask("Tall?")).answer
    assert len(provider.calls("oracle")) == (role != "stand")
    assert env.step(WIN[0]).score == 1


def test_failed_calls_are_no_free_tries_and_do_not_go_on_for_ever(place, provider):
    add_stand_in(place, provider)
    provider.script["stand"] = [Raw(400)] * 3
    env = Env(place.root, Sourcing(stand_in=True))
    env.reset("Einstein")
    assert all(env.step(Ask(question)).miss for question in ("Tall?", "Old?"))
    with pytest.raises(HarnessError, match="HTTP 400"):
        env.step(Ask("Old?"))
    assert env.step(WIN[0]).score == 2


def test_the_cap_stays_reached(place, provider):
    add_stand_in(place, provider)
    env = Env(place.root, Sourcing(stand_in=True), harness.Limits(max_cost=0.001))
    env.reset("Einstein")
    assert env.step(Ask("Clue?")).answer == "NO"
    for _ in range(2):
        with pytest.raises(HarnessError, match="leaves no room"):
            env.step(Ask("Another clue?"))
    assert len(provider.seen) == 1


def test_a_step_that_raises_is_no_free_try(place, provider):
    add_stand_in(place, provider)
    env = Env(place.root, Sourcing(stand_in=True), harness.Limits(max_cost=0.001))
    env.reset("Einstein")
    env.step(Ask("Clue?"))
    for name in ("Bohr", "Curie", "Curie"):
        with pytest.raises(HarnessError, match="leaves no room"):
            env.step(harness.Guess(name, "A physicist"))
    assert env.step(WIN[0]).score == 3


def test_a_step_does_not_undo_a_reset_that_came_during_it(place, provider):
    add_stand_in(place, provider)
    env = Env(place.root, Sourcing(stand_in=True))
    env.reset("Einstein")
    provider.before = lambda seen: env.reset("Einstein", 2)
    env.step(Ask("Tall?"))
    assert env.step(WIN[0]).score == 0


def test_misuse_says_what_to_do(place):
    env = Env(place.root)
    with pytest.raises(HarnessError, match="Call reset"):
        env.step(Ask("Alive?"))
    env.reset("Einstein")
    with pytest.raises(HarnessError, match="not int"):
        env.step(3)
    with pytest.raises(HarnessError, match="no move that can be played"):
        env.step(Ask("Caf\udce9?"))
    with pytest.raises(HarnessError, match="Only a finished round"):
        env.save("r")
    env.step(WIN[0])
    with pytest.raises(HarnessError, match="The round is over"):
        env.step(WIN[0])
    with pytest.raises(HarnessError, match="not made by an Env"):
        env.save("a")
    with pytest.raises(HarnessError, match="not int"):
        env.save(5)
    with pytest.raises(HarnessError, match="a round number"):
        env.reset("Einstein", 10**30)


def test_a_saved_run_never_mixes_sources(place):
    plain, corrected = Env(place.root), Env(place.root, Sourcing(goldens=True))
    for env in (plain, corrected):
        env.reset("Einstein")
        env.step(WIN[0])
    plain.save("r")
    with pytest.raises(HarnessError, match="with these settings"):
        corrected.save("r")


def test_numpy_integers_number_and_draw_a_round(starter):
    env, three = Env(starter.root), numpy.int64(3)
    assert env.reset("Thor", three) == env.reset("Thor", 3) != env.reset("Thor", 1)
    assert env.reset(seed=three) == env.reset(seed=3)
