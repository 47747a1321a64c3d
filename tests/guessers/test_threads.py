"""The threads in which a user's blocking code runs."""

import asyncio
import threading

import pytest

from harness.usercode.threads import Threads

STUCK_SECONDS = 30
"""Only a failing test waits this long."""


def test_calls_that_wait_for_each_other_all_get_a_thread():
    threads, barrier = Threads(), threading.Barrier(20)

    async def meet():
        return await asyncio.gather(*(threads.call(barrier.wait, STUCK_SECONDS) for _ in range(20)))

    for _ in range(2):
        assert sorted(asyncio.run(meet())) == list(range(20))
        threads.close()


def test_an_exception_that_counts_as_false_is_still_raised():
    class Problems(Exception):
        def __len__(self):
            return 0

    def fail():
        raise Problems

    with pytest.raises(Problems):
        asyncio.run(Threads().call(fail))


def test_a_thread_that_is_at_work_during_a_close_ends_afterwards():
    threads, closed = Threads(), threading.Event()

    def work():
        closed.wait(STUCK_SECONDS)
        return threading.current_thread()

    async def close_midway():
        call = asyncio.create_task(threads.call(work))
        await asyncio.sleep(0)
        threads.close()
        closed.set()
        return await call

    thread = asyncio.run(close_midway())
    thread.join(STUCK_SECONDS)
    assert not thread.is_alive()


def test_a_thread_that_cannot_start_fails_only_its_own_call(monkeypatch):
    threads, made = Threads(), []

    def refuse(thread):
        raise RuntimeError("can't start new thread")

    async def call_twice():
        with monkeypatch.context() as patch:
            patch.setattr(threading.Thread, "start", refuse)
            with pytest.raises(RuntimeError):
                await threads.call(made.append, "first")
        await asyncio.wait_for(threads.call(made.append, "second"), STUCK_SECONDS)

    asyncio.run(call_twice())
    assert made == ["second"]
