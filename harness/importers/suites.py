"""Reads and writes Deep20Bench's question suites: the YAML or JSON cases that test its Oracle."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from harness import files
from harness.errors import FileError
from harness.game.records import ANSWERS, Answer, Record
from harness.game.subjects import Subject
from harness.importers.documents import SafeLoader, parse_json, parse_yaml
from harness.matching.wording import LONGEST_QUESTION
from harness.phrases import one_line
from harness.validation import validate
from harness.workspace.config import answer_token

VERSION = 1
_CORRECT = "Correct that place."
_CASES = re.compile(r"""(^|[{,])\s*["']?cases["']?\s*:""", re.MULTILINE)
# A YAML 1.1 tool that saves a suite again writes its unquoted YES and NO as booleans.
_BOOLEANS = {"TRUE": "YES", "FALSE": "NO"}

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Fields(Record):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _has_no_mistyped_key(cls, given: Any) -> Any:
        """Refuse a near miss of a key.

        A mistyped `expected_answers` would leave a case unscored.
        """
        if not isinstance(given, dict):
            raise ValueError("must be keys with their values")
        lacking = cls.model_fields.keys() - given.keys()
        for key in given.keys() - cls.model_fields.keys():
            if near := get_close_matches(str(key).casefold(), lacking, n=1, cutoff=0.65):
                raise ValueError(f'the key "{key}" should be "{near[0]}"')
        return {key: value for key, value in given.items() if value is not None}


class SuiteSubject(_Fields):
    target_id: _Text | None = None
    canonical_name: _Text = Field(max_length=2000)
    aliases: tuple[_Text, ...] = ()
    entity_type: _Text | None = None
    description: _Text
    reference_url: str | None = None

    @classmethod
    def of(cls, subject: Subject) -> Self:
        renamed = {"canonical_name": subject.name, "entity_type": subject.category}
        return cls.model_validate(
            renamed | subject.model_dump(exclude={"name", "category", "notes"})
        )

    def subject(self) -> Subject:
        same = self.model_dump(exclude={"canonical_name", "entity_type"})
        category = self.entity_type and self.entity_type.lower()
        return Subject(name=one_line(self.canonical_name), category=category, **same)


def _tokens(given: object) -> list[str]:
    tokens = []
    for item in given if isinstance(given, list | tuple) else [given]:
        token = answer_token(str(item))
        if (token := _BOOLEANS.get(token, token)) not in ANSWERS:
            raise ValueError(f'"{str(item)[:80]}" is not one of {", ".join(ANSWERS)}')
        tokens.append(token)
    return [answer for answer in ANSWERS if answer in tokens]


class SuiteCase(_Fields):
    id: _Text
    target_id: _Text | None = None
    subject: SuiteSubject | None = None
    question: _Text = Field(max_length=LONGEST_QUESTION)
    expected_answers: Annotated[tuple[Answer, ...], BeforeValidator(_tokens)] = ()
    """The exact tokens that are allowed. A case with none is asked, but not scored."""
    notes: str = ""

    @model_validator(mode="after")
    def _names_one_subject(self) -> Self:
        if bool(self.target_id) == bool(self.subject):
            raise ValueError("a case needs either a target_id or a subject")
        return self


class _Suite(_Fields):
    schema_version: int = VERSION
    cases: list[Any]


class _Keys(dict[object, object]):
    line = 0


class _TextLoader(SafeLoader):
    """This loader keeps scalars as text, since YAML 1.1 reads YES as true and the id 010 as 8."""

    def text(self, node: yaml.ScalarNode) -> str:
        return str(node.value)

    def keys_with_line(self, node: yaml.MappingNode) -> _Keys:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise ValueError(f'line {key.start_mark.line + 1} repeats the key "{key.value}"')
            seen.add(str(key.value))
        keys = _Keys(self.construct_mapping(node, deep=True))
        keys.line = node.start_mark.line + 1
        return keys


_TextLoader.add_constructor("tag:yaml.org,2002:map", _TextLoader.keys_with_line)
for _kind in ("bool", "int", "float", "timestamp"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_kind}", _TextLoader.text)


def read_suite(path: Path) -> list[tuple[int, SuiteCase]] | None:
    """Return each case with its line number, or None for a file that is not a suite."""
    text = files.read_sheet_text(path)
    if not _CASES.search(text):
        return None
    if path.suffix.lower() == ".json":
        document = parse_json(text, path, remedy=_CORRECT)
    else:
        document = parse_yaml(text, path, _TextLoader, _CORRECT)
    suite = validate(_Suite, document, path, _CORRECT)
    if suite.schema_version != VERSION:
        message = f"has schema_version {suite.schema_version}, and this release reads {VERSION}."
        raise FileError(path, f"{message} Upgrade deep20-harness.")
    found, json_lines = [], _question_lines(text)
    for number, given in enumerate(suite.cases, 1):
        line = given.line if isinstance(given, _Keys) else next(json_lines, 1)
        found.append((line, validate(SuiteCase, given, path, f"Correct case {number}.", line)))
    return found


def _question_lines(text: str) -> Iterator[int]:
    """Yield the line of each case's `question` key, since a JSON parser keeps no line numbers."""
    for number, line in enumerate(text.split("\n"), 1):
        yield from (number for _ in re.finditer(r'"question"\s*:', line))


def write_suite(path: Path, cases: Iterable[SuiteCase]) -> None:
    """Write a suite with only Deep20Bench's own keys, so that its tools can read it too."""
    listed = [case.model_dump(mode="json", exclude_none=True) for case in cases]
    document = {"schema_version": VERSION, "name": path.stem, "cases": listed}
    text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)
    files.replace(path, text.encode())
