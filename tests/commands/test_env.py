import asyncio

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


def test_a_miss_costs_nothing_and_the_round_goes_on(place):
    env = Env(place.root)
    first = env.reset("Einstein")
    missed = env.step(Ask("Tall?"))
    assert (missed.miss, missed.view, missed.done) == ("not recorded", first, False)
    assert env.step("not JSON").violation == "invalid_json"
    step = env.step(Ask("Alive?"))
    assert (step.answer, step.match, step.score) == ("NO", "exact", None)
    assert "einstein" not in f"{step}{step.view.messages}".lower()
    last = env.step(WIN[0])
    assert (last.done, last.score, last.ending, last.estimate) == (True, 2, "success", False)
    assert [env.save("r"), env.save("r")] == [f"r/albert-einstein/{n}" for n in (1, 2)]
    assert place.json("replay", "r")["diverged"] == []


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


def test_the_cap_stays_reached(place, provider):
    add_stand_in(place, provider)
    env = Env(place.root, Sourcing(stand_in=True), harness.Limits(max_cost=0.001))
    env.reset("Einstein")
    assert [env.step(Ask(f"Clue {n}?")).answer for n in range(3)] == ["NO", None, None]
    assert len(provider.seen) == 1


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
    with pytest.raises(HarnessError, match="cannot be written"):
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
