"""Builds a cassette from what published episodes, raw trials and saved pages have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AliasPath, BaseModel, ConfigDict, FailFast, Field, ValidationError

from harness.errors import FileError
from harness.game.editions import EDITIONS, MAX_ROUNDS
from harness.game.names import safe_name
from harness.game.records import Outcome, Reply, Role, Turn, Usage
from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.game.view import variation_token
from harness.importers.pools import published_pool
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
FAILURES = ("infrastructure_failure", "interrupted")
"""The terminal reasons of a trial that has no score."""
UPGRADE = "Download it again; if it is whole, upgrade deep20-harness."

Count = Annotated[int, Field(ge=0, lt=2**53)]
Dollars = Annotated[float, Field(ge=0, lt=1e9)]
Number = Annotated[int, Field(ge=1, le=MAX_ROUNDS)]
TrialId = Annotated[str, Field(pattern=r"^trial-0*[1-9][0-9]{0,2}$")]
T = TypeVar("T")
# Without `FailFast`, a file of many faulty items takes gigabytes to complain about.
Items = Annotated[list[T], FailFast()]
Name = Annotated[str, Field(pattern=r"\S", max_length=2000)]


class Skipped(Exception):
    """A file of Deep20Bench's that holds no round to import. The message says what it is."""


class Foreign(Skipped):
    """A file that is not Deep20Bench's at all."""


class Document(BaseModel):
    """The part of a source file that we read."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


def at(path: str, default: object = ..., **limits: Any) -> Any:
    """Declare a field that the source keeps under another name or path, as `run.subject.name`."""
    return Field(default, validation_alias=AliasPath(*path.split(".")), **limits)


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


class _Begin(Document):
    category: str | None = None
    variation_token: str | None = None


@dataclass(frozen=True)
class RunFacts:
    """What a run file or a manifest says about its rounds."""

    edition: str
    limit: int
    plan: Plan
    base_seed: int
    guesser: str | None
    models: dict[Role, ModelSetup]
    lab: bool = False
    model_id: str | None = None
    contract: str | None = None
    catalog: str | None = None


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


def opening(begin: str | None) -> _Begin:
    """Parse the Guesser's first message. The result is empty if the source did not keep it."""
    try:
        return _Begin.model_validate_json(begin or "")
    except ValidationError:
        return _Begin()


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
        return published_pool(self.edition)

    def model(self, role: Role) -> str | None:
        return self.models[role].model if role in self.models else None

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
        is_seed_0 = opening(self.guesser.begin).variation_token == variation_token(0, self.number)
        named = {"name": facts and facts.guesser, "model": self.models.get("guesser")}
        seed_by_token = 0 if is_seed_0 else None
        return RoundHeader(
            format=FORMAT,
            kind="import",
            run=safe_name(self.run),
            subject_id=self.subject.id,
            number=self.number,
            subject=self.subject,
            edition=self.edition,
            base_seed=facts.base_seed if facts else seed_by_token,
            guesser=self.guesser.model_copy(update=named),
            pool=self.panel,
            origin=self._origin(),
            at=self.at,
        )

    def _origin(self) -> Origin:
        names = "lab", "model_id", "contract", "catalog"
        known = {name: getattr(self.facts, name) for name in names} if self.facts else {}
        return Origin(forms=(self.form,), credit=CREDIT, **known)


def ending(
    reason: str,
    count: int,
    code: str | None,
    costs: Costs,
    ms: int | None,
    turns: int,
    used: Usage | None = None,
) -> End | Pause:
    if reason in FAILURES:
        message = f"infrastructure failure in the source: {code or reason}"
        return Pause(turn=turns + 1, reason="provider", message=message, costs=costs)
    outcome = Outcome.model_validate({"reason": reason, "count": count, "code": code})
    return End(outcome=outcome, costs=costs, ms=ms, usage=used)
