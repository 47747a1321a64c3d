"""pydantic's complaints, reworded for the person who wrote the file."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from harness.errors import FileError

Model = TypeVar("Model", bound=BaseModel)


def validate(
    model: type[Model], data: object, file: object, remedy: str, line: int | None = None
) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise FileError(file, f"{describe(error)}. {remedy}", line) from None


def describe(error: ValidationError) -> str:
    """The first fault. The offending value is left out, because it may be a key."""
    fault = error.errors(include_input=False, include_url=False)[0]
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "missing":
        return f"{place} is missing"
    message = fault["msg"].removeprefix("Value error, ").rstrip(".?")
    return f"{place}: {message}" if place else message
