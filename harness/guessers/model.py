"""A model as the Guesser. Its bad output is a move to be scored, not a failure to be retried."""

from harness.game.records import Reply
from harness.game.replies import parse
from harness.game.view import View
from harness.models import schemas, wire
from harness.models.caller import Caller
from harness.models.completions import Completion
from harness.models.failures import AskAgain
from harness.models.roles import ModelRole


async def model_reply(caller: Caller, model: ModelRole, view: View) -> Reply:
    retried: list[str] = []

    def accept(completion: Completion) -> Completion:
        unfinished = parse(completion.text, completion.finish) in (
            "empty_output",
            "incomplete_output",
        )
        if unfinished and not retried:
            retried.append(completion.text)
            raise AskAgain
        return completion

    schema = schemas.strict(schemas.GuesserReply, "guesser_reply")
    request = wire.build(model.setup, view.messages, schema, view.seed)
    answered = await caller.call(model, view.turn, request, accept)
    return Reply(
        turn=view.turn,
        text=answered.value.text,
        finish=answered.value.finish,
        retried=tuple(retried),
        cost=answered.cost,
        ms=answered.ms,
    )
