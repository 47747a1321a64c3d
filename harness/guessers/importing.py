"""Importing a Guesser with its own helpers, as they are on disk now.

Python keeps one module for each name and never reads it again. That would give a Guesser the
helper of another folder, or its own from before an edit.
"""

import builtins
import inspect
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from threading import RLock
from types import CodeType, FunctionType, ModuleType
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from harness.errors import HarnessError, suggest
from harness.game.canon import digest
from harness.guessers import tracing
from harness.guessers.bytecode import has_file, is_on_disk
from harness.guessers.contents import digest_of, file_of, is_installed, is_own, text_of
from harness.guessers.guesser import GuesserFunction
from harness.guessers.sources import module_files, variables_in

_lock = RLock()
_first_seen: WeakKeyDictionary[ModuleType, str | None] = WeakKeyDictionary()
"""The file's digest, for each helper that the caller imported."""


class Helpers:
    """The modules that were imported for the Guessers of one folder. Kept until one is edited."""

    active: ClassVar["Helpers | None"] = None
    _kept: ClassVar[dict[tuple[Path, ...], "Helpers"]] = {}

    def __init__(self, folders: tuple[Path, ...]) -> None:
        self.folders = folders
        self.modules: dict[str, ModuleType] = {}
        self.reads: dict[Path, str] = {}
        """Files that these modules may still hold the content of."""
        self.as_loaded: set[tuple[str, str]] = set()
        """The names and digests of the values that importing gave."""
        self._digests: dict[Path, str | None] = {}
        self._variables: dict[str, str | None] = {}
        self._others: set[str] = set()
        self._added: list[str] = []

    @classmethod
    def of(cls, *folders: Path) -> "Helpers":
        kept = cls._kept.get(folders)
        if not (kept and kept.modules and kept._are_current()):
            kept = cls._kept[folders] = cls(folders)
        invalidate_caches()
        with _lock:
            kept._activate()
            kept._others = set(kept._taken_names())
        return kept

    def _are_current(self) -> bool:
        known = {**self.reads, **self._digests}
        return all(digest_of(path) == was for path, was in known.items() if was) and all(
            os.environ.get(name) == was for name, was in self._variables.items()
        )

    def _taken_names(self) -> Iterator[str]:
        """Of the caller's modules that are not this Guesser's helpers, or not as they are now."""
        for name, module in list(sys.modules.items()):
            if "." in name or name == "__main__" or name in sys.stdlib_module_names:
                continue
            here = module_files(name, self.folders)
            if here and module is not self.modules.get(name) and not is_installed(name):
                inside = [m for n, m in list(sys.modules.items()) if n.partition(".")[0] == name]
                if file_of(module) != here[0] or any([*map(_was_edited, inside)]):
                    yield name

    def _activate(self) -> None:
        if (last := Helpers.active) and last is not self:
            for name, module in last.modules.items():
                if sys.modules.get(name) is module:
                    del sys.modules[name]
            sys.path[:] = [entry for entry in sys.path if entry not in last._added]
        if last is not self:
            Helpers.active = self
            sys.path[:0] = [entry for entry in self._added if entry not in sys.path]

    @contextmanager
    def first(self) -> Iterator[None]:
        """Let imports find these helpers before any others of their names."""
        with _lock:
            self._activate()
            before = list(sys.path)
            sys.path[:0] = folders = [str(folder) for folder in self.folders]
            names = list(sys.modules) if self._others else []
            aside = {n: sys.modules.pop(n) for n in names if n.partition(".")[0] in self._others}
            sys.modules.update(self.modules)
            try:
                yield
            finally:
                sys.modules.update(aside)
                for folder in folders:
                    if folder in before and folder in sys.path:
                        sys.path.remove(folder)
                self._added += [entry for entry in sys.path if entry not in before]

    def run(self, module: ModuleType, path: Path, code: CodeType) -> None:
        def import_(*arguments: Any, **keywords: Any) -> ModuleType:
            with self.first():
                return builtins.__import__(*arguments, **keywords)

        # An import inside a function may run while another folder's Guesser plays.
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_}
        self._digests[path] = digest_of(path)
        self._variables |= variables_in([text_of(path) or ""])
        exec(code, vars(module))


def _was_edited(module: ModuleType) -> bool:
    """Since it was imported. One that is new to us is judged by its functions and bytecode."""
    if not (file := file_of(module)):
        return False
    now, cached = digest_of(file), Path(vars(module).get("__cached__") or file)
    if module not in _first_seen:
        own = (f for f in vars(module).values() if type(f) is FunctionType and has_file(f))
        is_stale = any(f.__globals__ is vars(module) and not is_on_disk(f) for f in own)
        with suppress(OSError):
            is_stale |= cached.stat().st_mtime_ns < file.stat().st_mtime_ns
        _first_seen[module] = None if is_stale else now
    return _first_seen[module] != now


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, helpers: Helpers, *, shared: bool = True) -> None:
        super().__init__(name, path)
        self._helpers, self._shared = helpers, shared

    def __reduce__(self) -> tuple[object, ...]:
        return SourceFileLoader, (self.name, self.path)

    def exec_module(self, module: ModuleType) -> None:
        path, helpers = Path(self.path).resolve(), self._helpers
        # Compiled afresh: cached bytecode misses an edit made within the same second.
        code = compile(path.read_bytes(), self.path, "exec", dont_inherit=True)
        helpers.run(module, path, code)
        if self._shared:
            helpers.modules[self.name] = module


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if not (tracing.current.get() and (helpers := Helpers.active)):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            if not is_own(Path(spec.origin).resolve()):
                return None
            spec.loader = _Loader(name, spec.origin, helpers)
            return spec
        return None


@cache
def _install() -> None:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder())


@dataclass(frozen=True)
class Imported:
    function: GuesserFunction
    module: ModuleType
    helpers: Helpers
    ran: Sequence[ModuleType]
    """The modules that ran just now, so that all they hold came from their files."""
    trace: tracing.Trace


def load_function(spec: str, root: Path) -> Imported:
    """`file.py:function` or `module:function`, sought in the current folder, then the workspace.

    A fault in the Guesser's own code is the cause of an `ImportError`.
    """
    source, _, name = spec.rpartition(":")
    folders = dict.fromkeys((Path.cwd().resolve(), root))
    file = next(((f / source).resolve() for f in folders if (f / source).is_file()), None)
    if source.endswith(".py") and not file:
        raise HarnessError(f"There is no file {source}, here or in {root}.")
    _install()
    helpers = Helpers.of(file.parent) if file else Helpers.of(*folders)
    earlier = set(helpers.modules)
    try:
        with helpers.first(), tracing.tracing(tracing.Trace()) as trace:
            module = _run_file(file, helpers) if file else import_module(source)
    except (Exception, SystemExit) as error:
        raise ImportError(source) from error
    function: GuesserFunction | None = getattr(module, name, None)
    if not callable(function):
        own = (n for n, item in vars(module).items() if inspect.isfunction(item))
        raise HarnessError(f'{source} has no function "{name}". {suggest(name, own)}')
    ran = [helper for n, helper in helpers.modules.items() if n not in earlier]
    return Imported(function, module, helpers, [*ran, module] if file else ran, trace)


def _run_file(file: Path, helpers: Helpers) -> ModuleType:
    """The Guesser's own file runs again at each load, so that no run inherits another's state."""
    name = f"harness_guesser_{digest(str(file))}"
    loader = _Loader(name, str(file), helpers, shared=False)
    spec = spec_from_file_location(name, file, loader=loader)
    assert spec
    sys.modules[name] = module = module_from_spec(spec)
    loader.exec_module(module)
    return module
