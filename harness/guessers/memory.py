"""What a Python Guesser holds in memory: all that its function can reach, taken without a call."""

import inspect
import json
import re
import sys
import time
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from hashlib import sha256
from pathlib import Path, PurePath
from tokenize import TokenError
from types import (
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    SimpleNamespace,
)
from types import ModuleType as Module
from typing import Any

from pydantic import BaseModel

from harness.guessers import bytecode
from harness.guessers.contents import file_of, is_installed, is_own
from harness.redaction import is_key

MAX_ITEMS = 300_000
"""Of one global. What lies beyond is known by its type."""
MAX_DEPTH = 30
NAMED_DEPTH = 3
"""Fields and closure values get names of their own this far in."""
_RECENT_SECONDS = 7 * 24 * 3600
_PLAIN = (bool, int, float, str, list, tuple, dict, set, frozenset)
_INTERNAL = re.compile(r"(?!__call__)_\w+_|_abc_\w+")
"""What Python, `enum` and the like put into a class."""
_MACHINERY = {"asyncio", "logging", "random", "tempfile", "threading", "typing", "uuid", "_io"}
"""Their objects differ in each process, and say nothing of a Guesser."""


class Memory:
    """Each value has a name, such as `knobs.N` or `guess.depth`, and plain data to describe it."""

    def __init__(self, function: object, folder: Path | None = None) -> None:
        self.values: dict[str, str] = {}
        """As JSON."""
        self.plain: set[str] = set()
        """The names of those that are data, as opposed to functions and objects."""
        self.owners: dict[str, int] = {}
        """For each global, the `id` of its module's namespace."""
        self.files: dict[Path, None] = {}
        self.cells: dict[str, str] = {}
        """The source of functions that have no file, such as a notebook's."""
        self.names: set[str] = set()
        """Every global, attribute and import that the code names."""
        self.libraries: set[str] = set()
        self.keys: set[str] = set()
        self.holds_dice = False
        self._folder = str(folder) if folder else None
        self._seen: dict[int, object] = {}
        self._modules: dict[int, tuple[str, dict[str, Any]]] = {}
        """The namespaces that are held as objects, each with its label."""
        self._due: list[tuple[str, dict[str, Any], str]] = []
        self._left = MAX_ITEMS
        self._note("guesser", function)
        self._note_globals()

    def _note_globals(self) -> None:
        """Any function may be handed a module, so each name is sought in all that are held."""
        noted = set()
        while True:
            held = self._modules.values()
            self._due += [(*one, n) for one in held for n in sorted(self.names & one[1].keys())]
            due, self._due = [d for d in self._due if (id(d[1]), d[2]) not in noted], []
            if not due:
                return
            for label, space, name in due:
                if (id(space), name) not in noted and not name.startswith("__"):
                    self._left = MAX_ITEMS
                    self._note(f"{label}.{name}".lstrip("."), space[name], owner=id(space))
                noted.add((id(space), name))

    def _note(self, name: str, value: object, depth: int = 0, owner: int | None = None) -> None:
        described = self._describe(value, name, depth, owner)
        if described != [name.rpartition(".")[2]]:
            while name in self.values:
                name += "'"
            self.values[name] = json.dumps(described, ensure_ascii=False)
            if value is None or type(value) in _PLAIN:
                self.plain.add(name)
            if owner:
                self.owners[name] = owner

    def _describe(self, value: Any, name: str, depth: int, owner: int | None) -> object:
        kind = type(value)
        self._left -= 1
        if value is None or kind in (bool, int, float, str):
            return self._scalar(value, name)
        if self._left < 0 or depth > MAX_DEPTH:
            return [kind.__name__]
        # A user's object may fail in any way, and is then known by its type alone.
        with suppress(Exception):
            if (simple := self._simple(value, name)) is not None:
                return simple
            inner = partial(self._describe, depth=max(depth + 1, NAMED_DEPTH), owner=owner)
            if kind in (dict, MappingProxyType):
                return {str(inner(k, "")): inner(v, str(k)) for k, v in list(value.items())}
            if kind in (list, tuple, deque):
                return [inner(item, name) for item in list(value)]
            if kind in (set, frozenset):
                return sorted((inner(item, name) for item in list(value)), key=repr)
            label = _label(value)
            if id(value) in self._seen:
                return [label]
            self._seen[id(value)] = value
            parts = dict(self._parts(value))
            if depth >= NAMED_DEPTH:
                return [label, *([key, inner(part, key)] for key, part in parts.items())]
            for key, part in parts.items():
                self._note(f"{name}.{key}", part, depth + 1, owner)
            return [label]
        return [kind.__name__]

    def _scalar(self, value: object, name: str) -> object:
        if isinstance(value, str):
            if is_key(name.rpartition(".")[2], value):
                self.keys.add(value)
                return "a key"
            text = value.replace(self._folder, ".") if self._folder else value
            return text.encode(errors="replace").decode()
        if isinstance(value, float) and abs(value - time.time()) < _RECENT_SECONDS:
            return "a time"
        return value

    def _simple(self, value: Any, name: str) -> object:
        kind = type(value)
        if issubclass(kind, PurePath):
            return self._scalar(value.as_posix(), name)
        if issubclass(kind, Enum | Decimal | Fraction | range | complex):
            return repr(value)
        if kind is re.Pattern:
            return [repr(value.pattern), value.flags]
        if kind is bytes or (kind.__module__ == "numpy" and not value.dtype.hasobject):
            return sha256(value if kind is bytes else value.tobytes()).hexdigest()
        return None

    def _parts(self, value: Any) -> Iterator[tuple[str, object]]:
        kind = type(value)
        if kind is FunctionType:
            yield from self._of_function(value)
        elif kind is MethodType:
            yield from (("self", value.__self__), ("method", value.__func__))
        elif issubclass(kind, partial):
            yield "function", value.func
            yield from ((str(number), one) for number, one in enumerate(value.args))
            yield from sorted(value.keywords.items())
        elif kind in (property, cached_property):
            yield "function", value.fget if kind is property else value.func
        elif issubclass(kind, Module):
            if self._enter(space := vars(value)):
                self._modules[id(space)] = _module_label(space), space
        elif kind is Namespace:
            # A script's other options, such as how many rounds to play, are not the Guesser's.
            self._modules[id(vars(value))] = "arguments", vars(value)
        elif issubclass(kind, type):
            yield from self._of_class(value)
        else:
            yield from self._of_object(value)

    def _enter(self, namespace: dict[str, Any]) -> bool:
        """Take in a module's file, unless it is a library."""
        module, name = namespace.get("__name__", ""), namespace.get("__file__")
        file = Path(name).resolve() if isinstance(name, str) and name[:1] != "<" else None
        if (file and not is_own(file)) or (
            not file and module != "__main__" and is_installed(module)
        ):
            self.libraries.add(module)
            return False
        if file:
            self.files[file] = None
        return True

    def _of_function(self, function: FunctionType) -> Iterator[tuple[str, object]]:
        code, named = function.__code__, dict(vars(function))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                named[name] = cell.cell_contents
        if not self._enter(function.__globals__):
            # A library's decorator keeps statistics. What it wraps is the user's.
            yield from (
                [("function", named["__wrapped__"])] if "__wrapped__" in named else named.items()
            )
            return
        arguments = reversed(code.co_varnames[: code.co_argcount])
        yield from zip(arguments, reversed(function.__defaults__ or ()), strict=False)
        yield from {**(function.__kwdefaults__ or {}), **named}.items()
        self.names.update(bytecode.names_in(code))
        space = function.__globals__
        self._due += [
            (_module_label(space), space, n) for n in bytecode.globals_of(code) if n in space
        ]
        is_known = bytecode.is_on_disk(function)
        if not bytecode.has_file(function) and (text := _cell_text(code, id(code))):
            self.cells[f"{code.co_qualname} (no file)"], is_known = text, True
        # A file may have been edited since it was imported, and a lambda has no name.
        if code.co_name == "<lambda>" or not is_known:
            yield "code", bytecode.digest_of_code(code)

    def _of_class(self, kind: type) -> Iterator[tuple[str, object]]:
        if not self._is_own_class(kind):
            return
        for base in reversed([one for one in kind.__mro__ if self._is_own_class(one)]):
            for name, member in list(vars(base).items()):
                if not _INTERNAL.fullmatch(name) or _is_written(member):
                    yield name, member

    def _is_own_class(self, kind: type) -> bool:
        if kind.__module__ == "__main__" or kind.__module__ not in sys.modules:
            return True
        module = sys.modules[kind.__module__]
        return self._enter(vars(module)) and bool(file_of(module))

    def _of_object(self, value: Any) -> Iterator[tuple[str, object]]:
        kind, fields = type(value), _fields(value)
        self.holds_dice |= any("random" in base.__module__.split(".") for base in kind.__mro__)
        for plain in (dict, list, tuple, set, frozenset, str, int, float):
            if issubclass(kind, plain):
                yield "items", plain(value)
        if self._is_own_class(kind):
            yield from (("class", kind), *fields.items())
        elif kind in (staticmethod, classmethod) or "__wrapped__" in fields:
            yield "function", value.__wrapped__
        elif kind.__module__.partition(".")[0] not in _MACHINERY:
            # Of a library's object, such as a model's client, only the public settings.
            for name, field in fields.items():
                if is_key(name, field):
                    self.keys.add(field)
                elif name.endswith("base_url"):
                    yield name, str(field)
                elif not name.startswith("_") and self._is_setting(field):
                    yield name, field

    def _is_setting(self, field: object) -> bool:
        kind = type(field)
        usual = field is None or kind in (*_PLAIN, FunctionType, partial, SimpleNamespace)
        # Such as a prompt or a model inside a chain.
        is_record = is_dataclass(kind) or issubclass(kind, BaseModel | Enum | PurePath)
        return usual or is_record or self._is_own_class(kind)


def _is_written(member: object) -> bool:
    """A method, and not one that a decorator such as `dataclass` made."""
    method = inspect.unwrap(member) if type(member) is FunctionType else None
    return type(method) is FunctionType and method.__code__.co_filename != "<string>"


def _module_label(namespace: dict[str, Any]) -> str:
    name: str = namespace.get("__name__", "")
    if name.startswith("harness_guesser_"):
        return Path(namespace["__file__"]).stem
    return "" if name == "__main__" else name


def _label(value: object) -> str:
    named = issubclass(type(value), FunctionType | type | Module)
    return str(value.__name__ if named else type(value).__name__)  # type: ignore[attr-defined]


def _fields(value: object) -> dict[str, Any]:
    """Read past `__getattr__` and properties, which may do anything."""
    found = {}
    for base in type(value).__mro__ if hasattr(type(value), "__slots__") else ():
        for name, member in vars(base).items():
            if type(member) is MemberDescriptorType and not name.startswith("__"):
                with suppress(AttributeError):
                    found[name] = member.__get__(value)
    with suppress(AttributeError):
        found |= object.__getattribute__(value, "__dict__")
    return found


@lru_cache(maxsize=2**10)
def _cell_text(code: CodeType, identity: int) -> str | None:
    """Kept, because `inspect` searches every loaded module for code that has no file."""
    try:
        return inspect.getsource(code)
    except (OSError, SyntaxError, TokenError):
        return None
