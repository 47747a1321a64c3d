"""Reads a raw trial's `result.yml`, together with its execution's manifest where there is one."""

from collections.abc import Iterator
from typing import Any

import orjson

from harness.errors import FileError
from harness.game.canon import digest
from harness.game.editions import TARGETS
from harness.game.records import Reply, Role, total
from harness.game.replies import parse
from harness.game.subjects import Subject
from harness.importers import draft
from harness.importers import raw_schema as schema
from harness.importers.documents import FETCH_AGAIN
from harness.importers.draft import Draft, RunFacts, Skipped
from harness.importers.episode import ViolationTurn
from harness.store.lines import Costs, GuesserSetup
from harness.store.model_setup import ModelSetup
from harness.store.plans import Plan
from harness.store.recording import Round
from harness.validation import validate

RESULT_VERSION = 9
MANIFEST_VERSION = 4
"""Editions share a benchmark's id from this version on, and a manifest names its own edition."""


def read_manifest(document: Any, file: object) -> RunFacts:
    manifest = validate(schema.Manifest, document, file, draft.UPGRADE)
    rounds = manifest.iterations_override or manifest.iterations
    return RunFacts(
        edition=_edition(manifest),
        limit=manifest.limit,
        plan=Plan(
            subjects=manifest.target_ids or manifest.subject_ids,
            numbers=tuple(range(1, rounds + 1)),
        ),
        base_seed=manifest.base_seed,
        guesser=manifest.guesser,
        models=_reviewers(manifest),
        model_id=manifest.model_id,
        contract=manifest.contract,
        catalog=manifest.catalog,
    )


def _edition(manifest: schema.Manifest) -> str:
    """Return the manifest's edition. An unclear one gets a name that no known edition has."""
    if manifest.edition_id:
        return manifest.edition_id
    if manifest.schema_version >= MANIFEST_VERSION:
        return f"unnamed, in a manifest of version {manifest.schema_version}"
    return draft.BENCHMARKS.get(manifest.benchmark_id, f"benchmark {manifest.benchmark_id}")


def _reviewers(source: schema.Manifest | schema.RawEpisode) -> dict[Role, ModelSetup]:
    given: dict[Role, Any] = {"reviewer": source.reviewer, "judge": source.judge}
    return {role: ModelSetup(**vars(model)) for role, model in given.items() if model}


def screen(document: Any, file: object) -> None:
    """Raise unless the document is a whole trial of the current protocol."""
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
    """Say whether a manifest is of a retired protocol, which shows in its lack of a streak limit.

    The manifest has to tell, because a failed trial has no version of its own.
    """
    match manifest:
        case {"definition": {"game_policy": dict(policy)}}:
            return "max_consecutive_contract_violations" not in policy
    return False


def read_trial(document: Any, facts: RunFacts | None, file: object) -> Round:
    trial = validate(schema.Trial, document["payload"], file, draft.UPGRADE)
    start, result = _draft(trial, facts, file), trial.result
    if not result:
        costs = Costs(**vars(trial.partial_metrics))
        last = draft.ending("infrastructure_failure", 0, trial.failure, costs, None, 0)
        return start.round([], [], last)
    reviews = total([result.reviewer_cost, result.judge_cost])
    costs = Costs(
        **vars(result.costs),
        oracle=None if reviews is None else total([result.costs.questions, -reviews]),
        reviewer=result.reviewer_cost,
        judge=result.judge_cost,
    )
    return result.round(start, costs, list(_replies(result, trial.preview)), trial.failure)


def _draft(trial: schema.Trial, facts: RunFacts | None, file: object) -> Draft:
    target, result = trial.target_id, trial.result
    subject, guesser = Subject(name=TARGETS.get(target, target), target_id=target), GuesserSetup()
    if result:
        subject = Subject(
            name=result.subject_name,
            aliases=result.aliases,
            category=result.category,
            description=result.subject_description,
            reference_url=result.subject_reference_url,
            target_id=target,
        )
        guesser = GuesserSetup(
            prompt=result.first_message("system"),
            begin=result.first_message("user", '"BEGIN"'),
            format_error=result.first_message("user", '"FORMAT_ERROR"'),
        )
    edition = facts.edition if facts else None
    # Only 1.0 lacks RATHER answers. A trial of 1.1 looks like one of any later edition.
    if not edition and guesser.prompt and "RATHER_YES" not in guesser.prompt:
        edition = "1.0"
    if not edition:
        raise FileError(file, "does not say its edition. Import it beside its manifest.json.")
    played = draft.setups(result.models.values() if result else ())
    reviewers = facts.models if facts else {}
    if result and not facts:
        reviewers = _reviewers(result)
    return Draft(
        form="raw",
        run=trial.execution_id,
        number=draft.trial_number(trial.trial_id),
        subject=subject,
        edition=draft.edition_of(edition, facts.limit if facts else None, file),
        facts=facts,
        models=reviewers | played,
        guesser=guesser,
        at=result.started_at if result else None,
    )


def _replies(result: schema.RawEpisode, preview: schema.Preview | None) -> Iterator[Reply]:
    """Yield the replies whose text the trial kept. Of two for one turn, the later is better."""
    faulty = [turn for turn in result.turns if isinstance(turn, ViolationTurn)]
    # The preview names no turn or attempt, so it is placed only on a sole violation of its kind.
    if len(faulty) == 1 and preview and preview.component == "guesser" and not preview.truncated:
        finish = preview.finish_reason or "none"
        if parse(preview.text, finish) == faulty[0].violation_kind:
            yield Reply(turn=faulty[0].turn_number, text=preview.text, finish=finish)
    for message in result.conversation:
        if message.role == "assistant" and message.turn_number is not None:
            yield Reply(turn=message.turn_number, text=message.content, canonical=True)
