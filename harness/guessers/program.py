"""A Guesser that is the user's own code, in Python or behind a command.

Such code is known by its files and its moves. Data and settings show only in the moves, so
whether a run is that Guesser's is found out by asking for its moves again.
"""

import json
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import orjson

from harness.game.records import Ask, Guess, Reply, action_fields
from harness.game.replies import parse, render
from harness.game.view import Step, View
from harness.gateway.access import Access
from harness.models.recorder import Recorder
from harness.redaction import without_sure_keys
from harness.usercode.code import MAX_REPLY_CHARACTERS, Job
from harness.usercode.command import Command
from harness.usercode.function import Function

GUESSER = Job("Guesser", "guesser_error")
MAX_MEMORY_BYTES = 2**18


class Program:
    """A `Replier` for the user's code."""

    def __init__(self, code: Function | Command, params: Mapping[str, object]) -> None:
        self.code, self._params = code, params
        self._is_built_in = isinstance(code, Function) and code.is_built_in
        self.cost = 0 if self._is_built_in else None
        """`cost` is that of a move without recorded calls. It is unknown for a user's code."""

    async def __call__(self, view: View, recorder: Recorder) -> Reply:
        started = time.monotonic()
        if not recorder.tables or self._is_built_in:
            return self._reply(view.turn, await self._move(view, None), started)
        async with Access(recorder, "guesser", view.turn, self.code.keys, view.seed) as access:
            move = await self._move(replace(view, access=access), access)
        reply = self._reply(view.turn, move, started)
        if not recorder.journal.http.calls.get((view.turn, "guesser")):
            return reply
        cost = recorder.cost_of(view.turn, "guesser")
        return reply.model_copy(update={"calls": access.keys, "cost": cost, "usage": access.usage})

    async def _move(self, view: View, access: Access | None) -> tuple[str, Any]:
        if isinstance(self.code, Command):
            request = _request(view) | {"params": self._params}
            return _split(await self.code.exchange(request, access))
        return await self.code.call(view, text_and_memory)

    def _reply(self, turn: int, move: tuple[str, Any], started: float) -> Reply:
        try:
            memory = storable_memory(move[1], self.code.keys)
            return Reply(
                turn=turn,
                text=without_sure_keys(move[0], self.code.keys),
                cost=self.cost,
                ms=round((time.monotonic() - started) * 1000),
                memory=memory,
            )
        except (TypeError, ValueError) as error:
            raise self.code.failure(f"'s {error}") from None


def text_and_memory(move: object) -> tuple[str, Any]:
    """Return a move's raw reply and its memory.

    Raise `TypeError` or `ValueError` for a bad move.
    """
    if isinstance(move, Ask | Guess):
        text, memory = render(move), move.memory
    elif isinstance(move, str):
        text, memory = move, None
    else:
        raise TypeError(f"a Guesser returns Ask, Guess or text, not {type(move).__name__}")
    if len(text) > MAX_REPLY_CHARACTERS:
        raise ValueError(f"the reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters")
    return text, memory


def storable_memory(memory: object, keys: set[str]) -> Any:
    """Return the memory as a cassette would, so that a resumed round equals a fresh one."""
    if memory is None:
        return None
    try:
        text = json.dumps(memory, allow_nan=False, ensure_ascii=False, default=_from_numpy)
        plain = orjson.loads(without_sure_keys(text, keys))
        size = len(orjson.dumps([[[plain]]]))
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"memory must be plain JSON: {error}") from None
    if size > MAX_MEMORY_BYTES:
        raise ValueError(f"memory is over the limit of {MAX_MEMORY_BYTES // 2**10} KB. Keep less")
    return plain


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value.tolist()


def _request(view: View) -> dict[str, object]:
    return {
        "category": view.category,
        "turn": view.turn,
        "must_guess": view.must_guess,
        "seed": view.seed,
        "history": [_step(step) for step in view.history],
        "messages": view.messages,
        # As a fragment, the memory keeps the order of its keys.
        "memory": orjson.Fragment(orjson.dumps(view.saved_memory)),
    }


def _step(step: Step) -> dict[str, object]:
    return {"action": action_fields(step.action) if step.action else None, "answer": step.answer}


def _split(line: str) -> tuple[str, Any]:
    """Return a program's line without the `memory` beside its `result`, and that memory."""
    try:
        said = orjson.loads(line)
    except orjson.JSONDecodeError:
        return line, None
    if not isinstance(said, dict) or "memory" not in said:
        return line, None
    memory = said.pop("memory")
    return json.dumps(said, ensure_ascii=False), memory


def is_a_move(line: str) -> bool:
    return not isinstance(parse(_split(line)[0]), str)
