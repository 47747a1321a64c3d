"""Checking and converting the arguments of every public function before it runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from errno import ENAMETOOLONG
from functools import cache, wraps
from inspect import signature
from typing import (
    Annotated,
    Any,
    Concatenate,
    ParamSpec,
    TypeVar,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import BeforeValidator, ConfigDict, ValidationError, WrapValidator, validate_call

from harness.errors import HarnessError
from harness.results import Result
from harness.workspace.workspace import Workspace, WorkspaceLike

P = ParamSpec("P")
R = TypeVar("R")
_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True, revalidate_instances="always")


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function take one item for a list and a path for a workspace, and check its types."""

    @wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> R:
        try:
            given = signature(function).bind(*args, **keywords)
        except TypeError as error:
            raise HarnessError(f"{function.__name__}(): {error}.") from None
        try:
            valid = _validator(function)(**given.arguments)
        except ValidationError as error:
            raise HarnessError(
                f"{function.__name__}(): {_describe(error, given.arguments)}"
            ) from None
        try:
            result = cast(Callable[..., R], function)(**valid)
        except OSError as error:
            # Even asking whether such a file exists raises.
            if error.errno != ENAMETOOLONG:
                raise
            start = str(error.filename)[:80]
            raise HarnessError(f"{start}... is too long for a file's name. Check it.") from None
        if isinstance(result, Result) and "workspace" in valid:
            result.reword_in_notebooks(valid["workspace"].with_subject_names)
        return result

    return call


def public(
    function: Callable[Concatenate[Workspace, P], R],
) -> Callable[Concatenate[WorkspaceLike, P], R]:
    """Apply `checked` to a function whose first parameter is the workspace."""
    return cast(Callable[Concatenate[WorkspaceLike, P], R], checked(function))


@cache
def _validator(function: Callable[..., object]) -> Callable[..., dict[str, Any]]:
    """Build a checker that only returns the arguments, so no other error is taken for theirs."""

    @wraps(function)
    def arguments(**valid: Any) -> dict[str, Any]:
        return valid

    arguments.__annotations__ = {n: _lenient(hint) for n, hint in get_type_hints(function).items()}
    return validate_call(config=_STRICT)(arguments)


def _lenient(hint: Any) -> Any:
    if hint is Workspace:
        return Annotated[hint, BeforeValidator(Workspace.of)]
    if {Sequence, list} & set(map(get_origin, (hint, *get_args(hint)))):
        hint = Annotated[hint, WrapValidator(_as_list)]
    return Annotated[hint, BeforeValidator(in_python_types)]


def in_python_types(value: Any) -> Any:
    """Convert NumPy's numbers and arrays to Python's own, also in a list or a group of options."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if type(value) in (list, tuple):
        return type(value)(map(in_python_types, value))
    if is_dataclass(value) and not isinstance(value, type):
        given = {field.name: getattr(value, field.name) for field in fields(value)}
        plain = {name: item.tolist() for name, item in given.items() if hasattr(item, "tolist")}
        return replace(value, **plain) if plain else value
    return value


def _as_list(value: Any, validate: Callable[[Any], Any]) -> Any:
    """Validate a value as a list. A string is one item, and is never read letter by letter."""
    for attempt in (value, [value]):
        with suppress(ValidationError):
            return validate(attempt)
    is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    if not is_many:
        value = [] if value is None else [value]
    return validate([tuple(item) if isinstance(item, list) else item for item in value])


def _describe(error: ValidationError, given: Mapping[str, Any]) -> str:
    first, *_ = errors = error.errors()
    name = str(first["loc"][0])
    place = ".".join(map(str, first["loc"][: 1 + is_dataclass(given[name])]))
    kinds = (fault["msg"] for fault in errors if fault["loc"][0] == name)
    wanted = " or ".join(dict.fromkeys(kind.removeprefix("Input should be ") for kind in kinds))
    return f"{place} must be {wanted}, not {type(first['input']).__name__}."
