"""Checking what a file holds, with pydantic's complaints reworded for whoever wrote it."""

import tomllib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError, model_validator

from harness import files
from harness.errors import FileError, Problem, suggest
from harness.game.records import Record

Model = TypeVar("Model", bound=BaseModel)


def validate(
    model: type[Model], data: object, file: object, remedy: str, line: int | None = None
) -> Model:
    try:
        # What `model_validate` calls, without a wrapper that costs as much as a small record.
        valid: Model = model.__pydantic_validator__.validate_python(data)
    except ValidationError as error:
        raise FileError(file, f"{describe(error)}. {remedy}", line) from None
    return valid


def describe(error: ValidationError) -> str:
    """Describe the first fault. The offending value is left out, because it may be a key."""
    fault = error.errors(include_input=False, include_url=False)[0]
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "missing":
        return f"{place} is missing"
    message = fault["msg"].removeprefix("Value error, ").rstrip(".?")
    return f"{place}: {message}" if place else message


MAX_TOML_BYTES = 2**20
MAX_LINE_DOTS = 1000


class Settings(Record):
    """A table of a TOML file."""

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        tidy = {key.casefold().replace("-", "_"): value for key, value in table.items()}
        if len(tidy) < len(table):
            raise ValueError("a key is given twice, in different spellings")
        for key in tidy:
            if key not in cls.model_fields:
                raise ValueError(f'unknown key "{key}" ({suggest(key, cls.model_fields)})')
        return tidy


def read_json(path: Path, model: type[Model], remedy: str) -> Model:
    try:
        return model.model_validate_json(files.read_text(path))
    except ValidationError as error:
        raise FileError(path, f"{describe(error)}. {remedy}") from None


def read_each_json(
    paths: Iterable[Path], model: type[Model], remedy: str, problems: list[Problem]
) -> list[Model]:
    """Read each JSON file, and add any that cannot be read to `problems`."""
    found = []
    for path in sorted(paths):
        try:
            found.append(read_json(path, model, remedy))
        except FileError as error:
            if error.problem not in problems:
                problems.append(error.problem)
    return found


def write_json(path: Path, record: BaseModel) -> None:
    text = record.model_dump_json(indent=2, exclude_defaults=True)
    files.replace(path, f"{text}\n".encode())


def read_toml(path: Path, model: type[Model]) -> Model:
    settings = _parse_toml(files.read_text(path, MAX_TOML_BYTES), path, model)
    assert isinstance(settings, model)
    return settings


@lru_cache(maxsize=2**10)
def _parse_toml(text: str, path: Path, model: type[BaseModel]) -> BaseModel:
    try:
        # tomllib needs quadratic time and memory for one long dotted key.
        if any(line.partition("=")[0].count(".") > MAX_LINE_DOTS for line in text.split("\n")):
            raise RecursionError
        table = tomllib.loads(text)
    except ValueError as error:
        remedy = "Correct that place. Pasted text may hold curly quotes or no-break spaces."
        raise FileError(path, f"is not valid TOML: {error}. {remedy}") from None
    except RecursionError:
        raise FileError(path, "is nested too deeply. Flatten it.") from None
    return validate(model, table, path, "Correct that setting.")
