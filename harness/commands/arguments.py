"""What every public function does with its arguments before it runs."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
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
    get_args,
    get_origin,
    get_type_hints,
)

from harness.errors import HarnessError
from harness.workspace.workspace import Workspace, WorkspaceLike

P = ParamSpec("P")
R = TypeVar("R")
_OPTIONS = ("Sourcing", "Limits", "Sampling")
_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def public(
    function: Callable[Concatenate[Workspace, P], R],
) -> Callable[Concatenate[WorkspaceLike, P], R]:
    """Take a path for the workspace and one item for a list, and refuse a wrong type by name."""
    parameters = signature(function)

    @wraps(function)
    def checked(*args: Any, **keywords: Any) -> R:
        try:
            given = parameters.bind(*args, **keywords).arguments
        except TypeError as error:
            raise HarnessError(f"{function.__name__}(): {error}.") from None
        given["workspace"] = Workspace.of(given["workspace"])
        for name, value in given.items():
            given[name] = _as(value, _hints(function)[name], f"{function.__name__}(): {name}")
        call: Callable[..., R] = function
        return call(**given)

    return checked


def _as(value: Any, hint: Any, place: str) -> Any:
    if get_origin(hint) in (Sequence, Iterable):
        if _fits(value, get_args(hint)[0]):
            return [value]
        is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        value = list(value) if is_many else () if value is None else value
    if not _fits(value, hint):
        wanted = getattr(hint, "__name__", hint) if not get_args(hint) else hint
        shown = re.sub(r"\b(\w+\.)+", "", str(wanted))
        raise HarnessError(f"{place} must be {shown}, not {type(value).__name__}.")
    if type(value).__name__ in _OPTIONS:
        for name, field_hint in _hints(type(value)).items():
            _as(getattr(value, name), field_hint, f"{place}.{name}")
    return value


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin in (Sequence, Iterable):
        return isinstance(value, list | tuple) and all(_fits(item, parts[0]) for item in value)
    if origin is tuple:
        is_row = isinstance(value, list | tuple) and len(value) == len(parts)
        return is_row and all(map(_fits, value, parts))
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and not isinstance(value, bool)
    return hint is Any or isinstance(value, origin or hint)
