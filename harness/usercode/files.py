"""The files of a user's code: the one that defines it, and the Python files that it imports.

Imports are read from the source, so one inside a function counts before it has run. Only the
text of the first file is kept. The others are known by git's blob ids, so no secret is copied.
"""

import ast
import os
import re
import subprocess
import sys
import sysconfig
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from hashlib import sha1
from pathlib import Path

from harness import files
from harness.game.canon import digest
from harness.redaction import source_without_keys
from harness.store.sources import MAX_SOURCE_BYTES, KeptSource

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_FIRST_PATH = tuple(Path(folder).resolve() for folder in sys.path)
"""This is `sys.path` before a user's code changed it, with PYTHONPATH and editable installs."""
_HARNESS = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class CodeFiles:
    """The texts of a user's files, each under its path from the folder of the first."""

    folder: Path
    texts: dict[str, str] = field(default_factory=dict)
    keeps_first: bool = True
    """Only source code is kept. Any other file may hold secrets."""

    @classmethod
    def of(
        cls, first: Path, text: str, root: Path, loaded: Iterable[Path] | None = None
    ) -> "CodeFiles":
        """`loaded` are files that were seen to be imported, perhaps by a computed name.

        None means that the code has not run, so what this process has imported is ignored.
        """
        first = first.resolve()
        places = list(dict.fromkeys((first.parent, root)))
        found = {first: text}
        finder = _Finder(places, has_run=loaded is not None)
        waiting = [*finder.imported_by(first, text), *(loaded or ())]
        seen = set()
        while waiting:
            if (path := waiting.pop()) in seen or is_a_library(str(path)):
                continue
            seen.add(path)
            if (path := path.resolve()) not in found and _is_own(path, places):
                found[path] = read_source(path)
                waiting += finder.imported_by(path, found[path])
        others = sorted(found.keys() - {first})
        return cls(first.parent, {_seen_from(first.parent, p): found[p] for p in (first, *others)})

    @property
    def first(self) -> str:
        return next(iter(self.texts), "")

    @property
    def paths(self) -> set[Path]:
        return {(self.folder / name).resolve() for name in self.texts}

    @property
    def imported_text(self) -> str:
        return "\n".join(list(self.texts.values())[1:])

    @cached_property
    def blobs(self) -> dict[str, str]:
        return {name: blob_id(text) for name, text in self.texts.items()}

    def kept(self, code: str, keys: Iterable[str]) -> KeptSource:
        """Return what a run keeps of these files."""
        commit = git(self.folder, "rev-parse", "--verify", "HEAD")
        uncommitted = []
        for name, blob in self.blobs.items() if commit else ():
            held = git(self.folder, "cat-file", "blob", f"HEAD:./{name}")
            if held is None or blob_id(held.replace("\r\n", "\n")) != blob:
                uncommitted.append(name)
        return KeptSource(
            code=code,
            commit=commit.strip() if commit else None,
            files=self._first_without(keys),
            blobs=self.blobs,
            uncommitted=tuple(uncommitted),
        )

    def _first_without(self, keys: Iterable[str]) -> dict[str, str]:
        name, text = self.first, self.texts[self.first]
        if not self.keeps_first or len(text) > MAX_SOURCE_BYTES:
            return {}
        # A file that the user keeps out of git may hold secrets, and cassettes are committed.
        if git(self.folder, "check-ignore", name) and not git(self.folder, "check-ignore", "."):
            return {}
        is_shell = name.endswith("sh") or text.partition("\n")[0].endswith("sh")
        return {name: source_without_keys(text.encode(errors="replace").decode(), keys, is_shell)}


def read_source(path: Path) -> str:
    """Return a file's text, with the line ends that git would store and no byte lost."""
    return files.read_bytes(path, 2**30).decode(errors="surrogateescape").replace("\r\n", "\n")


def blob_id(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def path_in(root: Path, file: Path) -> str:
    """Return the file's path from `root`.

    A folder outside it goes by a digest, so that no cassette names a machine's folders.
    """
    if file.is_relative_to(root):
        return file.relative_to(root).as_posix()
    return f"(outside-{digest(_seen_from(root, file.parent), 8)})/{file.name}"


def git(folder: Path, *words: str) -> str | None:
    """Return what git prints, or None if it fails or is not installed."""
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.check_output(["git", *words], cwd=folder, stderr=subprocess.DEVNULL)
        return said.decode(errors="surrogateescape")
    return None


def is_a_library(file: str) -> bool:
    is_installed = file.startswith(_LIBRARIES) or re.search(r"\b(site|dist)-packages[/\\]", file)
    return bool(is_installed) or not file.endswith(".py")


def _is_own(path: Path, places: Sequence[Path]) -> bool:
    is_near = any(map(path.is_relative_to, places)) and not path.is_relative_to(_HARNESS)
    return is_near and path.is_file()


def _seen_from(folder: Path, path: Path) -> str:
    # Windows has no relative path to another drive.
    same_drive = folder.drive == path.drive
    return Path(os.path.relpath(path, folder) if same_drive else path.name).as_posix()


def _module_in(folder: Path, *parts: str) -> Path | None:
    stem = folder.joinpath(*parts)
    return next(filter(Path.is_file, (stem / "__init__.py", Path(f"{stem}.py"))), None)


class _Finder:
    """A finder gives the files that import statements name, and looks for each only once."""

    def __init__(self, places: Sequence[Path], has_run: bool) -> None:
        inside = (folder for folder in _FIRST_PATH if any(map(folder.is_relative_to, places)))
        self._folders = list(dict.fromkeys([*places, *(() if has_run else inside)]))
        self._has_run, self._module_in = has_run, cache(_module_in)

    def imported_by(self, file: Path, text: str) -> Iterator[Path]:
        near = (file.parent, *self._folders)
        for level, name in _imports_in(text) if file.suffix == ".py" else ():
            parts = name.split(".") if name else []
            for length in range(not level, len(parts) + 1):
                folders = file.parents[level - 1 : level] if level else near
                paths = (self._module_in(folder, *parts[:length]) for folder in folders)
                found = next(filter(None, paths), None)
                if not found and not level and self._has_run:
                    # The user's code may have put another folder on the path.
                    module = sys.modules.get(".".join(parts[:length]))
                    found = Path(at) if (at := getattr(module, "__file__", None)) else None
                if found:
                    yield found


@lru_cache(maxsize=1024)
def _imports_in(text: str) -> tuple[tuple[int, str], ...]:
    """Return each module that an import statement may name, with its count of leading dots."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.encode(errors="surrogateescape"))
    except (SyntaxError, ValueError):
        return ()
    found: list[tuple[int, str]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                found.append((node.level, ".".join(filter(None, (node.module, alias.name)))))
    return tuple(found)
