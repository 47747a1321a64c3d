"""Raw trials: `result.yml`, read together with its execution's manifest where there is one."""

from typing import Any

import orjson

from harness.errors import FileError
from harness.game.canon import digest
from harness.game.editions import TARGETS
from harness.game.records import Action, Ask, Guess, Reply, Role, Ruling, Turn, Vote, total
from harness.game.subjects import Subject
from harness.importers import draft
from harness.importers import raw_schema as schema
from harness.importers.documents import FETCH_AGAIN
from harness.importers.draft import Draft, RunFacts, Skipped
from harness.store.lines import Costs, GuesserSetup
from harness.store.model_setup import ModelSetup
from harness.store.plans import Plan
from harness.store.recording import Round
from harness.validation import validate

RESULT_VERSION = 9


def read_manifest(document: Any, file: object) -> RunFacts:
    manifest = validate(schema.Manifest, document, file, draft.UPGRADE)
    request, definition = manifest.request, manifest.definition
    oracle = definition.oracle_configuration
    reviewers: dict[Role, schema.Configured | None] = {
        "reviewer": oracle.reviewer,
        "judge": oracle.judge,
    }
    rounds = request.iterations_override or definition.iterations
    return RunFacts(
        edition=draft.BENCHMARKS.get(definition.benchmark_id),
        limit=definition.game_policy.max_questions,
        plan=Plan(
            subjects=request.target_ids or definition.subject_ids,
            numbers=tuple(range(1, rounds + 1)),
        ),
        base_seed=request.base_seed,
        guesser=manifest.model.display_name,
        models={
            role: ModelSetup(model=given.model, effort=given.reasoning_effort)
            for role, given in reviewers.items()
            if given
        },
    )


def screen(document: Any, file: object) -> None:
    """Pass only a whole trial of the current protocol."""
    match document:
        case {"payload": {"identity": _, "result": {"schema_version": int(version)}}} if (
            version != RESULT_VERSION
        ):
            if version < RESULT_VERSION:
                raise Skipped("a retired protocol")
            message = f"has result schema version {version}, which is newer than {RESULT_VERSION}."
            raise FileError(file, f"{message} Upgrade deep20-harness.")
        case {"payload": {"identity": _} as payload}:
            if document.get("integrity_hash") != _integrity_hash(payload):
                message = "is cut off or edited: its integrity_hash does not match."
                raise FileError(file, f"{message} {FETCH_AGAIN}")
        case {"payload": {"summary": _}}:
            raise Skipped("an aggregate")
        case _:
            raise draft.Foreign("not a Deep20Bench trial")


def _integrity_hash(payload: object) -> str:
    try:
        return digest({"payload": payload}, 64)
    except orjson.JSONEncodeError:
        return "none: YAML that JSON cannot express"


def is_retired(manifest: Any) -> bool:
    """A failed trial has no version of its own; retired protocols had no streak limit."""
    match manifest:
        case {"definition": {"game_policy": dict(policy)}}:
            return "max_consecutive_contract_violations" not in policy
    return False


def read_trial(document: Any, facts: RunFacts | None, file: object) -> Round:
    trial = validate(schema.Trial, document["payload"], file, draft.UPGRADE)
    start, result = _draft(trial, facts, file), trial.result
    code = trial.failure.code if trial.failure else None
    if not result:
        spent = trial.partial_metrics
        costs = Costs(
            guesser=spent.guesser_cost_usd,
            questions=spent.oracle_cost_usd,
            validator=spent.validator_cost_usd,
            total=spent.cost_usd,
        )
        return start.round([], [], draft.ending("infrastructure_failure", 0, code, costs, None, 0))
    usage = (result.llm_details.get(role, schema.Details()) for role in ("oracle", "validator"))
    turns = [_turn(turn, start) for turn in result.turns]
    last = draft.ending(
        result.outcome.terminal_reason,
        result.summary.counted_questions,
        code,
        _costs(result.summary),
        result.run.duration_ms,
        len(turns),
    )
    turns = draft.with_shares(turns, *(details.metrics for details in usage))
    return start.round(_replies(result, turns, trial.error_output_preview), turns, last)


def _draft(trial: schema.Trial, facts: RunFacts | None, file: object) -> Draft:
    identity, result = trial.identity, trial.result
    guesser = _guesser(result.guesser_conversation if result else [])
    edition = facts.edition if facts else None
    if not edition and guesser.prompt:
        edition = "1.1" if "RATHER_YES" in guesser.prompt else "1.0"
    if not edition:
        raise FileError(file, "does not say its edition. Import it beside its manifest.json.")
    played = draft.setups(result.models.values() if result else ())
    return Draft(
        form="raw",
        run=identity.execution_id,
        number=draft.trial_number(identity.trial_id),
        subject=_subject(identity.target_id, result),
        edition=draft.edition_of(edition, facts.limit if facts else None, file),
        facts=facts,
        models={**(facts.models if facts else {}), **played},
        guesser=guesser,
        at=result.run.started_at if result else None,
    )


def _subject(target: str, result: schema.Result | None) -> Subject:
    if not result:
        return Subject(name=TARGETS.get(target, target), target_id=target)
    subject = result.run.subject
    return Subject(
        name=subject.canonical_name,
        aliases=subject.aliases,
        category=subject.entity_type,
        description=subject.description,
        reference_url=subject.reference_url,
        target_id=target,
    )


def _guesser(conversation: list[schema.Message]) -> GuesserSetup:
    def first(role: str, holding: str = "") -> str | None:
        sent = (m.content for m in conversation if m.role == role and holding in m.content)
        return next(sent, None)

    return GuesserSetup(
        prompt=first("system"),
        begin=first("user", '"BEGIN"'),
        format_error=first("user", '"FORMAT_ERROR"'),
    )


def _costs(summary: schema.Summary) -> Costs:
    costs, review = summary.costs_usd, summary.oracle_quality
    reviews = total([review.reviewer_cost_usd, review.judge_cost_usd])
    return Costs(
        guesser=costs.guesser,
        oracle=None if reviews is None else total([costs.oracle, -reviews]),
        reviewer=review.reviewer_cost_usd,
        judge=review.judge_cost_usd,
        questions=costs.oracle,
        validator=costs.validator,
        total=costs.total,
    )


def _replies(
    result: schema.Result, turns: list[Turn], preview: schema.Preview | None
) -> list[Reply]:
    said = {m.turn_number: m.content for m in result.guesser_conversation if m.role == "assistant"}
    # The preview names no turn, so it can be placed only if there is one violation.
    if sum(bool(turn.violation) for turn in turns) != 1:
        preview = None

    def reply(number: int, turn: Turn | None) -> Reply:
        if number in said:
            return Reply(turn=number, text=said[number], canonical=True)
        if turn is None:
            return Reply(turn=number, text=None, reported="ask")
        if turn.violation and preview and preview.component == "guesser" and not preview.truncated:
            return Reply(turn=number, text=preview.text, finish=preview.finish_reason or "none")
        return Reply(turn=number, text=None, reported=turn.action or turn.violation)

    replies = [reply(turn.turn, turn) for turn in turns]
    failed = result.outcome.terminal_reason == "guesser_protocol_failure"
    if failed and result.summary.total_turns == len(turns) + 1:
        replies.append(reply(len(turns) + 1, None))
    return replies


def _turn(turn: schema.ActionTurn | schema.ViolationTurn, start: Draft) -> Turn:
    number, count = turn.turn_number, turn.counted_questions
    if isinstance(turn, schema.ViolationTurn):
        return Turn(turn=number, violation=turn.violation_kind, count=count)
    said, ruled = turn.action, turn.adjudication
    action: Action = (
        Ask(said.question or "")
        if said.action == "ASK"
        else Guess(said.name or "", said.description or "")
    )
    ruling = Ruling(
        answer=ruled.answer,
        panel=start.panel,
        evidence=tuple(item.item() for item in ruled.evidence),
        votes=_votes(ruled.oracle_quality, start),
        rationale=ruled.explanation,
        model=start.model("oracle" if said.action == "ASK" else "validator"),
        reuse=start.reuse(ruled.cache_source, ruled.answer),
    )
    return Turn(turn=number, action=action, count=count, ruling=ruling)


def _votes(quality: schema.Quality | None, start: Draft) -> tuple[Vote, ...]:
    if not quality:
        return ()
    cast: dict[Role, schema.Review | None] = {
        "oracle": schema.Review(answer=quality.oracle_answer),
        "reviewer": quality.reviewer,
        "judge": quality.judge,
    }
    return tuple(
        Vote(
            role=role,
            answer=vote.answer,
            basis=vote.basis,
            cites=vote.evidence_indices,
            rationale=vote.supporting_statement,
            model=start.model(role),
        )
        for role, vote in cast.items()
        if vote
    )
