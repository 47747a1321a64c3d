"""Reads a published episode's JSON, together with its run file where there is one."""

from typing import Annotated, Any

from pydantic import Field

from harness.errors import FileError
from harness.game.subjects import Subject
from harness.importers import draft
from harness.importers.draft import Count, Document, Dollars, Draft, Items, Name, RunFacts, at
from harness.importers.episode import Episode
from harness.store.lines import Costs, GuesserSetup
from harness.store.plans import Plan
from harness.store.recording import Round
from harness.validation import validate

_NEWEST = {"episode": 3, "run": 4, "dataset": 10}
_TargetId = Annotated[str, Field(pattern=r"^[\w-]+$")]


class _RunFile(Document):
    edition_id: str = "1.0"
    guesser: str = at("run.model_name")
    model_id: str | None = at("run.model_id", None)
    classification: str = at("run.classification", "official")
    target_ids: Items[_TargetId] = at("run.target_ids", min_length=1, max_length=1000)
    iterations: draft.Number = at("run.iterations")
    base_seed: Count = at("run.base_seed")
    limit: Count = at("run.max_questions")
    models: Items[draft.SourceModel] = at("run.models", [])


class _EpisodeFile(Document):
    edition_id: str | None = None
    execution_id: Name
    target_id: Name
    trial_id: draft.TrialId
    episode: Episode
    prompt: str | None = at("episode.guesser_disclosure.system_message", None)
    begin: str | None = at("episode.guesser_disclosure.begin_message", None)
    guesser_cost: Dollars | None = at("episode.telemetry.guesser.cost_usd", None)
    total_cost: Dollars | None = at("episode.total_cost_usd", None)


def read_run(document: Any, file: object) -> RunFacts:
    check_version(document, "run", file)
    run = validate(_RunFile, document, file, draft.UPGRADE)
    return RunFacts(
        edition=run.edition_id,
        limit=run.limit,
        plan=Plan(subjects=tuple(run.target_ids), numbers=tuple(range(1, run.iterations + 1))),
        base_seed=run.base_seed,
        guesser=run.guesser,
        models=draft.setups(run.models),
        lab=run.classification != "official",
        model_id=run.model_id,
    )


def read_episode(document: Any, facts: RunFacts | None, file: object) -> Round:
    check_version(document, "episode", file)
    parsed = validate(_EpisodeFile, document, file, draft.UPGRADE)
    episode, edition = parsed.episode, parsed.edition_id or (facts.edition if facts else "1.0")
    if facts and facts.edition != edition:
        message = f"is of edition {edition}, but its run file says {facts.edition}."
        raise FileError(file, f"{message} {draft.UPGRADE}")
    start = Draft(
        form="published",
        run=parsed.execution_id,
        number=draft.trial_number(parsed.trial_id),
        subject=Subject(
            name=episode.subject_name,
            category=draft.opening(parsed.begin).category,
            description=episode.subject_description,
            reference_url=episode.subject_reference_url,
            target_id=parsed.target_id,
        ),
        edition=draft.edition_of(edition, facts.limit if facts else None, file),
        facts=facts,
        models=facts.models if facts else {},
        guesser=GuesserSetup(prompt=parsed.prompt, begin=parsed.begin),
        at=episode.started_at,
    )
    costs = Costs(
        guesser=parsed.guesser_cost,
        questions=episode.oracle.cost_usd,
        validator=episode.validator.cost_usd,
        total=parsed.total_cost,
    )
    return episode.round(start, costs)


def check_version(document: Any, kind: str, file: object) -> None:
    version = document.get("schema_version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > _NEWEST[kind]:
        message = f"has {kind} schema version {version}, which is newer than {_NEWEST[kind]}."
        raise FileError(file, f"{message} Upgrade deep20-harness.")
