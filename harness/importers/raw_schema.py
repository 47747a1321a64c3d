"""The parts of Deep20Bench's `manifest.json` and `result.yml` that a cassette keeps."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from harness.game.records import Answer, Violation
from harness.importers import draft
from harness.importers.draft import Count, Document, Dollars, Name, Usage


class Configured(Document):
    model: str
    reasoning_effort: str | None = None


class OracleConfigured(Configured):
    reviewer: Configured | None = None
    judge: Configured | None = None


class GamePolicy(Document):
    max_questions: Count


class Definition(Document):
    benchmark_id: str
    subject_ids: tuple[str, ...] = Field(min_length=1)
    iterations: draft.Number
    game_policy: GamePolicy
    oracle_configuration: OracleConfigured


class Request(Document):
    target_ids: tuple[str, ...] | None = None
    iterations_override: draft.Number | None = None
    base_seed: Count = 0


class Named(Document):
    display_name: str


class Manifest(Document):
    request: Request
    definition: Definition
    model: Named


class Identity(Document):
    execution_id: Name
    target_id: Name
    trial_id: draft.TrialId


class RawSubject(Document):
    canonical_name: Name
    aliases: tuple[str, ...] = ()
    entity_type: str
    description: str
    reference_url: str | None = None


class Run(Document):
    subject: RawSubject
    started_at: datetime | None = None
    duration_ms: Count | None = None


class Review(Document):
    answer: Answer
    basis: str | None = None
    evidence_indices: tuple[Count, ...] = ()
    supporting_statement: str | None = None


class Quality(Document):
    oracle_answer: Answer
    reviewer: Review | None = None
    judge: Review | None = None


class Adjudication(Document):
    answer: Answer
    evidence: draft.Items[draft.SourceEvidence] = Field(default_factory=list)
    explanation: str | None = None
    oracle_quality: Quality | None = None
    cache_source: draft.Cached | None = None


class RawAction(Document):
    action: Literal["ASK", "GUESS"]
    question: str | None
    name: str | None
    description: str | None


class Numbered(Document):
    turn_number: Count
    counted_questions: Count


class ActionTurn(Numbered):
    turn_type: Literal["action"]
    action: RawAction
    adjudication: Adjudication


class ViolationTurn(Numbered):
    turn_type: Literal["contract_violation"]
    violation_kind: Violation


class Message(Document):
    role: str
    content: str
    turn_number: Count | None = None


class RoleCosts(Document):
    guesser: Dollars | None = None
    oracle: Dollars | None = None
    validator: Dollars | None = None
    total: Dollars | None = None


class ReviewCosts(Document):
    reviewer_cost_usd: Dollars | None = None
    judge_cost_usd: Dollars | None = None


class Summary(Document):
    total_turns: Count
    counted_questions: Count
    costs_usd: RoleCosts
    oracle_quality: ReviewCosts = Field(default_factory=ReviewCosts)


class RawOutcome(Document):
    terminal_reason: str


class Details(Document):
    metrics: Usage = Field(default_factory=Usage)


class Result(Document):
    run: Run
    outcome: RawOutcome
    summary: Summary
    models: dict[str, draft.SourceModel]
    turns: draft.Items[Annotated[ActionTurn | ViolationTurn, Field(discriminator="turn_type")]]
    guesser_conversation: draft.Items[Message] = Field(default_factory=list)
    llm_details: dict[str, Details] = Field(default_factory=dict)


class Failure(Document):
    code: str


class Preview(Document):
    component: str
    finish_reason: str | None
    text: str
    truncated: bool


class PartialMetrics(Document):
    guesser_cost_usd: Dollars | None = None
    oracle_cost_usd: Dollars | None = None
    validator_cost_usd: Dollars | None = None
    cost_usd: Dollars | None = None


class Trial(Document):
    identity: Identity
    result: Result | None = None
    failure: Failure | None = None
    error_output_preview: Preview | None = None
    partial_metrics: PartialMetrics = Field(default_factory=PartialMetrics)
