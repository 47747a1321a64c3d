"""Values that a caller sets on a Guesser. Each is checked before the Guesser is first called."""

import inspect
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import ConfigDict, JsonValue, PydanticUserError, TypeAdapter, ValidationError

from harness.errors import HarnessError
from harness.game.canon import canon
from harness.guessers.guesser import GuesserFunction
from harness.redaction import holds_a_key
from harness.validation import describe
from harness.workspace.model_config import GuesserConfig

Params = dict[str, JsonValue]
_LENIENT = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


def without_numpy(value: Any) -> Any:
    """Return the value with each NumPy array as a list, and each NumPy number as Python's own."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: without_numpy(item) for key, item in value.items()}
    return list(map(without_numpy, value)) if isinstance(value, list | tuple) else value


def storable(params: Mapping[str, object], key_variables: Iterable[str]) -> Params:
    """Return the parameters as plain data for a cassette. Refuse one that looks like a key."""
    plain: TypeAdapter[JsonValue] = TypeAdapter(JsonValue, config=ConfigDict(allow_inf_nan=False))
    checked = {}
    for name, value in params.items():
        try:
            checked[name] = plain.validate_python(without_numpy(value))
        except (ValidationError, RecursionError):
            raise HarnessError(
                f"Parameter {name} must be text, a finite number, true or false, a list or a dict."
            ) from None
        try:
            canon({name: checked[name]})
        except TypeError as error:
            raise HarnessError(f"Parameter {name} cannot be stored: {error}.") from None
        if holds_a_key(f"{name}={value}", key_variables):
            raise HarnessError(
                f"Parameter {name} looks like a key, and parameters are stored. "
                "Let the Guesser read it from an environment variable."
            )
    return checked


def with_settings(guesser: str, config: GuesserConfig, params: Params) -> GuesserConfig:
    """Return a model's table with these keys replaced. A dot reaches into `extra` or `prices`."""
    table = config.model_dump(exclude_unset=True)
    names = {name.casefold(): value for name, value in params.items()}
    if names.get("model", config.model) != config.model and any(
        (table.get("prices") or {}).values()
    ):
        # One model's prices would give another a wrong cost.
        del table["prices"]
    for name, value in params.items():
        first, *deeper = name.split(".")
        if (first := first.casefold().replace("-", "_")) not in GuesserConfig.model_fields:
            valid = ("extra.NAME" if key == "extra" else key for key in GuesserConfig.model_fields)
            raise _unknown(guesser, name, valid)
        other_prompt = {"prompt": "prompt_from", "prompt_from": "prompt"}.get(first)
        if other_prompt and other_prompt not in params:
            table.pop(other_prompt, None)
        *tables, last = first, *deeper
        place = table
        for key in tables:
            place = place.setdefault(key, {})
            if not isinstance(place, dict):
                raise HarnessError(f"Parameter {name} cannot be set: {key} is not a table.")
        place[last] = value
    try:
        return GuesserConfig.model_validate(table)
    except ValidationError as error:
        raise HarnessError(f"{guesser} cannot take that parameter. {describe(error)}.") from None


def keyword_arguments(guesser: str, function: GuesserFunction, params: Params) -> dict[str, Any]:
    """Convert each value to the type of its argument's annotation, or else of its default."""
    try:
        signature = inspect.signature(function)
    except ValueError:
        return dict(params)
    with suppress(Exception):  # An annotation may name a type that only a type checker imports.
        signature = inspect.signature(function, eval_str=True)
    named = {
        argument.name: argument
        for argument in list(signature.parameters.values())[1:]
        if argument.kind in (argument.POSITIONAL_OR_KEYWORD, argument.KEYWORD_ONLY)
    }
    takes_any = any(
        argument.kind is argument.VAR_KEYWORD for argument in signature.parameters.values()
    )
    for name in params:
        if name not in named and not takes_any:
            raise _unknown(guesser, name, named)
    for name, argument in named.items():
        if params and argument.default is argument.empty and name not in params:
            raise HarnessError(f"{guesser} needs a value for its parameter {name}.")
    return {
        name: _typed(named[name], value) if name in named else value
        for name, value in params.items()
    }


def _typed(argument: inspect.Parameter, value: JsonValue) -> object:
    if value is None and argument.default is None:
        return None
    kind = argument.annotation
    if kind is argument.empty or isinstance(kind, str):
        default = type(argument.default)
        if value is None or default not in (bool, int, float, str):
            return value
        kind = int | float if default is int else default
    try:
        adapter = TypeAdapter(kind, config=_LENIENT)
    except PydanticUserError:
        return value
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        why = error.errors()[0]["msg"]
        raise HarnessError(f"Parameter {argument.name} cannot be {value!r}. {why}.") from None


def _unknown(guesser: str, name: str, valid: Iterable[str]) -> HarnessError:
    takes = f"It takes: {known}." if (known := ", ".join(valid)) else "It takes none."
    return HarnessError(f'{guesser} has no parameter "{name}". {takes}')
