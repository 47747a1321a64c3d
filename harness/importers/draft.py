"""What all three forms of a Deep20Bench round have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, FailFast, Field, ValidationError

from harness.errors import FileError
from harness.game.editions import EDITIONS, MAX_ROUNDS
from harness.game.names import safe_name
from harness.game.records import Answer, Evidence, Guess, Outcome, Reply, Reuse, Role, Source, Turn
from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.game.view import variation_token
from harness.store.lines import (
    FORMAT,
    Costs,
    End,
    Form,
    GuesserSetup,
    Origin,
    Panel,
    Pause,
    RoundHeader,
)
from harness.store.model_setup import ModelSetup
from harness.store.plans import Plan
from harness.store.recording import Round
from harness.validation import validate

CREDIT = (
    "Deep20Bench, Patrick Heusser and Markus Tuor, "
    "https://github.com/mindalyze-com/deep-20-bench, CC BY 4.0. "
    "Evidence excerpts belong to their own sources."
)
BENCHMARKS = {"B-0001": "1.0", "B-0003": "1.1"}
UPGRADE = "Download it again; if it is whole, upgrade deep20-harness."

Count = Annotated[int, Field(ge=0, lt=2**53)]
Dollars = Annotated[float, Field(ge=0, lt=1e9)]
Number = Annotated[int, Field(ge=1, le=MAX_ROUNDS)]
TrialId = Annotated[str, Field(pattern=r"^trial-0*[1-9][0-9]{0,2}$")]
T = TypeVar("T")
# Without this, a file of many faulty items takes gigabytes to complain about.
Items = Annotated[list[T], FailFast()]
Name = Annotated[str, Field(pattern=r"\S", max_length=2000)]


class Skipped(Exception):
    """A file of Deep20Bench's that holds no round to import. The message says what it is."""


class Foreign(Skipped):
    """A file that is not Deep20Bench's at all."""


class Document(BaseModel):
    """The part of a source file that we read."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class SourceEvidence(Document):
    source_url: str | None
    excerpt: str
    kind: Literal["quotation", "source_summary"] = "quotation"

    def item(self) -> Evidence:
        return Evidence(
            excerpt=self.excerpt, url=self.source_url, kind=self.kind, confirmed="model_reported"
        )


class Cached(Document):
    """Edition 1.1's pointer to the turn whose answer it reused."""

    execution_id: str | None = None
    trial_id: TrialId | None = None
    turn_number: Count
    question: str = ""


class SourceModel(Document):
    role: str
    requested_model: str | None
    reasoning_effort: str | None = None
    prompt_version: str | None = None


def setups(models: Iterable[SourceModel]) -> dict[Role, ModelSetup]:
    by_role = {model.role: model for model in models}
    return {
        role: ModelSetup(
            model=found.requested_model,
            effort=found.reasoning_effort,
            prompt_version=found.prompt_version,
        )
        for role in get_args(Role)
        if (found := by_role.get(role)) and found.requested_model
    }


class Usage(Document):
    cost_usd: Dollars | None = None
    latency_ms: Count | None = None


class _Begin(Document):
    category: str
    variation_token: str


@dataclass(frozen=True)
class RunFacts:
    """What a run file or a manifest says about its rounds."""

    edition: str | None
    limit: int
    plan: Plan
    base_seed: int
    guesser: str | None
    models: dict[Role, ModelSetup]
    lab: bool = False


def trial_number(trial_id: str) -> int:
    return int(trial_id.removeprefix("trial-"))


def edition_of(name: str | None, limit: int | None, file: object) -> Rules:
    if name not in EDITIONS:
        raise FileError(file, f"is of an edition that this release lacks ({name}). {UPGRADE}")
    edition = EDITIONS[name].rules
    if limit in (None, edition.limit):
        return edition
    changed = {**edition.model_dump(), "name": f"{name}-limit-{limit}", "limit": limit}
    return validate(Rules, changed, file, UPGRADE)


def category_of(begin: str | None) -> str | None:
    opening = _read_begin(begin)
    return opening.category if opening else None


def _read_begin(begin: str | None) -> _Begin | None:
    try:
        return _Begin.model_validate_json(begin or "")
    except ValidationError:
        return None


@dataclass(frozen=True)
class Draft:
    """A round's identity and set-up, from which its cassette is assembled."""

    form: Form
    run: str
    number: int
    subject: Subject
    edition: Rules
    facts: RunFacts | None
    models: dict[Role, ModelSetup]
    guesser: GuesserSetup
    at: datetime | None = None

    @property
    def panel(self) -> str:
        return f"deep20bench-{self.edition.name}"

    def model(self, role: Role) -> str | None:
        return self.models[role].model if role in self.models else None

    def reuse(self, cached: Cached | None, answer: Answer) -> Reuse | None:
        if not cached:
            return None
        number = trial_number(cached.trial_id) if cached.trial_id else self.number
        source = Source(
            round=f"{safe_name(cached.execution_id or self.run)}/{self.subject.id}/{number}",
            turn=cached.turn_number,
            question=cached.question,
            answer=answer,
            panel=self.panel,
        )
        return Reuse(match="exact", ranked=True, sources=(source,))

    def round(self, replies: Sequence[Reply], turns: Sequence[Turn], last: End | Pause) -> Round:
        roles = dict(sorted(self.models.items()))
        roles.pop("guesser", None)
        panel = Panel(turn=1, id=self.panel, roles=roles)
        played = Round(self._header(), list(replies), list(turns), panels=[panel])
        played.plan = self.facts.plan.model_copy(update={"whole": True}) if self.facts else None
        played.add(last)
        return played

    def _header(self) -> RoundHeader:
        facts = self.facts
        named = {"name": facts and facts.guesser, "model": self.models.get("guesser")}
        return RoundHeader(
            format=FORMAT,
            kind="import",
            run=safe_name(self.run),
            subject_id=self.subject.id,
            number=self.number,
            subject=self.subject,
            edition=self.edition,
            base_seed=facts.base_seed if facts else self._seed_from_token(),
            guesser=self.guesser.model_copy(update=named),
            pool=self.panel,
            origin=Origin(forms=(self.form,), credit=CREDIT, lab=bool(facts and facts.lab)),
            at=self.at,
        )

    def _seed_from_token(self) -> int | None:
        begin = _read_begin(self.guesser.begin)
        return 0 if begin and begin.variation_token == variation_token(0, self.number) else None


def ending(
    reason: str, count: int, code: str | None, costs: Costs, ms: int | None, turns: int
) -> End | Pause:
    if reason in ("infrastructure_failure", "interrupted"):
        message = f"infrastructure failure in the source: {code or reason}"
        return Pause(turn=turns + 1, reason="provider", message=message, costs=costs)
    outcome = Outcome.model_validate({"reason": reason, "count": count, "code": code})
    return End(outcome=outcome, costs=costs, ms=ms)


def with_shares(turns: Sequence[Turn], questions: Usage, guesses: Usage) -> list[Turn]:
    """Spread each role's totals evenly over the rulings that it made."""
    fresh = [
        isinstance(turn.action, Guess) for turn in turns if turn.ruling and not turn.ruling.reuse
    ]

    def shared(turn: Turn) -> Turn:
        if not turn.ruling or turn.ruling.reuse:
            return turn
        is_guess = isinstance(turn.action, Guess)
        usage, parts = guesses if is_guess else questions, fresh.count(is_guess)
        share = {
            "cost": None if usage.cost_usd is None else round(usage.cost_usd / parts, 10),
            "ms": None if usage.latency_ms is None else usage.latency_ms // parts,
            "cost_estimated": True,
        }
        return turn.model_copy(update={"ruling": turn.ruling.model_copy(update=share)})

    return [shared(turn) for turn in turns]
