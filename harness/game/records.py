"""What happens in a round, as frozen values. `None` always means unknown or not kept."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from math import fsum
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Answer = Literal["YES", "NO", "UNKNOWN", "RATHER_YES", "RATHER_NO"]
ANSWERS: tuple[Answer, ...] = get_args(Answer)
DIRECTION: dict[Answer, int] = {"YES": 1, "RATHER_YES": 1, "UNKNOWN": 0, "RATHER_NO": -1, "NO": -1}

Violation = Literal[
    "invalid_json", "invalid_action", "output_limit_exceeded", "empty_output", "incomplete_output"
]
Role = Literal["guesser", "oracle", "reviewer", "judge", "validator", "stand_in", "optimizer"]
Confirmation = Literal["quote_found", "address_found", "model_reported"]
Ending = Literal[
    "success", "limit_exhausted", "validator_unknown", "guesser_protocol_failure", "capped"
]
RECORDED = ("exact", "reworded", "implied")
"""A question matches the rulings of a pool in one of these ways, the closest first."""


class Record(BaseModel):
    """A validated value that rejects unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


Memory = Annotated[Any, Field(exclude=True)]
"""JSON that a Guesser keeps for its next turn. It is saved with the reply, not with the action."""


@dataclass(frozen=True, slots=True)
class Ask:
    """A yes-or-no question about the subject."""

    question: str
    memory: Memory = field(default=None, compare=False, repr=False, kw_only=True)

    def __str__(self) -> str:
        return self.question


@dataclass(frozen=True, slots=True)
class Guess:
    """A candidate's name, with a short description that identifies it."""

    name: str
    description: str
    memory: Memory = field(default=None, compare=False, repr=False, kw_only=True)

    def __str__(self) -> str:
        return f"Guess: {self.name} | {self.description}".removesuffix(" | ")


Action = Ask | Guess


_LABELLED = re.compile(r"\s*(ask|guess)\s*:\s*(\S.*)", re.IGNORECASE | re.DOTALL)


def action_from(text: str) -> Action:
    """`Guess: NAME | DESCRIPTION` is a guess. All else is a question, with or without `Ask:`."""
    if not (found := _LABELLED.fullmatch(text)):
        return Ask(text.strip())
    if found[1].casefold() == "ask":
        return Ask(found[2].strip())
    name, description, *_ = [*re.split(r"(?<!\\)\|", found[2], maxsplit=1), ""]
    if not name.strip():
        return Ask(text.strip())
    return Guess(name.strip().replace("\\|", "|"), description.strip())


def action_fields(action: Action) -> dict[str, str]:
    """Return an action's fields as a user's program is given them."""
    if isinstance(action, Ask):
        return {"question": action.question}
    return {"name": action.name, "description": action.description}


def spelled(action: Action) -> str:
    """Return text that `action_from` reads back as this action, whatever a Guesser put in it."""
    if isinstance(action, Guess):
        return str(Guess(action.name.replace("|", "\\|"), action.description))
    return f"Ask: {action}" if _LABELLED.fullmatch(action.question) else action.question


class Usage(Record):
    """What the server said about a call."""

    backend: str | None = None
    """`backend` is the provider that a router sent the call to."""
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    """`output_tokens` includes the model's reasoning."""


class Reply(Record):
    """What the Guesser said, before any parsing."""

    turn: int
    text: str | None
    finish: str | None = None
    """`finish` is the provider's finish reason."""
    canonical: bool = False
    """The source kept a normalised copy of the text, not the model's own."""
    reported: Action | Violation | Literal["ask"] | None = None
    """`reported` is how the reply was read, if its text is lost or an earlier release misread it.
    """
    retried: tuple[str, ...] = ()
    """`retried` holds the texts of earlier attempts at this turn."""
    inherited: bool = False
    """A fork took this reply over from the round that it plays on from."""
    cost: float | None = None
    ms: int | None = None
    usage: Usage | None = None
    max_tokens: int | None = None
    """`max_tokens` is the model's token cap for this reply, which a resume may have lowered."""
    calls: tuple[str, ...] = ()
    """`calls` holds the keys of the model calls that the move made through the harness."""
    memory: JsonValue = None
    """`memory` is what the Guesser keeps for its next turn. None leaves it as it was."""


class Evidence(Record):
    excerpt: str
    url: str | None = None
    host: str | None = None
    """`host` stands in for the address where a source shows no more than that."""
    kind: Literal["quotation", "source_summary"] = "quotation"
    confirmed: Confirmation

    @property
    def site(self) -> str | None:
        found = re.search(r"://(?:www\.)?([^/?#]+)", self.url or "")
        return found[1] if found else self.host


class Vote(Record):
    """One role's answer. Its cost and time cover every attempt."""

    role: Role
    answer: Answer
    basis: str | None = None
    cites: tuple[int, ...] = ()
    """`cites` holds the numbers of the evidence items relied on, counted from 1."""
    rationale: str | None = None
    model: str | None = None
    cost: float | None = None
    ms: int | None = None
    usage: Usage | None = None
    inherited: bool = False
    """A retest took this vote over from the ruling that it reviews."""


class Source(Record):
    """A turn that holds a ruling."""

    round: str
    turn: int
    question: str
    answer: Answer
    panel: str
    vouched: bool = False


class Reuse(Record):
    """Where an answer came from, when no panel was asked for it."""

    match: str
    """`match` names the source, and for a pool how closely the question matched."""
    ranked: bool = False
    """The source vouches that a panel gave this answer. Otherwise it makes a score an estimate."""
    sources: tuple[Source, ...] = ()
    of: int | None = None
    """`of` is the number of sources, if `sources` does not list them all."""
    note: str | None = None
    confidence: float | None = None
    """`confidence` is the estimated chance that a predicted answer is the panel's."""
    avoided: float | None = None
    """`avoided` is what the first source's ruling cost."""
    by: str | None = None
    """`by` is the source's setting, if the answer holds only under that setting."""
    sure: bool | None = None
    """`sure` is whether the stand-in said that it was sure."""
    support: float | None = None
    """`support` is how far the nearest rulings lean toward the stand-in's answer, from -1 to 1."""


class Ruling(Record):
    """The answer to one question or guess. With `reuse` set it is not a new ruling."""

    answer: Answer
    panel: str | None = None
    evidence: tuple[Evidence, ...] = ()
    evidence_omitted: int = 0
    """`evidence_omitted` counts the items that the source mentions but does not show."""
    votes: tuple[Vote, ...] = ()
    rationale: str | None = None
    model: str | None = None
    cost: float | None = None
    cost_estimated: bool = False
    """Cost and time are even shares of the round's totals."""
    ms: int | None = None
    at: datetime | None = None
    fills: Literal["miss", "conflict"] | None = None
    """`fills` says why a live ruling was added to a pool of recordings."""
    pool: str | None = None
    """`pool` is the pool that a live ruling was added to."""
    under: str | None = None
    """`under` lists the answers that a golden allowed when this ruling was made.

    The ruling overrides others only while a golden allows those same answers.
    """
    vouched: bool = False
    """The ruling came from code that is `panel` only on the user's word (`same_panel_as`)."""
    reuse: Reuse | None = None

    @property
    def is_on_the_users_word(self) -> bool:
        return self.vouched or bool(self.reuse and any(s.vouched for s in self.reuse.sources))

    def id(self, recording: str, turn: int) -> str | None:
        """Return `ROUND#TURN` of the ruling behind this answer, wherever that was made."""
        if not self.reuse:
            return f"{recording}#{turn}"
        if self.reuse.sources and (self.reuse.ranked or self.reuse.match == "name_only"):
            return f"{self.reuse.sources[0].round}#{self.reuse.sources[0].turn}"
        return None

    def estimated_by(self, pool: str | None = None) -> str | None:
        """Return what this answer rests on, or None if it rests on the pool's own panel."""
        if self.reuse and not self.reuse.ranked:
            return self.reuse.match
        panels = {source.panel for source in self.reuse.sources} if self.reuse else {self.panel}
        own = self.pool or pool
        return "guest" if None in panels or (own and panels != {own}) else None


class Turn(Record):
    """What the rules made of a reply: an action with its ruling, or a violation."""

    turn: int
    action: Action | None = None
    violation: Violation | None = None
    count: int
    """`count` is the number of counted questions after this turn."""
    ruling: Ruling | None = None

    @property
    def answer(self) -> Answer | None:
        return self.ruling.answer if self.ruling else None

    def __str__(self) -> str:
        return f"{self.action} -> {self.answer}" if self.action else f"violation: {self.violation}"


class Outcome(Record):
    reason: Ending
    count: int
    code: str | None = None
    misses: int = 0
    """`misses` counts the moves in an `Env` that got no answer, and that another move replaced."""

    def __str__(self) -> str:
        code = f" ({self.code})" if self.code else ""
        return f"{self.reason}{code} at count {self.count}"


def is_flip(answer: Answer, other: Answer) -> bool:
    """A flip is YES for NO, or the reverse. A RATHER answer counts by its direction."""
    return DIRECTION[answer] * DIRECTION[other] < 0


def total(amounts: Iterable[float | None]) -> float | None:
    """Return the sum, or None if any part of it is unknown."""
    parts = list(amounts)
    known = [part for part in parts if part is not None]
    return round(fsum(known), 12) if len(known) == len(parts) else None
