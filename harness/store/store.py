"""The store: the cassettes, and what is derived from them.

Its unit is a folder, `RUN/SUBJECT`. A folder is looked at once by each `Store`, and read only if
its content is new to the index.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import orjson
from pydantic import TypeAdapter
from pydantic_core import to_json

from harness import files, progress
from harness.errors import FileError
from harness.game.editions import Edition
from harness.store.cassette import MAX_CASSETTE_BYTES
from harness.store.folder import CassetteFolder
from harness.store.index import STAMP_LENGTH, Index, index_of, stamp_of, stamp_of_times
from harness.store.lines import LOGS
from harness.store.recording import Log, Round
from harness.store.rulings import (
    Citation,
    PanelUse,
    SubjectRulings,
    citations_in,
    packed,
    panels_in,
    rulings_in,
    unpack,
    with_keys,
)
from harness.store.summaries import RoundSummary, RunSummary

T = TypeVar("T")
_loaded: dict[str, tuple[str, SubjectRulings]] = {}
"""Each subject's rulings with their stamp, so that a process that asks again reads nothing."""


class Store(CassetteFolder):
    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._stamps: dict[str, str] = {}
        self._listed: dict[str, list[str]] = {}
        self._indexed = 0
        self._overtaken: set[str] = set()
        """Folders that changed after they were stamped. What is made from them is not kept."""

    def summary(self, run: str) -> RunSummary | None:
        parts = (self._part(folder, "summaries") for folder in self.folders(run=run))
        rounds = [one for part in parts for one in _adapter(list[RoundSummary]).validate_json(part)]
        return RunSummary(rounds) if rounds else None

    def has_run(self, run: str) -> bool:
        return run != LOGS and run in self._list("")

    def guesser_of(self, run: str) -> str | None:
        """The name that a run has on the boards. A fork is on none, and has none."""
        return self._guesser(run)[0]

    def model_of(self, run: str) -> str | None:
        """The model of an imported run, whose id says nothing of it."""
        name, imported = self._guesser(run)
        return name if imported else None

    def _guesser(self, run: str) -> tuple[str | None, bool]:
        parts = (self._part(folder, "guesser") for folder in self.folders(run=run))
        name, imported = orjson.loads(next(filter(None, parts), b"[null, false]"))
        return name, imported

    def removed(self) -> set[str]:
        """Runs that are gone, but whose rulings still answer under their names."""

        def gather() -> set[str]:
            logs = (log for subject in self._list(LOGS) for log in self.logs(subject, "kept"))
            return {log.cited_as.partition("/")[0] for log in logs}

        kept = self.derived("removed", self.folders(run=LOGS), set[str], gather)
        return {run for run in kept if not self.folders(run=run)}

    def unused(self, run: str) -> str:
        """A made-up name, moved aside if a removed run had it: two rulings must not share an id."""
        removed = self.removed()
        names = (run, *(f"{run}-{n}" for n in range(2, len(removed) + 2)))
        return next(name for name in names if name not in removed)

    def rulings(self, subject: str) -> SubjectRulings:
        folders = self.folders(subject=subject)
        stamp, (known, found) = self.stamp(folders), _loaded.get(subject, ("", SubjectRulings()))
        if known != stamp:
            found = unpack(orjson.loads(self._rulings_in(folder)) for folder in folders)
            if self._overtaken.isdisjoint(folders):
                _loaded[subject] = stamp, found
        return found

    def _rulings_in(self, folder: str) -> bytes:
        return self.derived_bytes(
            f"rulings/{folder}", [folder], lambda: with_keys(self._part(folder, "unkeyed"))
        )

    def panels(self) -> list[PanelUse]:
        """Every set-up under which a panel has been called."""
        folders = self.folders()

        def gather() -> list[PanelUse]:
            parts = sorted({self._part(folder, "panels") for folder in folders})
            return [PanelUse(*use) for part in parts for use in orjson.loads(part)]

        return self.derived("panels", folders, list[PanelUse], gather)

    def pools(self) -> list[tuple[str, str, str]]:
        """Each edition, a pool in it, and a panel whose rulings that pool holds."""

        def gather() -> list[tuple[str, str, str]]:
            parts = {self._part(folder, "pools") for folder in self.folders()}
            return sorted({tuple(found) for part in parts for found in orjson.loads(part)})

        return self.derived("pools", self.folders(), list[tuple[str, str, str]], gather)

    def editions(self) -> list[Edition]:
        """That of each run's first recording, and of the first log."""
        runs = (*(run for run in self._list("") if run != LOGS), LOGS)
        parts = ((self._part(f, "edition") for f in self.folders(run=run)) for run in runs)
        firsts = (next(filter(None, own), None) for own in parts)
        return [_edition(data) for data in firsts if data]

    def citations(self, run: str) -> Iterator[Citation]:
        parts = (self._part(folder, "citations") for folder in self.folders(run=run))
        return (Citation(*one) for part in parts for one in orjson.loads(part))

    def logs(self, subject: str, kind: str) -> Iterator[Log]:
        """A subject's logs of a kind other than `ask`. Their files are named for it."""
        paths = (path for path in self.paths(f"{LOGS}/{subject}") if path.name.startswith(kind))
        return (held for held in self.recordings(paths) if isinstance(held, Log))

    def subjects(self) -> list[str]:
        return sorted({folder.partition("/")[2] for folder in self.folders()})

    def folders(self, *, run: str | None = None, subject: str | None = None) -> list[str]:
        runs = [run] if run else self._list("")
        return [f"{r}/{s}" for r in runs for s in self._list(r) if subject in (None, s)]

    def stamp(self, folders: Iterable[str], *also: object) -> str:
        """Changes whenever these folders' cassettes do, or the `repr` of `also`, or the release."""
        return stamp_of([*map(self._stamp, folders), *also])

    def derived(
        self, name: str, folders: list[str], kind: type[T], make: Callable[[], T], *also: object
    ) -> T:
        """What `make` gives from these folders and `also`. The index keeps it while they last."""
        data = self.derived_bytes(name, folders, lambda: to_json(make()), *also)
        value: T = _adapter(kind).validate_json(data)
        return value

    def derived_bytes(
        self, name: str, folders: list[str], make: Callable[[], bytes], *also: object
    ) -> bytes:
        if (data := self._index.get(name, stamp := self.stamp(folders, *also))) is None:
            data = make()
            if self._overtaken.isdisjoint(folders) and self.is_current(folders):
                self._index.put(name, stamp, data)
        return data

    def kept(self, name: str, *made_from: object) -> bytes | None:
        """What was last given to `keep` under this name, if it was made from the same."""
        return self._index.get(name, stamp_of(made_from))

    def keep(self, name: str, value: bytes, *made_from: object) -> None:
        self._index.put(name, stamp_of(made_from), value)

    def is_current(self, folders: Iterable[str]) -> bool:
        """Whether these folders are still as they were stamped. Another process may be writing."""
        return all(self._look_at(folder)[0] == self._stamp(folder) for folder in folders)

    def forget(self, run: str) -> None:
        """Look at a run again, now that it has been written to."""
        self._stamps = {k: v for k, v in self._stamps.items() if not k.startswith(f"{run}/")}
        self._listed = {k: v for k, v in self._listed.items() if k not in ("", run)}

    @cached_property
    def _index(self) -> Index:
        return index_of(self.root, os.getpid())

    def _list(self, under: str) -> list[str]:
        if under not in self._listed:
            self._listed[under] = self.subfolders(under)
        return self._listed[under]

    def _stamp(self, folder: str) -> str:
        if folder not in self._stamps:
            self._stamps[folder], times, problems = self._look_at(folder)
            if problems is None:
                problems = self._part(folder, "problems")
                if times and folder not in self._overtaken:
                    self._index.put(
                        f"times/{folder}", times, self._stamps[folder].encode() + problems
                    )
            for file, message in orjson.loads(problems):
                self.leave_out(self.root / file, message)
        return self._stamps[folder]

    def _look_at(self, folder: str) -> tuple[str, str | None, bytes | None]:
        """The stamps of its content and of its files' times, and its problems if they are known."""
        entries = [entry for entry in self.entries(folder) if entry.name.endswith(".jsonl")]
        times = stamp_of_times(entries)
        if times and (known := self._index.get(f"times/{folder}", times)):
            return known[:STAMP_LENGTH].decode(), times, known[STAMP_LENGTH:]
        return stamp_of([folder, *map(_content, entries)]), times, None

    def _part(self, folder: str, part: str) -> bytes:
        if (data := self._index.get(f"{part}/{folder}", stamp := self._stamp(folder))) is not None:
            return data
        self._indexed += 1
        progress.report(f"{self._indexed:,} folders indexed")
        parts = _derive(CassetteFolder(self.root), folder)
        if not self.is_current([folder]):
            self._overtaken.add(folder)
        else:
            for name, value in parts.items():
                self._index.put(f"{name}/{folder}", stamp, value)
        return parts[part]


def _content(entry: os.DirEntry[str]) -> tuple[str, str]:
    try:
        return entry.name, sha256(files.read_bytes(Path(entry), MAX_CASSETTE_BYTES)).hexdigest()
    except FileError as error:
        return entry.name, error.problem.message


def _derive(cassettes: CassetteFolder, folder: str) -> dict[str, bytes]:
    paths = (path for path in cassettes.paths(folder) if path.parent == cassettes.folder / folder)
    summaries, rulings, begun, cited = [], [], [], []
    panels: list[object] = []
    edition = b""
    for held in cassettes.recordings(paths):
        edition = edition or to_json(held.header.edition)
        rulings += packed(rulings_in(held, keyed=False))
        cited += sorted(map(tuple, citations_in(held)))
        panels += [tuple(use) for use in panels_in(held) if use not in panels]
        if isinstance(held, Round):
            summaries.append(RoundSummary.of(held))
        if held.header.kind in ("eval", "fork", "ask", "kept") and held.panels and held.unanswered:
            begun.append((str(held.unanswered), held.name, held.next_turn))
    headers = (one.header for one in summaries)
    named = next((h for h in headers if h.guesser.title and h.kind != "fork"), None)
    return {
        "guesser": to_json((named.guesser.title, bool(named.origin))) if named else b"",
        "summaries": _adapter(list[RoundSummary]).dump_json(summaries, exclude_defaults=True),
        "unkeyed": orjson.dumps([rulings, begun]),
        "pools": orjson.dumps(sorted({(*scope[1:3], scope[0]) for _, scope, _ in rulings})),
        "edition": edition,
        "citations": orjson.dumps(cited),
        "panels": orjson.dumps(panels),
        "problems": to_json([(one.file, one.message) for one in cassettes.problems]),
    }


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_edition: Callable[[bytes], Edition] = cache(Edition.model_validate_json)
