"""One model call for a JSON object, read through whatever the server wraps around it."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from harness.models import schemas, wire
from harness.models.caller import Caller, UsableReply
from harness.models.completions import THOUGHTS_BEGIN, THOUGHTS_END, Completion
from harness.models.failures import Failure
from harness.models.roles import ModelRole
from harness.validation import describe

S = TypeVar("S", bound=BaseModel)
_MARKS = re.compile(rf'(?P<object>\{{\s*")|(?P<thinks>{THOUGHTS_BEGIN})|{THOUGHTS_END}')
_MOST_MARKS = 200


async def ask(
    caller: Caller,
    model: ModelRole,
    turn: int,
    message: str,
    shape: type[S],
    check: Callable[[S, Completion], object] = lambda reply, completion: None,
    about: Sequence[str] = (),
) -> UsableReply[S]:
    """Send `model.prompt`, the format, then `message`. `check` may raise `Failure` to ask again.

    The format is spelled out because some servers ignore a schema.
    """

    def accept(completion: Completion) -> S:
        reply = read(completion, shape)
        check(reply, completion)
        return reply

    wanted = f"Reply with only this JSON, on one line:\n{schemas.outline(schemas.schema_of(shape))}"
    # A user's own prompt is sent word for word.
    if model.setup.prompt_file:
        system, message = model.prompt, f"{wanted}\n\n{message}"
    else:
        system = f"{model.prompt}\n\n{wanted}"
    chat = [{"role": "system", "content": system}, {"role": "user", "content": message}]
    request = wire.single(model.setup, chat, f"{model.role}_verdict", shape, about)
    return await caller.call(model, turn, request, accept)


def read(completion: Completion, shape: type[S]) -> S:
    if completion.refusal:
        raise Failure(f"it refused: {completion.refusal}", "reask")
    if completion.finish == "length":
        raise Failure(
            "its verdict was cut off", "raise_cap", "Raise its max_tokens in harness.toml"
        )
    if completion.finish == "content_filter":
        raise Failure("a content filter stopped its verdict", "reask")
    replies, fault = [], "it holds no JSON object"
    for found in objects(completion):
        try:
            replies.append(shape.model_validate_json(json.dumps(found)))
        except ValidationError as error:
            fault = describe(error)
    if not replies:
        raise Failure(f"its verdict breaks the schema: {fault}", "reask")
    if any(reply != replies[0] for reply in replies):
        raise Failure("it gave several verdicts that differ", "reask")
    return replies[0]


def objects(completion: Completion) -> list[object]:
    """Return the JSON objects of a reply. Some servers put the whole reply in its reasoning."""
    if completion.text.strip():
        return objects_in(completion.text)
    with suppress(ValueError, RecursionError):
        return [json.loads(completion.reasoning.strip("` \n").removeprefix("json"))]
    return []


def objects_in(text: str) -> list[object]:
    """Return the JSON objects in a text, without the drafts among a model's thoughts."""
    found: list[object] = []
    end, thinking = 0, False
    for mark in islice(_MARKS.finditer(text), _MOST_MARKS):
        if mark.start() < end:
            continue
        if not mark["object"]:
            thinking = bool(mark["thinks"])
            # A template may open the thoughts itself, so that only their end is in the reply.
            found.clear()
        elif not thinking:
            with suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder(strict=False).raw_decode(text, mark.start())
                found.append(value)
    return found
