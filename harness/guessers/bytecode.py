"""What a function does, read from its compiled code."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType

from harness.game.canon import digest
from harness.guessers.contents import text_of


def has_file(function: FunctionType) -> bool:
    """False for a notebook's function."""
    return function.__code__.co_filename == function.__globals__.get("__file__")


def is_on_disk(function: FunctionType) -> bool:
    """Whether its file, as that is now, would give this very function."""
    code = function.__code__
    return has_file(function) and code in _compiled(text_of(Path(code.co_filename)) or "")


def names_in(code: CodeType) -> Iterator[str]:
    """Globals, attributes and imports. A text counts too, for `getattr` and `globals()`."""
    for part in _nested(code):
        yield from part.co_names
        yield from (one for one in part.co_consts if isinstance(one, str) and one.isidentifier())


@lru_cache(1024)
def globals_of(code: CodeType) -> list[str]:
    steps = (step for part in _nested(code) for step in dis.get_instructions(part))
    names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return sorted({*names_in(code)} if "globals" in names else names)


def digest_of_code(code: CodeType) -> str:
    """The same wherever the code stands, but not under another version of Python."""
    return digest(ascii(_instructions(code)))


def _instructions(part: object) -> object:
    if isinstance(part, CodeType):
        return part.co_code, part.co_names, [*map(_instructions, part.co_consts)]
    return sorted(map(repr, part)) if isinstance(part, frozenset) else part


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@lru_cache(64)
def _compiled(source: str) -> frozenset[CodeType]:
    try:
        return frozenset(_nested(compile(source, "", "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return frozenset()
