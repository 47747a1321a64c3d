"""`fork`: measure what one answer cost, by playing on with it changed and with it unchanged."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from harness.answers.pool import Found
from harness.answers.recorded import ChangedAnswer, reused
from harness.answers.source import Sourcing
from harness.arguments import public
from harness.boards.score_words import doubt_blocks, score_table
from harness.engine.limits import Limits
from harness.engine.planning import require_same_subject
from harness.engine.session import Session
from harness.engine.spec import ANY, Fork, RunSpec, round_numbers
from harness.errors import HarnessError
from harness.experiments.comparing import paired
from harness.game.records import Action, Ruling
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.outcomes.evaluated import Evaluated, evaluated
from harness.outcomes.next_commands import guesser_words, options
from harness.phrases import BOUNDS
from harness.results import Block
from harness.store.plans import Plan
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

    def blocks(self) -> Iterator[Block]:
        yield f"{self.round}, turn {self.turn}: {self.question}"
        yield (
            f"The answer was changed from {self.recorded} to {self.answer}. "
            "A score with a changed answer is an estimate (≈)."
        )
        if self.comparison:
            sides = replace(self.comparison, a="Unchanged", b="Changed")
            yield from sides.summary()
        yield from ("", score_table("Questions needed", self.runs))
        if any(run.score is None for run in self.runs):
            yield BOUNDS
        yield from doubt_blocks(self.runs, explained=self.runs)
        yield from self.source_blocks()
        if self.stand_in:
            yield from self.stand_in.next_blocks()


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
    resume: bool = False,
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Forked:
    """Keep a round up to a turn, then play on `times` times with each answer.

    The same call resumes an unfinished fork.
    """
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
    plan = Plan(subjects=(header.subject_id,), numbers=round_numbers(times))
    specs = [
        RunSpec(
            name=f"fork-{ANY}-{side}",
            is_unnamed=True,
            kind="fork",
            guesser=loaded,
            rules=edition,
            base_seed=header.base_seed or 0,
            against=header.run,
            fork=Fork(original, turn, ChangedAnswer(action, ruling)),
            plan=plan,
            sourcing=sourcing,
            same_rounds=dict.fromkeys(plan.rounds, original),
            resume=resume,
        )
        for side, ruling in (("unchanged", recorded), ("changed", altered))
    ]
    with Session(workspace, limits) as session:
        session.play(runs := [session.open(spec) for spec in specs])
        own = guesser_words(loaded.setup, guesser)
        asked = options(turn=turn, answer=altered.answer, times=times)
        result = evaluated(session, runs, own and ["fork", original.name, *asked, *own])
    if len(result.runs) == 2:
        result.comparison = paired(session.store, runs[0].name, runs[1].name, plan.rounds)
    return Forked(
        **vars(result),
        round=original.name,
        turn=turn,
        question=str(action),
        recorded=recorded.answer,
        answer=altered.answer,
    )


def _answers(original: Round, turn: int, answer: str) -> tuple[Action, Ruling, Ruling]:
    """Return the turn's action, its recorded answer and the altered one."""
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
