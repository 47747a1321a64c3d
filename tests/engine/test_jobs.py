"""A round lends its job while it waits for an answer that another round pays for."""

import asyncio
import threading

import pytest

import harness
from harness import Limits, Sourcing
from harness.engine import scheduling
from harness.models.budget import Budget
from tests.support.provider import chat

STUCK_SECONDS = 30
"""Only a failing test waits this long."""


@pytest.mark.parametrize("sourcing", [Sourcing(live=True), Sourcing(stand_in=True)])
def test_a_question_that_waits_for_its_twin_lets_a_further_one_start(live, provider, sourcing):
    stand_in = f'[stand_in]\nbase_url = "{provider.url}"\napi_key_env = "TEST_KEY"\nmodel = "m"\n'
    live.write("harness.toml", provider.config() + stand_in)
    provider.script["stand"] = [chat('{"answer": "YES", "sure": true}')] * 2
    further_began, overlapped = threading.Event(), []

    def hold_the_first(seen):
        if "Is it tall?" in seen.messages[-1]["content"]:
            further_began.set()
        elif seen.role in ("oracle", "stand"):
            overlapped.append(further_began.wait(STUCK_SECONDS))

    provider.before = hold_the_first
    questions = [("Albert Einstein", text) for text in ("Is it red?", "is it RED", "Is it tall?")]
    asked = harness.ask(live.root, questions, sourcing=sourcing, limits=Limits(jobs=2))
    assert overlapped == [True]
    assert [answer.answer for answer in asked.answers] == ["YES"] * 3


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_lending_never_puts_more_calls_in_flight_than_there_are_jobs(jobs):
    budget, playing, calling, counts, done = Budget(), set(), set(), [], []

    async def pass_turns(count):
        for _ in range(count):
            await asyncio.sleep(0)

    async def play(number):
        playing.add(number)
        for turn in range(3):
            calling.add(number)
            counts.append((len(calling), len(playing)))
            await pass_turns(5 + number % 3)
            calling.remove(number)
            async with budget.jobs.lent():
                await pass_turns(1 + 4 * turn)
        playing.remove(number)
        done.append(number)

    asyncio.run(scheduling.each(range(30), play, jobs, budget, until_halted=True))
    assert sorted(done) == list(range(30))
    assert max(calls for calls, _ in counts) == jobs
    assert max(rounds for _, rounds in counts) == 2 * jobs - 1
