"""`fork`: what one answer cost, measured by playing on with it changed and with it unchanged."""

from dataclasses import dataclass, replace

from harness.answers.answerer import Answerer, Sourcing
from harness.answers.own import OwnAnswers, as_reused
from harness.answers.pool import Found, same_as
from harness.errors import HarnessError
from harness.game.canon import digest
from harness.game.records import Action, Ruling
from harness.runs import planning
from harness.runs.comparing import Comparison, compare
from harness.runs.contestants import GuesserSpec, contestant
from harness.runs.desk import RecordedDesk
from harness.runs.evaluating import Evaluated, answer_settings, summarise
from harness.runs.live import LivePanel
from harness.runs.seat import Seat
from harness.runs.sitting import Limits, Sitting
from harness.store.recording import Round
from harness.workspace.config import answer_token
from harness.workspace.workspace import Workspace


@dataclass
class Forked(Evaluated):
    round: str
    turn: int
    question: str
    recorded: str
    answer: str
    comparison: Comparison | None
    """A has the answer unchanged, and B changed."""


def fork(
    workspace: Workspace,
    round_name: str,
    turn: int,
    answer: str,
    guesser: GuesserSpec,
    *,
    times: int = 5,
    prompt_from: str | None = None,
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Forked:
    """Keep a round up to a turn, then play on `times` times with each answer. It resumes."""
    original = workspace.round(round_name)
    header, edition = original.header, original.header.edition
    action, recorded, altered = _answers(original, turn, answer)
    sourcing = sourcing or Sourcing()
    sourcing = replace(sourcing, answers_from=sourcing.answers_from or header.pool)
    player = contestant(workspace, guesser, edition, prompt_from)
    panel = LivePanel(workspace, edition) if sourcing.live else None
    settings = answer_settings(sourcing, header.run)
    made_of = [original.name, turn, altered.answer, player.setup.model_dump()]
    name = f"fork-{digest(made_of, 8)}"
    pinned = {f"{name}-unchanged": recorded, f"{name}-changed": altered}
    plan = planning.plan(workspace, edition, [header.subject_id], times)
    sitting = Sitting(workspace, player, panel, limits or Limits())
    with workspace.lock(f"run-{name}"):
        answerer = Answerer(workspace, edition, plan.subjects, sourcing, under_test=action)
        desk = RecordedDesk(answerer, dict.fromkeys(plan.rounds, OwnAnswers(original)), panel)

        async def rulings(seat: Seat, number: int, asked: Action) -> Ruling:
            if same_as(asked) == same_as(action):
                return pinned[seat.round.header.run]
            return await desk(seat, number, asked)

        fields = {
            "edition": edition,
            "plan": plan,
            "token_number": header.token_number or header.number,
            "pool": answerer.pools[header.subject_id],
            "answers": settings,
            "base_seed": header.base_seed or 0,
        }
        fresh = [
            planning.new_round("fork", run, header.subject, number, player, **fields)
            for number in plan.numbers
            for run in pinned
        ]
        for played in fresh:
            _inherit(played, original, turn)
        sitting.play(fresh, rulings)
        result = summarise(sitting, answerer, list(pinned))
    return Forked(
        **vars(result),
        round=original.name,
        turn=turn,
        question=str(action),
        recorded=recorded.answer,
        answer=altered.answer,
        comparison=compare(workspace, *pinned) if len(result.runs) == 2 else None,
    )


def _answers(original: Round, turn: int, answer: str) -> tuple[Action, Ruling, Ruling]:
    """The turn's action, its recorded answer and the altered one."""
    ruled = {number: (action, ruling) for number, action, ruling in original.ruled()}
    if turn not in ruled or original.header.kind == "ask":
        raise HarnessError(f"{original.name} has no answer at turn {turn} to play on from.")
    action, ruling = ruled[turn]
    answers = original.header.edition.answers_to(action)
    others = [other for other in answers if other != ruling.answer]
    if not (new := next((other for other in others if other == answer_token(answer)), None)):
        raise HarnessError(f"Turn {turn} was {ruling.answer}. Give --answer {' or '.join(others)}.")
    note = f"{original.name}, turn {turn}, was answered {ruling.answer}"
    recorded = as_reused(original.name, turn, action, ruling)
    return action, recorded, Found(new, "altered", note=note).ruling()


def _inherit(played: Round, original: Round, last: int) -> None:
    """Take over the original up to a turn's reply. What is inherited is free, and no new ruling."""
    for reply in original.replies[:last]:
        played.add(reply.model_copy(update={"cost": 0, "ms": None, "code": None}))
    for turn in original.turns[: last - 1]:
        if turn.action and turn.ruling:
            ruling = as_reused(original.name, turn.turn, turn.action, turn.ruling)
            turn = turn.model_copy(update={"ruling": ruling})
        played.add(turn)
