"""What every public function does with its arguments before it runs."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from errno import ENAMETOOLONG
from functools import cache, wraps
from inspect import signature
from numbers import Integral, Real
from types import UnionType
from typing import (
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

from harness.errors import HarnessError
from harness.workspace.workspace import Workspace, WorkspaceLike

P = ParamSpec("P")
R = TypeVar("R")
_OPTIONS = ("Sourcing", "Limits", "Sampling")
_UNIONS = (Union, UnionType)
_LISTS = (Sequence, Iterable, Collection, list)
_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Take one item for a list, and a path for a workspace. Refuse a wrong type by name."""
    parameters = signature(function)

    @wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> R:
        try:
            bound = parameters.bind(*args, **keywords)
        except TypeError as error:
            raise HarnessError(f"{function.__name__}(): {error}.") from None
        try:
            for name, value in bound.arguments.items():
                place = f"{function.__name__}(): {name}"
                bound.arguments[name] = _as(value, _hints(function)[name], place)
            return function(*bound.args, **bound.kwargs)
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


def _as(value: Any, hint: Any, place: str) -> Any:
    if hint is Workspace:
        return Workspace.of(value)
    choices = get_args(hint) if get_origin(hint) in _UNIONS else (hint,)
    many = next((one for one in choices if get_origin(one) in _LISTS), None)
    if many and not _fits(value, hint):
        value = _listed(value, get_args(many)[0])
    if not _fits(value, hint):
        shown = re.sub(r"\b(\w+\.)+", "", str(hint if get_args(hint) else hint.__name__))
        given = type(value).__name__
        if many and isinstance(value, list):
            odd = next(item for item in value if not _fits(item, get_args(many)[0]))
            given = f"a list that holds {type(odd).__name__}"
        raise HarnessError(f"{place} must be {shown}, not {given}.")
    if type(value).__name__ in _OPTIONS:
        for name, field_hint in _hints(type(value)).items():
            _as(getattr(value, name), field_hint, f"{place}.{name}")
    return value


def _listed(value: Any, item: Any) -> Any:
    """A string is one item, and is never read letter by letter."""
    if _fits(value, item):
        return [value]
    is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    return list(value) if is_many else [] if value is None else value


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in _UNIONS:
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin in _LISTS:
        return isinstance(value, list | tuple) and all(_fits(item, parts[0]) for item in value)
    if origin in (Mapping, dict):
        return isinstance(value, Mapping) and all(_fits(key, parts[0]) for key in value)
    if origin is tuple:
        is_row = isinstance(value, list | tuple) and len(value) == len(parts)
        return is_row and all(map(_fits, value, parts))
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and not isinstance(value, bool)
    return hint is Any or isinstance(value, origin or hint)
