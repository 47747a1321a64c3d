"""Values that are worked out from the cassettes once, and kept for as long as they hold.

Nobody lists what such a value depends on. Its function gets only the store and its arguments, and
the store notes which folders it reads. The value is served again only for the same arguments, the
same content of those folders, and the same release.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast, get_type_hints

import orjson
from pydantic import TypeAdapter
from pydantic_core import to_json

from harness import files
from harness.errors import FileError
from harness.store.cassette import MAX_CASSETTE_BYTES, Cassette
from harness.store.folder import CassetteFolder
from harness.store.index import Index, index_of, stamp_of, stamp_of_times

P = ParamSpec("P")
T = TypeVar("T")
Read = tuple[str, str]
"""A run and a subject whose cassettes were read. An empty name stands for all."""

adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Deriving(CassetteFolder):
    """A cassette folder that keeps the values derived from it.

    Each folder, `RUN/SUBJECT`, is stamped once, and again only after `forget`.
    """

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._stamps: dict[str, str] = {}
        self._listed: dict[str, dict[str, None]] = {}
        self._reads: list[set[Read]] = []

    def derived(
        self, function: Callable[Concatenate[Self, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        """Return `function(self, *arguments)`, from the index if the index has it.

        The function must be defined at the top level of its module, and read only the store and its
        arguments. Each set of text arguments has a value of its own in the index. A change to any
        other argument replaces that value.
        """
        name, given = _name(function, arguments), stamp_of([to_json([arguments, keywords])])
        kind = _return_type(function)
        reads = self.index.get(f"reads/{name}", given)
        data = reads and self.index.get(
            name, self._stamp_of(map(tuple, orjson.loads(reads)), given)
        )
        if not reads or data is None:
            with self._noting() as read, self.index.at_once():
                value = function(self, *arguments, **keywords)
                data = cast(bytes, value) if kind is bytes else adapter(kind).dump_json(value)
                if self._is_current(read):
                    self.index.put(f"reads/{name}", given, orjson.dumps(sorted(read)))
                    self.index.put(name, self._stamp_of(read, given), data)
        return cast(T, data if kind is bytes else adapter(kind).validate_json(data))

    def remembered(
        self, function: Callable[Concatenate[Self, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        """Work as `derived` does, but keep the value in memory. Callers must not change it."""
        name, given = _name(function, arguments), (arguments, keywords)
        was_given, reads, stamp, value = self.index.memory.get(name, (None, (), "", None))
        if was_given != given or stamp != self._stamp_of(reads):
            with self._noting() as read, self.index.at_once():
                value = function(self, *arguments, **keywords)
            if self._is_current(read):
                self.index.memory[name] = given, read, self._stamp_of(read), value
        return cast(T, value)

    @cached_property
    def index(self) -> Index:
        return index_of(self.root, os.getpid())

    def folders(self, *, run: str = "", subject: str = "") -> list[str]:
        self._note((run, subject))
        return self._folders(run, subject)

    def runs(self) -> list[str]:
        self._note(("", ""))
        return super().runs()

    def paths(self, under: str = "") -> list[Path]:
        run, _, subject = under.partition("/")
        self._note((run, subject))
        return super().paths(under)

    def open(self, path: Path) -> Cassette:
        self._note((path.parts[-3], path.parts[-2]))
        return super().open(path)

    def forget(self, run: str) -> None:
        """Drop what is known of a run's folders, because the run has been written to."""
        self._stamps = {k: v for k, v in self._stamps.items() if k.partition("/")[0] != run}
        self._listed = {k: v for k, v in self._listed.items() if k not in ("", run)}

    def stamp(self, folder: str) -> str:
        """Return a digest that changes with the folder's cassettes or plans, or the release."""
        if folder not in self._stamps:
            self._stamps[folder] = self._fresh_stamp(folder)
        return self._stamps[folder]

    def is_current(self, folder: str) -> bool:
        """Tell whether a folder is still as it was stamped, since another process may write."""
        return self._fresh_stamp(folder) == self.stamp(folder)

    def _folders(self, run: str, subject: str) -> list[str]:
        runs = [run] if run else self._list("")
        if subject:
            return [f"{name}/{subject}" for name in runs if subject in self._list(name)]
        return [f"{name}/{own}" for name in runs for own in self._list(name)]

    def _list(self, under: str) -> dict[str, None]:
        if under not in self._listed:
            self._listed[under] = dict.fromkeys(self.subfolders(under))
        return self._listed[under]

    def _note(self, *reads: Read) -> None:
        """Note reads, and stamp their folders first, so that a write during a read shows."""
        if self._reads and (new := set(reads) - self._reads[-1]):
            for folder in sorted(self._covered(new)):
                self.stamp(folder)
            self._reads[-1] |= new

    @contextmanager
    def _noting(self) -> Iterator[set[Read]]:
        read: set[Read] = set()
        self._reads.append(read)
        try:
            yield read
        finally:
            self._reads.pop()
            self._note(*read)

    def _covered(self, reads: Iterable[Read]) -> set[str]:
        """Return the folders that these reads cover, with any run's own, which holds its plans."""
        found: set[str] = set()
        for run, subject in reads:
            found.update(self._folders(run, subject))
            if not subject:
                found.update([run] if run else self._list(""))
        return found

    def _stamp_of(self, reads: Iterable[Any], *also: str) -> str:
        self._note(*(reads := list(reads)))
        return stamp_of([*map(self.stamp, sorted(self._covered(reads))), *also])

    def _is_current(self, reads: Iterable[Read]) -> bool:
        return all(map(self.is_current, self._covered(reads)))

    def _fresh_stamp(self, folder: str) -> str:
        """Work out a folder's stamp. Files whose times are unchanged are not read again."""
        kinds = (".jsonl",) if "/" in folder else (".json", ".toml")
        entries = [entry for entry in self.entries(folder) if entry.name.endswith(kinds)]
        times = stamp_of_times(entries)
        if times and (known := self.index.get(f"times/{folder}", times)):
            return known.decode()
        stamp = stamp_of([folder, *map(_content, entries)])
        if times:
            self.index.put(f"times/{folder}", times, stamp.encode())
        return stamp


def _name(function: Callable[..., object], arguments: Iterable[object]) -> str:
    assert "." not in function.__qualname__, "a closure or a method could depend on anything"
    texts = (argument for argument in arguments if isinstance(argument, str))
    return "/".join((function.__module__, function.__name__, *texts))


@cache
def _return_type(function: Callable[..., object]) -> Any:
    return get_type_hints(function)["return"]


def _content(entry: os.DirEntry[str]) -> tuple[str, str]:
    try:
        return entry.name, sha256(files.read_bytes(Path(entry), MAX_CASSETTE_BYTES)).hexdigest()
    except FileError as error:
        return entry.name, error.problem.message
