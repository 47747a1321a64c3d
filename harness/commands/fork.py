"""`fork`: what one answer cost, measured by playing on with it changed and with it unchanged."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from harness.answers.pool import Found
from harness.answers.recorded import ChangedAnswer, reused
from harness.answers.source import Sourcing
from harness.commands.arguments import public
from harness.commands.compare import compare
from harness.engine.estimate import guesser_words
from harness.engine.planning import require_same_subject
from harness.engine.reuse import Evaluated, summarise
from harness.engine.session import Limits, Session
from harness.engine.spec import Fork, RunSpec, plan_of
from harness.errors import HarnessError
from harness.game.canon import digest
from harness.game.records import Action, Ruling
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.store.recording import Round
from harness.store.summaries import RoundSummary
from harness.workspace.config import answer_token
from harness.workspace.workspace import Workspace


@dataclass(kw_only=True)
class Forked(Evaluated):
    round: str
    turn: int
    question: str
    recorded: str
    answer: str


@public
def fork(
    workspace: Workspace,
    round_name: str,
    turn: int,
    answer: str,
    guesser: GuesserSpec,
    *,
    times: int = 5,
    prompt_from: str | None = None,
    params: Mapping[str, Any] | None = None,
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Forked:
    """Keep a round up to a turn, then play on `times` times with each answer. It resumes."""
    original = workspace.round(round_name)
    header, edition = original.header, original.header.edition
    action, recorded, altered = _answers(original, turn, answer)
    sourcing = sourcing or Sourcing()
    if header.pool and not sourcing.answers_from:
        # A pool that has no ruling yet, as where a stand-in gave all answers, is known by its run.
        has_rulings = header.pool in {scope.pool for scope in workspace.store().scopes()}
        sourcing = replace(sourcing, answers_from=header.pool if has_rulings else header.run)
    loaded = load_guesser(workspace, guesser, edition, prompt_from, params)
    require_same_subject(workspace, header.subject_id, RoundSummary.of(original).versions)
    plan = plan_of(workspace, workspace.edition(edition.name), [header.subject_id], times)
    with Session(workspace, limits) as session:
        sources = session.sources(edition, sourcing, action)
        pool = sources.load(plan.subjects)
        goldens = sources.pools.goldens.all if sources.pools.goldens else []
        # All that can change a result is in the name. --live only lets unfinished rounds go on.
        made_of = [
            [original.name, [str(one) for one in original.turns], turn, altered.answer],
            [
                loaded.setup.model_dump(exclude={"values", "reads"}),
                pool,
                sources.settings(header.subject_id).model_dump(),
            ],
            sorted([str(g.action), *g.answers] for g in goldens if g.subject == header.subject_id),
        ]
        specs = session.play(
            [
                RunSpec(
                    f"fork-{digest(made_of, 8)}-{side}",
                    "fork",
                    loaded,
                    edition,
                    generated=True,
                    base_seed=header.base_seed or 0,
                    against=header.run,
                    fork=Fork(original, turn, ChangedAnswer(action, ruling)),
                    plan=plan,
                    sourcing=sourcing,
                    same_rounds=dict.fromkeys(plan.rounds, original),
                )
                for side, ruling in (("unchanged", recorded), ("changed", altered))
            ]
        )
        own = guesser_words(specs[0], guesser)
        words = ["--turn", str(turn), "--answer", altered.answer, "--times", str(times)]
        result = summarise(session, specs, own and ["fork", original.name, *words, *own])
    if len(result.runs) == 2:
        result.comparison = compare(workspace, specs[0].name, specs[1].name)
    return Forked(
        **vars(result),
        round=original.name,
        turn=turn,
        question=str(action),
        recorded=recorded.answer,
        answer=altered.answer,
    )


def _answers(original: Round, turn: int, answer: str) -> tuple[Action, Ruling, Ruling]:
    """The turn's action, its recorded answer and the altered one."""
    ruled = {number: (action, ruling) for number, action, ruling in original.ruled()}
    if turn not in ruled:
        raise HarnessError(f"{original.name} has no answer at turn {turn} to play on from.")
    action, ruling = ruled[turn]
    answers = original.header.edition.answers_to(action)
    others = [other for other in answers if other != ruling.answer]
    if not (new := next((other for other in others if other == answer_token(answer)), None)):
        raise HarnessError(f"Turn {turn} was {ruling.answer}. Give --answer {' or '.join(others)}.")
    note = f"{original.name}, turn {turn}, was answered {ruling.answer}"
    recorded = reused(original.name, turn, action, ruling, action)
    return action, recorded, Found(new, "altered", note=note).ruling()
