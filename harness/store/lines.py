"""The kinds of line in a cassette. Their fields and defaults are the stored format."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field, JsonValue

from harness.errors import PauseReason
from harness.game.records import Action, Evidence, Outcome, Record, Reply, Role, Ruling, Turn, Usage
from harness.game.rules import Rules
from harness.game.subjects import IMPORTED, Subject
from harness.store.model_setup import ModelSetup
from harness.store.plans import RoundKey

FORMAT = 4
LOGS = "asked"
"""The folder of logs, beside those of the runs."""

LogKind = Literal["ask", "kept", "stand_in", "retest", "verify", "probe"]
Form = Literal["raw", "published", "page"]
QuoteStatus = Literal["found", "near", "absent", "gone", "unreadable", "refused"]


class GuesserSetup(Record):
    name: str | None = None
    path: str | None = None
    """Where a function or a program is defined, as seen from the workspace."""
    model: ModelSetup | None = None
    code: str | None = None
    """A digest of a function's or a program's path and files."""
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """The parameters that `--param` or a sweep gave the Guesser."""
    driven: bool = False
    """Whether the caller made the moves through `Env`, so that nothing is known of how."""
    prompt: str | None = None
    prompt_from: str | None = None
    """The run whose prompt this is."""
    prompt_given: bool = False
    """Whether the caller gave the prompt as text."""
    format_error: str | None = None
    begin: str | None = None

    @property
    def is_built_in(self) -> bool:
        return self.name in ("baseline", "harness.baseline:guess") and not self.model

    @property
    def has_own_prompt(self) -> bool:
        return bool(
            self.prompt_given or self.prompt_from or (self.model and self.model.prompt_file)
        )

    def is_version_of(self, other: "GuesserSetup") -> bool:
        """Tell whether both are one function or program, perhaps edited or with other params."""
        return self.path == other.path if self.path and other.path else self.name == other.name

    @property
    def title(self) -> str | None:
        name = self.name or (self.model.model if self.model else None)
        params = " ".join(f"{key}={value}" for key, value in self.params.items())
        return f"{name} {params}" if params else name


class Origin(Record):
    """Where an imported round came from."""

    forms: tuple[Form, ...]
    credit: str
    page: str | None = None
    """The name that this round has when imported from its page alone."""
    lab: bool = False
    """Whether Deep20Bench lists the round's run apart from the official ones."""
    known_as: str | None = None
    """The version of the subject in the workspace that imported it."""
    model_id: str | None = None
    """Deep20Bench's id of the Guesser, such as `M-0001`."""
    contract: str | None = None
    """The manifest's `oracle_contract_hash`."""
    catalog: str | None = None
    """The manifest's `subject_catalog_hash`."""


class AnswerSettings(Record):
    """How an evaluation drew on the recordings. Each source adds what it declares."""

    model_config = ConfigDict(extra="allow")

    against: str | None = None
    goldens: bool = False
    predict: float | None = None
    """The target agreement, if predictions were allowed."""
    stand_in: str | None = None
    cites_notes: bool = False
    """Whether the pool's Oracle cites the subject's notes."""


class Header(Record):
    format: int
    run: str
    subject_id: str
    subject: Subject
    edition: Rules
    """The edition's name and rules, without its list of subjects."""
    pool: str | None = None
    """The pool that the answers come from, and that new rulings join."""
    origin: Origin | None = None
    at: datetime | None = None

    def versions(self, *, notes: bool = False) -> tuple[str, ...]:
        """Return the versions of the subject that this recording holds for."""
        if self.origin:
            return self.subject.version, self.origin.known_as or IMPORTED
        return (self.subject.version_with_notes if notes else self.subject.version,)


class RoundHeader(Header):
    kind: Literal["import", "record", "eval", "fork"]
    number: int = Field(ge=1)
    base_seed: int | None = 0
    own_seeds: bool = False
    """Whether each subject has its own seeds. Otherwise all rounds of one number share them."""
    own_token: bool = False
    """Whether each subject has its own variation token. Otherwise rounds of one number share it."""
    token_number: int | None = None
    """The number that the variation token comes from, in a fork or a round saved from `Env`."""
    guesser: GuesserSetup = Field(default_factory=GuesserSetup)
    answers: AnswerSettings | None = None
    cap: int | None = None
    """The turn at which the round is ended, if it is still open."""
    experiment: str | None = None
    """The sweep or search that owns the run."""
    shares_calls: bool = False
    """Whether the run gives its Guesser's calls to other such runs, and takes theirs."""

    @property
    def key(self) -> RoundKey:
        return self.subject_id, self.number

    @property
    def name(self) -> str:
        return f"{self.run}/{self.subject_id}/{self.number}"


class LogHeader(Header):
    kind: LogKind
    """Only the rulings of `ask` and `kept` join a pool."""
    kept_from: str | None = None
    """The removed round that made these rulings, which are still cited under its name."""
    candidate: str | None = None
    """The name in `harness.toml` of a retest's candidate panel."""
    writer: str
    """A name unique to the writing process, so that two git branches never share a file."""

    @property
    def name(self) -> str:
        return f"{self.run}/{self.subject_id}/{self.writer}"


class Panel(Record):
    """Who makes new rulings from `turn` on, and the passages that they may cite."""

    turn: int
    id: str
    roles: dict[Role, ModelSetup] = Field(default_factory=dict)
    passages: tuple[Evidence, ...] = ()
    subject: Subject | None = None
    """The subject as the panel is told it, where an imported pool described it otherwise."""


class Costs(Record):
    """US dollars by role. `questions` is the Oracle, the Reviewer and the Judge together."""

    guesser: float | None = None
    oracle: float | None = None
    reviewer: float | None = None
    judge: float | None = None
    questions: float | None = None
    validator: float | None = None
    stand_in: float | None = None
    total: float | None = None


class Pause(Record):
    turn: int
    reason: PauseReason
    message: str
    role: Role | None = None
    """The role whose call failed."""
    costs: Costs | None = None


class Tried(Record):
    """A small call that showed that a role works, before the run fanned out."""

    role: Role
    worked: str
    """The identity of the role's set-up."""


class Sent(Record):
    """A call that is about to go out."""

    turn: int
    role: Role
    saved: int = 0
    """How many calls of this role and turn were saved before it."""
    cap: float | None = None
    key: str | None = None
    """The call's key within its turn. Calls that have a key may overlap."""


class Taken(Record):
    """A Guesser's call that another round paid for, and that was copied into this one."""

    turn: int
    key: str
    round: str
    at: datetime | None = None
    """When the call was made."""
    cost: float | None = None


class Paid(Record):
    """What all of a role's calls on a turn have cost, where no reply or vote says so."""

    turn: int
    role: Role
    cost: float | None
    usage: Usage | None = None
    reported: float | None = None
    """What a user's code has just said that it spent by itself. `cost` includes it."""


class Lost(Record):
    """A call that went out and got no whole reply. It may have been billed."""

    turn: int
    role: Role
    cap: float | None = None
    """The `--max-cost` that the call was sent under."""
    key: str | None = None


class End(Record):
    outcome: Outcome
    costs: Costs | None = None
    """The source's totals, where it has no figures for single calls."""
    ms: int | None = None
    usage: Usage | None = None
    """The source's totals for the Guesser."""


class Begun(Record):
    """A log's note of a question that calls are about to be paid for."""

    turn: int
    action: Action
    about: str | None = None


class Entry(Record):
    """A log's record of a ruling that was made outside a game."""

    turn: int
    action: Action
    ruling: Ruling
    about: str | None = None
    """The id of the ruling that this is a second opinion on, or else `question-DIGEST/REPEAT`."""


class Quote(Record):
    url: str
    excerpt: str
    status: QuoteStatus
    detail: str = ""
    retry: bool = False
    """Whether a later try, or one with other allowed hosts, may well end differently."""


class Quotes(Record):
    """A log's record of whether a ruling's quotes were found on their pages."""

    about: str
    at: datetime
    quotes: tuple[Quote, ...]
    allowed: tuple[str, ...] = ()
    """The hosts that `--allow-host` named."""


Line = (
    RoundHeader
    | LogHeader
    | Panel
    | Reply
    | Turn
    | Begun
    | Entry
    | Quotes
    | Tried
    | Sent
    | Taken
    | Paid
    | Lost
    | Pause
    | End
)
LINE_TYPES: dict[str, type[Line]] = {
    "round": RoundHeader,
    "log": LogHeader,
    "panel": Panel,
    "reply": Reply,
    "turn": Turn,
    "begun": Begun,
    "entry": Entry,
    "quotes": Quotes,
    "tried": Tried,
    "sent": Sent,
    "taken": Taken,
    "paid": Paid,
    "lost": Lost,
    "pause": Pause,
    "end": End,
}
