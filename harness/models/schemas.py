"""The shapes that models must reply in. Field order makes them reason before they answer."""

import json
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from harness.game.records import Answer
from harness.workspace.config import answer_token

FirmAnswer = Literal["YES", "NO", "UNKNOWN"]
Rationale = Annotated[str, Field(description="one short sentence")]
Numbers = Annotated[list[int], Field(description="numbers of the passages relied on")]


class Shape(BaseModel):
    """Every field is required. A server that ignores the schema may add others, unread."""

    model_config = ConfigDict(frozen=True)

    @field_validator("answer", "basis", "kind", mode="before", check_fields=False)
    @classmethod
    def _is_in_any_case(cls, said: Any, info: ValidationInfo) -> Any:
        token = answer_token(str(said).rstrip("."))
        return token if info.field_name == "answer" else token.lower()


class AskReply(Shape):
    action: Literal["ASK"]
    question: str = Field(description="a yes-or-no question")
    name: None
    description: None


class GuessReply(Shape):
    action: Literal["GUESS"]
    question: None
    name: str = Field(description="who or what you think the subject is")
    description: str = Field(description="a few words that identify it")


class GuesserReply(Shape):
    result: AskReply | GuessReply


class Quotation(Shape):
    url: str = Field(description="the page's address")
    excerpt: str = Field(description="its words")


class Excerpt(Quotation):
    kind: Literal["quotation", "source_summary"]


class FirmWebVerdict(Shape):
    evidence: list[Quotation]
    rationale: Rationale
    answer: FirmAnswer


class QualifiedWebVerdict(Shape):
    evidence: list[Excerpt]
    basis: Literal["evidence", "other"]
    rationale: Rationale
    answer: Answer


class FirmNotesVerdict(Shape):
    evidence: Numbers
    rationale: Rationale
    answer: FirmAnswer


class FirmReview(Shape):
    basis: Literal["evidence", "model_knowledge"]
    evidence: Numbers
    rationale: Rationale
    answer: FirmAnswer


class QualifiedVerdict(Shape):
    evidence: Numbers
    basis: Literal["evidence", "other"]
    rationale: Rationale
    answer: Answer


class GuessVerdict(Shape):
    rationale: Rationale
    answer: FirmAnswer


WebVerdict = FirmWebVerdict | QualifiedWebVerdict
CitingVerdict = FirmNotesVerdict | FirmReview | QualifiedVerdict
RoleReply = WebVerdict | CitingVerdict | GuessVerdict


@cache
def schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    """Return a strict JSON schema without `$ref` or `const`, which some servers refuse."""
    schema = shape.model_json_schema()
    return _inline(schema, schema.get("$defs", {}))


def _inline(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return _inline(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "properties" in schema:
        fields = {name: _inline(part, definitions) for name, part in schema["properties"].items()}
        closed = {"required": list(fields), "additionalProperties": False}
        return {"type": "object", "properties": fields, **closed}
    kept: dict[str, Any] = {
        key: schema[key] for key in ("type", "enum", "description") if key in schema
    }
    if "const" in schema:
        kept["enum"] = [schema["const"]]
    if "items" in schema:
        kept["items"] = _inline(schema["items"], definitions)
    if "anyOf" in schema:
        kept["anyOf"] = [_inline(part, definitions) for part in schema["anyOf"]]
    return kept


def outline(schema: dict[str, Any]) -> str:
    """Describe a schema in the few tokens that a prompt can spare."""
    if "properties" in schema:
        fields = (f'"{name}": {outline(part)}' for name, part in schema["properties"].items())
        return f"{{{', '.join(fields)}}}"
    if "anyOf" in schema:
        return " | ".join(map(outline, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "items" in schema:
        return f"[{outline(schema['items'])}]"
    if schema["type"] == "string":
        return f'"<{schema.get("description", "text")}>"'
    return {"boolean": "true | false", "null": "null"}.get(schema["type"], f"<{schema['type']}>")
