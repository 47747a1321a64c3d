"""The shapes that models must reply in. Field order makes them reason before they answer."""

from typing import Literal

import openai
from pydantic import BaseModel, ConfigDict

from harness.game.records import Answer
from harness.models.wire import Json

FirmAnswer = Literal["YES", "NO", "UNKNOWN"]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class AskReply(Shape):
    action: Literal["ASK"]
    question: str
    name: None
    description: None


class GuessReply(Shape):
    action: Literal["GUESS"]
    question: None
    name: str
    description: str


class GuesserReply(Shape):
    result: AskReply | GuessReply


class Quotation(Shape):
    url: str
    excerpt: str


class Excerpt(Quotation):
    kind: Literal["quotation", "source_summary"]


class FirmWebVerdict(Shape):
    evidence: list[Quotation]
    rationale: str
    answer: FirmAnswer


class QualifiedWebVerdict(Shape):
    evidence: list[Excerpt]
    basis: Literal["evidence", "other"]
    rationale: str
    answer: Answer


class FirmNotesVerdict(Shape):
    evidence: list[int]
    rationale: str
    answer: FirmAnswer


class FirmReview(Shape):
    basis: Literal["evidence", "model_knowledge"]
    evidence: list[int]
    rationale: str
    answer: FirmAnswer


class QualifiedVerdict(Shape):
    evidence: list[int]
    basis: Literal["evidence", "other"]
    rationale: str
    answer: Answer


class GuessVerdict(Shape):
    rationale: str
    answer: FirmAnswer


WebVerdict = FirmWebVerdict | QualifiedWebVerdict
CitingVerdict = FirmNotesVerdict | FirmReview | QualifiedVerdict
RoleReply = WebVerdict | CitingVerdict | GuessVerdict


_SCHEMAS: dict[type[Shape], object] = {}


def strict(shape: type[Shape], name: str) -> Json:
    if shape not in _SCHEMAS:
        _SCHEMAS[shape] = openai.pydantic_function_tool(shape)["function"]["parameters"]
    return {"name": name, "strict": True, "schema": _SCHEMAS[shape]}
