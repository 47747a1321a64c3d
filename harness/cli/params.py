"""`--param NAME=V1,V2`. A value is read as JSON where it is JSON, and otherwise as text."""

import re
from contextlib import suppress
from typing import Any

import orjson

from harness.errors import HarnessError


def grid(options: list[str] | None) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for option in options or ():
        name, _, text = map(str.strip, option.partition("="))
        if not (name and text):
            raise HarnessError(f'--param "{option}" needs a name and a value, as in effort=low.')
        if name in found:
            raise HarnessError(f"--param {name} is given twice. Join its values with commas.")
        found[name] = _values(name, text)
    return found


def one_each(options: list[str] | None) -> dict[str, Any]:
    found = grid(options)
    for name, values in found.items():
        if len(values) > 1:
            raise HarnessError(f"--param {name} has several values. Use `harness sweep` for that.")
    return {name: values[0] for name, values in found.items()}


def _values(name: str, text: str) -> list[Any]:
    # Whole first, so that a quoted text or a list may hold commas.
    with suppress(orjson.JSONDecodeError):
        return list(orjson.loads(f"[{text}]"))
    if not all(parts := [part.strip() for part in text.split(",")]):
        raise HarnessError(f"--param {name} has an empty value. Remove the spare comma.")
    return [_value(part) for part in parts]


def _value(text: str) -> Any:
    if re.fullmatch(r"-?\.\d+", text):
        return float(text)
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text.lower() if text in ("True", "False") else text)
    return text
