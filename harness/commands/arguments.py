"""What every public function does with its arguments before it runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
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
from harness.workspace.workspace import Workspace, WorkspaceLike

P = ParamSpec("P")
R = TypeVar("R")
_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True, revalidate_instances="always")


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Take one item for a list, and a path for a workspace. Refuse a wrong type by name."""

    @wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> R:
        try:
            given = signature(function).bind(*args, **keywords)
        except TypeError as error:
            raise HarnessError(f"{function.__name__}(): {error}.") from None
        try:
            valid = _validator(function)(**given.arguments)
        except ValidationError as error:
            raise HarnessError(f"{function.__name__}(): {_said(error, given.arguments)}") from None
        try:
            return cast(Callable[..., R], function)(**valid)
        except OSError as error:
            # Even asking whether such a file exists raises.
            if error.errno != ENAMETOOLONG:
                raise
            start = str(error.filename)[:80]
            raise HarnessError(f"{start}... is too long for a file's name. Check it.") from None

    return call


def public(
    function: Callable[Concatenate[Workspace, P], R],
) -> Callable[Concatenate[WorkspaceLike, P], R]:
    """`checked`, for a function whose first parameter is the workspace."""
    return cast(Callable[Concatenate[WorkspaceLike, P], R], checked(function))


@cache
def _validator(function: Callable[..., object]) -> Callable[..., dict[str, Any]]:
    """It only returns the arguments, so that no error within the function is taken for theirs."""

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
    # NumPy's numbers and arrays are not of Python's own types.
    return Annotated[hint, BeforeValidator(lambda v: v.tolist() if hasattr(v, "tolist") else v)]


def _as_list(value: Any, validate: Callable[[Any], Any]) -> Any:
    """A string is one item, and is never read letter by letter."""
    for attempt in (value, [value]):
        with suppress(ValidationError):
            return validate(attempt)
    is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    items = value if is_many else [] if value is None else [value]
    return validate([tuple(item) if isinstance(item, list) else item for item in items])


def _said(error: ValidationError, given: Mapping[str, Any]) -> str:
    first, *_ = errors = error.errors()
    name = str(first["loc"][0])
    place = ".".join(map(str, first["loc"][: 1 + is_dataclass(given[name])]))
    kinds = (one["msg"] for one in errors if one["loc"][0] == name)
    wanted = " or ".join(dict.fromkeys(kind.removeprefix("Input should be ") for kind in kinds))
    return f"{place} must be {wanted}, not {type(first['input']).__name__}."
