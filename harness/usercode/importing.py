"""Importing a user's functions with their helpers, as those are on disk now.

Python keeps one module for each name, and never reads it again. That would give a Guesser the
helper of another folder, or its own from before an edit. So each command imports them afresh.
"""

import inspect
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module, invalidate_caches
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from harness.errors import HarnessError, suggest
from harness.game.canon import digest
from harness.usercode.files import is_a_library
from harness.usercode.function import AnyFunction

_LATE_IMPORT = re.compile(r"(?m)^[ \t]+(?:from|import) +(\w+)")
_on_the_path: list[str] = []


class Importer:
    """An importer makes one command's imports. Guessers of one folder share its helpers."""

    def __init__(self, root: Path, is_panels: bool = False) -> None:
        """A panel's code lies in the workspace, and is imported while a Guesser may be playing."""
        self._root, self._is_panels = root, is_panels
        self._folders: Sequence[Path] = ()
        self._path: list[str] = []
        self.loaded_by: dict[str, list[Path]] = {}
        """`loaded_by` holds the files that each module brought in when it was first imported."""

    def function(self, spec: str) -> tuple[AnyFunction, ModuleType]:
        """Import `file.py:function` or `module:function`, from here or else from the workspace.

        A fault in the Guesser's own code is the cause of an `ImportError`.
        """
        source, _, name = spec.rpartition(":")
        here = self._root if self._is_panels else Path.cwd().resolve()
        folders = list(dict.fromkeys((here, self._root)))
        file = next(((f / source).resolve() for f in folders if (f / source).is_file()), None)
        if source.endswith(".py") and not file:
            raise HarnessError(f"There is no file {source}, here or in {self._root}.")
        with self._within([file.parent] if file else folders):
            before = set(sys.modules)
            try:
                module = _run_file(file) if file else import_module(source)
            except (Exception, SystemExit) as error:
                raise ImportError(source) from error
        new_modules = (sys.modules[imported] for imported in sys.modules.keys() - before)
        new_files = (getattr(imported, "__file__", None) for imported in new_modules)
        self.loaded_by.setdefault(module.__name__, [Path(path) for path in new_files if path])
        if not callable(function := getattr(module, name, None)):
            own = (n for n, item in vars(module).items() if inspect.isfunction(item))
            raise HarnessError(f'{source} has no function "{name}". {suggest(name, own)}')
        return function, module

    def keep_on_the_path(self) -> None:
        """Put these imports' folders back, if another command has taken them off the path."""
        if not set(self._path) <= set(sys.path):
            _put_first(list(dict.fromkeys([*_on_the_path, *self._path])))

    @contextmanager
    def _within(self, folders: Sequence[Path]) -> Iterator[None]:
        """Put the folders first on the path. They stay there, for imports that a move makes."""
        if folders != self._folders:
            self._refuse_late_imports(folders)
            for name in _helpers_in(folders):
                del sys.modules[name]
            self._folders = folders
            invalidate_caches()
        self._path = list(dict.fromkeys([*map(str, folders), *self._path]))
        guessers_path = list(_on_the_path)
        _put_first(self._path)
        # Cached bytecode would miss an edit that is made within the same second.
        before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            yield
        finally:
            sys.dont_write_bytecode = before
            if self._is_panels:
                _put_first(list(dict.fromkeys([*guessers_path, *self._path])))

    def _refuse_late_imports(self, folders: Sequence[Path]) -> None:
        """Refuse an import inside a function, if two folders have a helper of that name.

        Such helpers stay apart only if each is imported at the top.
        """
        shared = _module_names(self._folders) & _module_names(folders)
        both = (*self._folders, *folders)
        for path in (path for folder in both for path in folder.glob("*.py")):
            late = _LATE_IMPORT.findall(path.read_text("utf-8", errors="replace")) if shared else ()
            if name := next((name for name in late if name in shared), None):
                raise HarnessError(
                    f"{path} imports {name} inside a function, and another Guesser has a module "
                    "of that name. Import it at the top of the file."
                )


def forget_modules(files: Collection[Path]) -> None:
    """Have these files read again when they are next imported, in whichever folder they lie."""
    names = {file.name for file in files}
    for name, module in list(sys.modules.items()):
        file = Path(getattr(module, "__file__", None) or "")
        if file.name in names and file.resolve() in files:
            del sys.modules[name]


def _put_first(folders: list[str]) -> None:
    """Put these folders first on the path, in place of an earlier command's."""
    for folder in _on_the_path:
        with suppress(ValueError):
            sys.path.remove(folder)
    sys.path[:0] = _on_the_path[:] = folders


def _module_names(folders: Sequence[Path]) -> set[str]:
    found = (path for folder in folders for path in folder.glob("[!.]*"))
    names = {path.stem for path in found if path.suffix == ".py" or path.is_dir()}
    return names - {"harness", "__main__", "__pycache__", "conftest"}


def _helpers_in(folders: Sequence[Path]) -> list[str]:
    """Return the imported modules, libraries aside, that are named like one in these folders."""
    names = _module_names(folders)
    named = ((n, module) for n, module in list(sys.modules.items()) if n.partition(".")[0] in names)
    files = ((name, getattr(module, "__file__", None)) for name, module in named)
    return [name for name, file in files if file and not is_a_library(file)]


def _run_file(file: Path) -> ModuleType:
    """Run the user's file afresh, so that no run inherits another's state."""
    name = f"harness_guesser_{digest(str(file))}"
    spec = spec_from_file_location(name, file, loader=SourceFileLoader(name, str(file)))
    assert spec
    sys.modules[name] = module = module_from_spec(spec)
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module
