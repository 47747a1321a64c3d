"""A model as the Guesser. Its bad output is a move to be scored, but its server's fault is not."""

from dataclasses import replace
from functools import partial

from harness.game.records import Reply
from harness.game.replies import RETRIED, parse
from harness.game.view import View
from harness.models import schemas, wire
from harness.models.caller import Caller
from harness.models.completions import Completion, dig
from harness.models.failures import AskAgain, Failure
from harness.models.roles import ModelRole
from harness.models.structured import objects_in


async def model_reply(caller: Caller, model: ModelRole, view: View) -> Reply:
    retried: list[str] = []
    request = wire.conversation(
        model.setup, view.messages, "guesser_reply", schemas.GuesserReply, view.seed
    )
    answered = await caller.call(model, view.turn, request, partial(accepted, retried))
    return Reply(
        turn=view.turn,
        text=answered.value.text,
        finish=answered.value.finish,
        retried=tuple(retried),
        cost=answered.cost,
        ms=answered.ms,
        usage=answered.usage,
        max_tokens=model.setup.max_tokens,
        calls=(answered.key,) if answered.key else (),
    )


def accepted(retried: list[str], completion: Completion) -> Completion:
    """Return the reply to score.

    The first empty or incomplete one joins `retried`, and is asked for again.
    """
    said = as_meant(completion)
    if parse(said.text, said.finish) in RETRIED and not retried:
        retried.append(said.text)
        raise AskAgain
    return said


def as_meant(said: Completion) -> Completion:
    """Undo what the server did to a reply. The model's own text is never changed."""
    if said.finish in ("length", "content_filter"):
        return said
    if not said.text.strip():
        if not isinstance(parse(said.reasoning), str):
            return replace(said, text=said.reasoning, finish="stop")
        if any(dig(found, "result") for found in objects_in(said.reasoning)):
            raise Failure("the server left its move among its reasoning", "reask")
    if said.finish == "stop" or said.refusal:
        return said
    # With no word that the model was done, only a reply that is plainly whole is scored.
    text = said.text.strip()
    if not text or (text.startswith("{") and parse(text) == "invalid_json"):
        raise Failure(f"its reply broke off (finish reason: {said.finish})", "reask")
    return replace(said, finish="stop")
