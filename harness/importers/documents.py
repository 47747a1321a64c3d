"""Parses untrusted JSON and YAML within limits of size and depth."""

from typing import TYPE_CHECKING, Any

import yaml
from pydantic_core import from_json

from harness.errors import FileError

MAX_DEPTH = 64
MAX_VALUES = 200_000
FETCH_AGAIN = "Download or save it again."

if TYPE_CHECKING:
    SafeLoader = yaml.SafeLoader
else:
    SafeLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def parse_json(text: str, file: object, most: int = MAX_VALUES, remedy: str = FETCH_AGAIN) -> Any:
    # Values are counted before parsing, since millions of tiny ones take far more memory than text.
    if text.count(",") > most:
        raise FileError(file, f"is over the limit of {most:,} values. Split or remove it.")
    try:
        return from_json(text.encode(), allow_inf_nan=False)
    except ValueError as error:
        raise FileError(file, f"is not valid JSON: {error}. {remedy}") from None


def parse_yaml(
    text: str, file: object, loader: type[SafeLoader] = SafeLoader, remedy: str = FETCH_AGAIN
) -> Any:
    try:
        _check_size(text, file)
        return yaml.load(text, loader)
    except (yaml.YAMLError, ValueError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise FileError(file, f"is not valid YAML: {cause}. {remedy}") from None


def _check_size(text: str, file: object) -> None:
    """Refuse deep nesting, which crashes libyaml, and aliases that expand without bound."""
    nodes = 0
    sizes: dict[str | None, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
            sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor never ends.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = nodes - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) // 100
        nodes += 1 + (sizes.get(event.anchor, 0) if isinstance(event, yaml.AliasEvent) else 0)
        if len(open_nodes) > MAX_DEPTH or nodes > MAX_VALUES:
            limits = f"{MAX_DEPTH} levels or {MAX_VALUES:,} values, aliases expanded"
            raise FileError(file, f"is over the limit of {limits}. Split or remove it.")
