"""Parsing `--param NAME=V1,V2`. A value is read as JSON or Python, and otherwise as text."""

import re
from ast import literal_eval
from contextlib import suppress
from typing import Any

import orjson

from harness.errors import HarnessError

# A quote that touches a word, as in don't or 12", is an ordinary character.
_TOKEN = re.compile(r"""(?<!\w)(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')(?!\w)|.""", re.DOTALL)
_PYTHON = re.compile(r"""None|True|False|-?\.\d+|['"\[{].*""", re.DOTALL)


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
    """Split the text into values at each comma that is outside quotes and brackets."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth = max(0, depth + (token in "[{") - (token in "]}"))
        if token == "," and not depth:
            parts.append("")
        elif token == '"' and not parts[-1].strip():
            raise HarnessError(f"--param {name} has a quote that is never closed. Close it.")
        else:
            parts[-1] += token
    if depth and "," in parts[-1]:
        raise HarnessError(f"--param {name} has a bracket that is never closed. Close it.")
    if not all(map(str.strip, parts)):
        raise HarnessError(f"--param {name} has an empty value. Remove the spare comma.")
    return [_value(part.strip()) for part in parts]


def _value(text: str) -> Any:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    if _PYTHON.fullmatch(text):
        with suppress(SyntaxError, ValueError, TypeError):
            return literal_eval(text)
    return text
