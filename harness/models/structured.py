"""One model call for a JSON object, read through whatever the server wraps around it."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from harness.models import schemas, wire
from harness.models.caller import Answered, Caller
from harness.models.completions import Completion
from harness.models.failures import Failure
from harness.models.roles import ModelRole
from harness.validation import describe

S = TypeVar("S", bound=BaseModel)
_OPENING = re.compile(r'\{\s*"')
_THOUGHTS = re.compile(
    r"\A.*(?:</think(?:ing)?>|\[/THINK\]|<\|channel\|>final)|<think(?:ing)?>.*", re.DOTALL
)
_MOST_OPENINGS = 100


async def ask(
    caller: Caller,
    model: ModelRole,
    turn: int,
    message: str,
    shape: type[S],
    check: Callable[[S, Completion], object] = lambda reply, completion: None,
    about: Sequence[str] = (),
) -> Answered[S]:
    """Send `model.prompt`, the format, then `message`. `check` may raise `Failure` to ask again.

    The format is spelled out because some servers ignore a schema.
    """

    def accept(completion: Completion) -> S:
        reply = read(completion, shape, model.role)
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


def read(completion: Completion, shape: type[S], table: str) -> S:
    if completion.refusal:
        raise Failure(f"it refused: {completion.refusal}", "reask")
    if completion.finish == "length":
        raise Failure(f"its verdict was cut off. Raise max_tokens in [{table}]", "pause")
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
    """The JSON objects of a reply. One among the model's thoughts is a draft, and is not read."""
    text = completion.text.strip()
    with suppress(ValueError, RecursionError):
        return [json.loads(text or completion.reasoning.strip("` \n").removeprefix("json"))]
    return list(objects_in(_THOUGHTS.sub("", text)))


def objects_in(text: str) -> Iterator[object]:
    end = 0
    for opening in islice(_OPENING.finditer(text), _MOST_OPENINGS):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
                yield found
