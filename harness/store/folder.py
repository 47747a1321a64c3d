"""The `cassettes/` folder. Every reader gets the same rounds: those that are intact and replay."""

import os
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from harness.errors import FileError, Problem
from harness.store import cassette, recent
from harness.store.cassette import Cassette
from harness.store.journal import Journal
from harness.store.lines import LOGS
from harness.store.marks import read_marks
from harness.store.plans import add_plan
from harness.store.playback import Diverged, recompute
from harness.store.recording import Recording, Round

DEEPEST = 3
"""How many folders deep stray cassettes are sought. The limit also ends a loop of links."""


class CassetteFolder:
    """A workspace's cassette files. `problems` lists those that were left out as unusable."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / "cassettes"
        self.problems: list[Problem] = []

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.root,)

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl"

    def http_path(self, name: str) -> Path:
        return self.folder / f"{name}.http.json"

    def runs(self) -> list[str]:
        return [run for run in self.subfolders("") if run != LOGS]

    def names(self, under: str) -> list[str]:
        return [
            path.relative_to(self.folder).with_suffix("").as_posix() for path in self.paths(under)
        ]

    def hidden(self) -> set[str]:
        """Return the runs that stay off boards, reports and gates. Their rulings still answer."""
        return {run for run in self.runs() if read_marks(self.folder / run).hidden}

    def subfolders(self, under: str) -> list[str]:
        return [entry.name for entry in self.entries(under) if entry.is_dir()]

    def entries(self, under: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(f"{self.folder}/{under}") as found:
                return sorted(
                    (entry for entry in found if entry.name[0] != "."), key=attrgetter("name")
                )
        except OSError:
            return []

    def paths(self, under: str = "") -> list[Path]:
        """Return the cassette files, ordered by run, subject and round number on every system."""
        found: list[Path] = []
        for folder, subfolders, names in os.walk(self.folder / under, followlinks=True):
            if len(Path(folder).parts) > len(self.folder.parts) + DEEPEST:
                subfolders.clear()
            subfolders[:] = sorted(name for name in subfolders if name[0] != ".")
            ours = (name for name in names if name.endswith(".jsonl") and name[0] != ".")
            found += (Path(folder, name) for name in sorted(ours, key=lambda n: (len(n), n)))
        return found

    def open(self, path: Path) -> Cassette:
        """Read a cassette that may have been edited, or may diverge."""
        if known := recent.recall(path):
            return known
        opened = cassette.read(path)
        held = opened.recording
        if not opened.edit and path != self.path(held.name):
            raise FileError(path, f"holds round {held.name}. Move it back, or remove this copy.")
        cut_off = isinstance(held, Round) and held.header.origin and not (held.end or held.pause)
        if cut_off and not opened.edit:
            raise FileError(path, f"is cut off after turn {held.next_turn - 1}. {cassette.RESTORE}")
        recent.remember(opened)
        return opened

    def load(self, path: Path) -> Cassette:
        """Read a cassette, and refuse it if it was edited or does not replay."""
        opened = self.open(path)
        opened.verify()
        held = opened.recording
        try:
            if isinstance(held, Round) and not opened.replays:
                recompute(held, held.header.edition)
                opened.replays = True
                recent.remember(opened)
        except Diverged as error:
            message = f"diverges at turn {error.divergence.turn}. See `harness replay {held.name}`."
            if held.header.origin:
                message += " If its source was damaged, delete it and import a good copy."
            raise FileError(path, message) from None
        return opened

    def round(self, name: str) -> Round:
        if not isinstance(held := self.load(self.path(name)).recording, Round):
            raise FileError(self.path(name), "is a log of rulings, not a game. Name a round.")
        return held

    def create(self, recording: Recording, *, sync: bool = False) -> Cassette:
        if isinstance(recording, Round) and recording.plan:
            add_plan(self.folder / recording.header.run, recording.plan)
        return Cassette.create(self.path(recording.name), recording, sync=sync)

    def journal(self, recording: Recording) -> Journal:
        """Return a journal for a new recording, or for the stored one if its name is taken."""
        path = self.path(recording.name)
        return Journal.of(self.load(path)) if path.exists() else Journal(recording, path)

    def probe_journal(self, name: str, log: Recording) -> Journal:
        """Return the journal of a probe's calls, which lie in `probes/` as they hold no ruling."""
        path = self.root / "probes" / f"{name}.jsonl"
        return Journal.of(cassette.read(path)) if path.exists() else Journal(log, path)

    def recordings(self, paths: Iterable[Path] | None = None) -> Iterator[Recording]:
        """Yield the usable rounds and logs among these files, or else among all files."""
        for path in self.paths() if paths is None else paths:
            try:
                yield self.load(path).recording
            except FileError as error:
                self.leave_out(path, error.problem.message)

    def rounds(self, paths: Iterable[Path] | None = None) -> Iterator[Round]:
        return (held for held in self.recordings(paths) if isinstance(held, Round))

    def leave_out(self, path: Path, message: str) -> None:
        problem = Problem(path.relative_to(self.root).as_posix(), message)
        if problem not in self.problems:
            self.problems.append(problem)
