"""Published JSON: an episode, read together with its run file where there is one."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from harness.errors import FileError
from harness.game.records import Action, Answer, Ask, Guess, Reply, Ruling, Turn, Violation
from harness.game.subjects import Subject
from harness.importers import draft
from harness.importers.draft import Count, Document, Dollars, Draft, Name, RunFacts, Usage
from harness.store.lines import Costs, GuesserSetup
from harness.store.plans import Plan
from harness.store.recording import Round
from harness.validation import validate

_NEWEST = {"episode": 3, "run": 4, "dataset": 10}


class _Run(Document):
    model_name: str
    benchmark_id: str
    classification: str = "official"
    target_ids: draft.Items[Annotated[str, Field(pattern=r"^[\w-]+$")]] = Field(
        min_length=1, max_length=1000
    )
    iterations: draft.Number
    base_seed: Count
    max_questions: Count
    models: draft.Items[draft.SourceModel] = Field(default_factory=list)


class _RunFile(Document):
    edition_id: str = "1.0"
    run: _Run


class _Turn(Document):
    turn_number: Count
    counted_questions: Count


class _Action(_Turn):
    turn_type: Literal["action"]
    action: Literal["ASK", "GUESS"]
    question: str | None
    guess_name: str | None
    guess_description: str | None
    answer: Answer
    validator_explanation: str | None = None
    recorded_output: str | None = None
    evidence: draft.Items[draft.SourceEvidence]
    oracle_cache: draft.Cached | None = None


class _Rejected(Document):
    finish_reason: str | None
    text: str


class _Violation(_Turn):
    turn_type: Literal["contract_violation"]
    violation_kind: Violation
    rejected_outputs: draft.Items[_Rejected] = Field(default_factory=list)


class _Disclosure(Document):
    system_message: str | None = None
    begin_message: str | None = None


class _Telemetry(Document):
    guesser: Usage
    oracle: Usage
    validator: Usage


class _Episode(Document):
    subject_name: Name
    subject_description: str | None = None
    subject_reference_url: str | None = None
    started_at: datetime | None = None
    duration_ms: Count | None = None
    terminal_reason: str
    total_turns: Count
    counted_questions: Count
    total_cost_usd: Dollars | None = None
    guesser_disclosure: _Disclosure | None = None
    telemetry: _Telemetry
    turns: draft.Items[Annotated[_Action | _Violation, Field(discriminator="turn_type")]]


class _EpisodeFile(Document):
    edition_id: str = "1.0"
    execution_id: Name
    target_id: Name
    trial_id: draft.TrialId
    episode: _Episode


def read_run(document: Any, file: object) -> RunFacts:
    check_version(document, "run", file)
    parsed = validate(_RunFile, document, file, draft.UPGRADE)
    run = parsed.run
    return RunFacts(
        edition=parsed.edition_id,
        limit=run.max_questions,
        plan=Plan(subjects=tuple(run.target_ids), numbers=tuple(range(1, run.iterations + 1))),
        base_seed=run.base_seed,
        guesser=run.model_name,
        models=draft.setups(run.models),
        lab=run.classification != "official",
    )


def read_episode(document: Any, facts: RunFacts | None, file: object) -> Round:
    check_version(document, "episode", file)
    parsed = validate(_EpisodeFile, document, file, draft.UPGRADE)
    episode, usage = parsed.episode, parsed.episode.telemetry
    shown = episode.guesser_disclosure or _Disclosure()
    start = Draft(
        form="published",
        run=parsed.execution_id,
        number=draft.trial_number(parsed.trial_id),
        subject=Subject(
            name=episode.subject_name,
            category=draft.category_of(shown.begin_message),
            description=episode.subject_description,
            reference_url=episode.subject_reference_url,
            target_id=parsed.target_id,
        ),
        edition=draft.edition_of(parsed.edition_id, facts.limit if facts else None, file),
        facts=facts,
        models=facts.models if facts else {},
        guesser=GuesserSetup(prompt=shown.system_message, begin=shown.begin_message),
        at=episode.started_at,
    )
    replies = [_reply(turn) for turn in episode.turns]
    turns = [_turn(turn, start) for turn in episode.turns]
    # A question on the final turn is a Guesser call with no turn to show for it.
    failed = episode.terminal_reason == "guesser_protocol_failure"
    if failed and episode.total_turns == len(turns) + 1:
        replies.append(Reply(turn=episode.total_turns, text=None, reported="ask"))
    costs = Costs(
        guesser=usage.guesser.cost_usd,
        questions=usage.oracle.cost_usd,
        validator=usage.validator.cost_usd,
        total=episode.total_cost_usd,
    )
    last = draft.ending(
        episode.terminal_reason,
        episode.counted_questions,
        None,
        costs,
        episode.duration_ms,
        len(turns),
    )
    return start.round(replies, draft.with_shares(turns, usage.oracle, usage.validator), last)


def check_version(document: Any, kind: str, file: object) -> None:
    version = document.get("schema_version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > _NEWEST[kind]:
        message = f"has {kind} schema version {version}, which is newer than {_NEWEST[kind]}."
        raise FileError(file, f"{message} Upgrade deep20-harness.")


def _action(turn: _Action) -> Action:
    if turn.action == "ASK":
        return Ask(turn.question or "")
    return Guess(turn.guess_name or "", turn.guess_description or "")


def _reply(turn: _Action | _Violation) -> Reply:
    number = turn.turn_number
    if isinstance(turn, _Action):
        if turn.recorded_output is None:
            return Reply(turn=number, text=None, reported=_action(turn))
        return Reply(turn=number, text=turn.recorded_output, canonical=True)
    if not turn.rejected_outputs:
        return Reply(turn=number, text=None, reported=turn.violation_kind)
    *earlier, last = turn.rejected_outputs
    retried = tuple(output.text for output in earlier)
    return Reply(turn=number, text=last.text, finish=last.finish_reason or "none", retried=retried)


def _turn(turn: _Action | _Violation, start: Draft) -> Turn:
    number, count = turn.turn_number, turn.counted_questions
    if isinstance(turn, _Violation):
        return Turn(turn=number, violation=turn.violation_kind, count=count)
    ruling = Ruling(
        answer=turn.answer,
        panel=start.panel,
        evidence=tuple(item.item() for item in turn.evidence),
        rationale=turn.validator_explanation,
        model=start.model("oracle" if turn.action == "ASK" else "validator"),
        reuse=start.reuse(turn.oracle_cache, turn.answer),
    )
    return Turn(turn=number, action=_action(turn), count=count, ruling=ruling)
