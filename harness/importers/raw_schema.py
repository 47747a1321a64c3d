"""Where Deep20Bench's `manifest.json` and `result.yml` keep what a cassette needs."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from harness.game.records import Answer, Role, Vote
from harness.importers import draft, episode
from harness.importers.draft import Count, Document, Dollars, Draft, Items, Name, at


class _Configured(Document):
    model: str
    effort: str | None = at("reasoning_effort", None)


class Manifest(Document):
    schema_version: int = 0
    edition_id: str | None = at("request.runtime.edition.edition_id", None)
    contract: str | None = at("oracle_contract_hash", None)
    catalog: str | None = at("subject_catalog_hash", None)
    model_id: str | None = at("model.model_id", None)
    guesser: str = at("model.display_name")
    benchmark_id: str = at("definition.benchmark_id")
    limit: Count = at("definition.game_policy.max_questions")
    subject_ids: tuple[str, ...] = at("definition.subject_ids", min_length=1)
    iterations: draft.Number = at("definition.iterations")
    reviewer: _Configured | None = at("definition.oracle_configuration.reviewer", None)
    judge: _Configured | None = at("definition.oracle_configuration.judge", None)
    target_ids: tuple[str, ...] | None = at("request.target_ids", None)
    iterations_override: draft.Number | None = at("request.iterations_override", None)
    base_seed: Count = at("request.base_seed", 0)


class _Review(Document):
    answer: Answer
    basis: str | None = None
    cites: tuple[Count, ...] = at("evidence_indices", ())
    rationale: str | None = at("supporting_statement", None)


class _Quality(Document):
    oracle_answer: Answer
    reviewer: _Review | None = None
    judge: _Review | None = None


class _RawActionTurn(episode.ActionTurn):
    action: Literal["ASK", "GUESS"] = at("action.action")
    question: str | None = at("action.question")
    guess_name: str | None = at("action.name")
    guess_description: str | None = at("action.description")
    answer: Answer = at("adjudication.answer")
    validator_explanation: str | None = at("adjudication.explanation", None)
    evidence: Items[episode.Cited] = at("adjudication.evidence", [])
    oracle_cache: episode.Cached | None = at("adjudication.cache_source", None)
    quality: _Quality | None = at("adjudication.oracle_quality", None)

    def votes(self, start: Draft) -> tuple[Vote, ...]:
        if not self.quality:
            return ()
        cast: dict[Role, _Review | None] = {
            "oracle": _Review(answer=self.quality.oracle_answer),
            "reviewer": self.quality.reviewer,
            "judge": self.quality.judge,
        }
        return tuple(Vote(role=r, model=start.model(r), **vars(v)) for r, v in cast.items() if v)


class _Message(Document):
    role: str
    content: str
    turn_number: Count | None = None


class _RoleCosts(Document):
    guesser: Dollars | None = None
    questions: Dollars | None = at("oracle", None)
    validator: Dollars | None = None
    total: Dollars | None = None


class RawEpisode(episode.Episode):
    subject_name: Name = at("run.subject.canonical_name")
    subject_description: str = at("run.subject.description")
    subject_reference_url: str | None = at("run.subject.reference_url", None)
    aliases: tuple[str, ...] = at("run.subject.aliases", ())
    category: str = at("run.subject.entity_type")
    started_at: datetime | None = at("run.started_at", None)
    duration_ms: Count | None = at("run.duration_ms", None)
    terminal_reason: str = at("outcome.terminal_reason")
    scoring_eligible: bool = at("outcome.scoring_eligible", True)
    total_turns: Count = at("summary.total_turns")
    counted_questions: Count = at("summary.counted_questions")
    costs: _RoleCosts = at("summary.costs_usd")
    reviewer_cost: Dollars | None = at("summary.oracle_quality.reviewer_cost_usd", None)
    judge_cost: Dollars | None = at("summary.oracle_quality.judge_cost_usd", None)
    tokens: episode.Tokens | None = at("llm_details.guesser.metrics", None)
    oracle: episode.StatedUsage = at("llm_details.oracle.metrics", episode.StatedUsage())
    validator: episode.StatedUsage = at("llm_details.validator.metrics", episode.StatedUsage())
    reviewer: _Configured | None = at("llm_details.oracle.configuration.reviewer", None)
    judge: _Configured | None = at("llm_details.oracle.configuration.judge", None)
    models: dict[str, draft.SourceModel]
    turns: Items[  # type: ignore[assignment]
        Annotated[_RawActionTurn | episode.ViolationTurn, Field(discriminator="turn_type")]
    ]
    conversation: Items[_Message] = at("guesser_conversation", [])

    def first_message(self, role: str, holding: str = "") -> str | None:
        sent = (m.content for m in self.conversation if m.role == role and holding in m.content)
        return next(sent, None)


class Preview(Document):
    component: str
    finish_reason: str | None
    text: str
    truncated: bool


class _PartialCosts(Document):
    guesser: Dollars | None = at("guesser_cost_usd", None)
    questions: Dollars | None = at("oracle_cost_usd", None)
    validator: Dollars | None = at("validator_cost_usd", None)
    total: Dollars | None = at("cost_usd", None)


class Trial(Document):
    execution_id: Name = at("identity.execution_id")
    target_id: Name = at("identity.target_id")
    trial_id: draft.TrialId = at("identity.trial_id")
    result: RawEpisode | None = None
    failure: str | None = at("failure.code", None)
    preview: Preview | None = at("error_output_preview", None)
    partial_metrics: _PartialCosts = Field(default_factory=_PartialCosts)
