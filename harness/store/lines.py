"""The kinds of line in a cassette. Their fields and defaults are the stored format."""

from datetime import datetime
from itertools import product
from typing import Any, Literal

from pydantic import Field

from harness.errors import PauseReason
from harness.game.editions import MAX_ROUNDS, Edition
from harness.game.records import Action, Evidence, Outcome, Record, Reply, Role, Ruling, Turn
from harness.game.subjects import Subject

FORMAT = 2
LOGS = "asked"
"""The folder of logs, beside those of the runs."""

RoundKey = tuple[str, int]
"""A subject's id and a round number."""
Api = Literal["openrouter", "openai", "compatible"]
Research = Literal["openrouter", "openai", "notes"]
Form = Literal["raw", "published", "page"]


class ModelSetup(Record):
    """All that shapes a role's requests, apart from the prompt's text."""

    model: str
    api: Api | None = None
    effort: str | None = None
    max_tokens: int | None = None
    extra: dict[str, Any] = Field(default_factory=dict)
    seed: bool = False
    research: Research | None = None
    prompt_version: str | None = None
    prompt_file: str | None = None


class GuesserSetup(Record):
    name: str | None = None
    model: ModelSetup | None = None
    code: str | None = None
    """A digest of a Python Guesser's source."""
    prompt: str | None = None
    prompt_from: str | None = None
    """The run whose prompt this is."""
    format_error: str | None = None
    begin: str | None = None


class Plan(Record):
    """The rounds that a run set out to play: each number for each subject."""

    subjects: tuple[str, ...] = Field(min_length=1)
    numbers: tuple[int, ...] = Field(min_length=1, max_length=MAX_ROUNDS)
    left_out: tuple[RoundKey, ...] = ()

    @property
    def rounds(self) -> list[RoundKey]:
        return [key for key in product(self.subjects, self.numbers) if key not in self.left_out]


class Origin(Record):
    """Where an imported round came from."""

    forms: tuple[Form, ...]
    credit: str
    page: str | None = None
    """The name that this round has when imported from its page alone."""


class AnswerSettings(Record):
    """How an evaluation drew on the recordings."""

    against: str | None = None
    goldens: bool = False
    predict: float | None = None
    """The target agreement, if predictions were allowed."""


class Header(Record):
    format: int
    run: str
    subject_id: str
    subject: Subject
    edition: Edition
    pool: str | None = None
    """The pool that the answers come from, and that new rulings join."""
    origin: Origin | None = None
    at: datetime | None = None


class RoundHeader(Header):
    kind: Literal["import", "record", "eval", "fork"]
    number: int = Field(ge=1)
    plan: Plan
    base_seed: int | None = 0
    token_number: int | None = None
    """A fork keeps the variation token of the round that it came from."""
    guesser: GuesserSetup = Field(default_factory=GuesserSetup)
    answers: AnswerSettings | None = None

    @property
    def key(self) -> RoundKey:
        return self.subject_id, self.number

    @property
    def name(self) -> str:
        return f"{self.run}/{self.subject_id}/{self.number}"


class LogHeader(Header):
    kind: Literal["ask"]
    writer: str
    """Unique to the process that wrote the log, so that two git branches never share a file."""

    @property
    def name(self) -> str:
        return f"{self.run}/{self.subject_id}/{self.writer}"


class Panel(Record):
    """Who makes new rulings from `turn` on, and the passages that they may cite."""

    turn: int
    id: str
    roles: dict[Role, ModelSetup] = Field(default_factory=dict)
    passages: tuple[Evidence, ...] = ()


class Costs(Record):
    """US dollars by role. `questions` is the Oracle, the Reviewer and the Judge together."""

    guesser: float | None = None
    oracle: float | None = None
    reviewer: float | None = None
    judge: float | None = None
    questions: float | None = None
    validator: float | None = None
    total: float | None = None


class Pause(Record):
    turn: int
    reason: PauseReason
    message: str
    spent: dict[Role, float | None] = Field(default_factory=dict)
    """Calls paid for on this turn that no reply or ruling holds yet."""
    costs: Costs | None = None


class Lost(Record):
    """A call that went out and got no whole reply. It may have been billed."""

    turn: int
    role: Role


class End(Record):
    outcome: Outcome
    costs: Costs | None = None
    """The source's totals, where it has no figures for single calls."""
    ms: int | None = None


class Begun(Record):
    """In a log: a question that calls are about to be paid for."""

    turn: int
    action: Action


class Entry(Record):
    """In a log: a ruling made outside a game."""

    turn: int
    action: Action
    ruling: Ruling


Line = RoundHeader | LogHeader | Panel | Reply | Turn | Begun | Entry | Lost | Pause | End
LINE_TYPES: dict[str, type[Line]] = {
    "round": RoundHeader,
    "log": LogHeader,
    "panel": Panel,
    "reply": Reply,
    "turn": Turn,
    "begun": Begun,
    "entry": Entry,
    "lost": Lost,
    "pause": Pause,
    "end": End,
}
