"""What a panel's code may return, and the ruling that is made of it."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Annotated, Any, Literal

import orjson
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import to_json

from harness.game.records import Answer, Evidence, Record, Role, Ruling, Usage, Vote, total
from harness.redaction import without_sure_keys
from harness.store.logs import now
from harness.usercode.code import MAX_REPLY_CHARACTERS
from harness.validation import describe
from harness.workspace.config import answer_token

AnyCase = Annotated[Answer, BeforeValidator(lambda said: answer_token(str(said)))]
Dollars = Annotated[float, Field(ge=0, lt=1e6, allow_inf_nan=False)]
_VOTERS = ("oracle", "reviewer", "judge", "validator", "stand_in")


class _GivenEvidence(BaseModel):
    """One item of evidence from a panel's code. Other fields, such as a title, are ignored."""

    model_config = ConfigDict(frozen=True)

    excerpt: str = Field(min_length=1)
    url: str | None = Field(default=None, validation_alias=AliasChoices("url", "source_url"))
    """Deep20Bench calls this field `source_url`."""
    kind: Literal["quotation", "source_summary"] = "quotation"


class _Voted(BaseModel):
    model_config = ConfigDict(frozen=True)

    role: Annotated[Role, BeforeValidator(lambda said: str(said).lower())]
    answer: AnyCase
    basis: str | None = None
    rationale: str | None = None
    model: str | None = None
    cost: Dollars | None = None


class _Costed(BaseModel):
    cost: Dollars | None = None


class _Bill(_Costed):
    votes: tuple[_Costed, ...] | None = None


def stated_cost(said: Any) -> float | None:
    """Return the cost that a reply states, or else the sum of its votes' costs if each has one.

    Nothing else is read, so that a reply with another fault still counts toward the cap.
    """
    with suppress(ValidationError):
        if (cost := _Costed.model_validate(said).cost) is not None:
            return cost
        if votes := _Bill.model_validate(said, from_attributes=True).votes:
            return total(vote.cost for vote in votes)
    return None


class CodeReply(Record):
    answer: AnyCase
    evidence: tuple[_GivenEvidence, ...] | None = None
    rationale: str | None = None
    votes: tuple[_Voted, ...] | None = None
    cost: Dollars | None = None
    """`cost` is what the code spent by itself, apart from its calls through the harness."""
    sure: bool = True
    """`sure` is read only from a stand-in."""

    def require(self, answers: Collection[Answer]) -> None:
        for answer in (self.answer, *(vote.answer for vote in self.votes or ())):
            if answer not in answers:
                raise ValueError(f"it answered {answer}, and the rules allow {', '.join(answers)}")
        roles = [vote.role for vote in self.votes or ()]
        if len(set(roles)) < len(roles) or not set(roles) <= set(_VOTERS):
            raise ValueError("each vote needs its own role: oracle, reviewer, judge or validator")

    def ruling(
        self, role: Role, name: str, cost: float | None, ms: int, usage: Usage | None
    ) -> Ruling:
        """Build the ruling.

        The role's own vote bears the part of `cost` that no other vote does.
        """
        given = {vote.role: vote for vote in self.votes or ()}
        own = given.pop(role, None) or _Voted(role=role, answer=self.answer)
        others = [
            Vote.model_validate(dict(vote) | {"cost": vote.cost or 0}) for vote in given.values()
        ]
        theirs = sum(vote.cost or 0 for vote in others)
        rest = None if cost is None else round(max(cost - theirs, 0), 12)
        made = {"cost": rest, "ms": ms, "usage": usage}
        first = Vote.model_validate(
            dict(own) | made | {"rationale": own.rationale or self.rationale}
        )
        cited = (Evidence(**dict(item), confirmed="model_reported") for item in self.evidence or ())
        return Ruling(
            answer=self.answer,
            evidence=tuple(cited),
            votes=(first, *others),
            rationale=self.rationale,
            model=name,
            cost=total(vote.cost for vote in (first, *others)),
            ms=ms,
            at=now(),
        )


def read_reply(said: Any, keys: Iterable[str]) -> CodeReply:
    """Read a bare answer or a dict, with any key removed. Raise `ValueError` for anything else."""
    if not isinstance(said, str | dict):
        raise ValueError(f"it must return an answer or a dict, not {type(said).__name__}")
    text = to_json({"answer": said} if isinstance(said, str) else said).decode()
    if len(text) > MAX_REPLY_CHARACTERS:
        raise ValueError(f"it is over the limit of {MAX_REPLY_CHARACTERS:,} characters")
    try:
        return CodeReply.model_validate_json(without_sure_keys(text, keys))
    except ValidationError as error:
        raise ValueError(describe(error)) from None


def from_line(line: str) -> Any:
    """Parse a program's line as JSON, or else return it as a bare answer."""
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        return line
