"""The `cassettes/` folder. Every reader gets the same rounds: those that are intact and replay."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import FileError, Problem
from harness.game.records import Action
from harness.store import cassette
from harness.store.cassette import Cassette
from harness.store.lines import LOGS
from harness.store.playback import Diverged, recompute
from harness.store.recording import Recording, Round
from harness.store.rulings import RecordedRuling, each_once, rulings_in
from harness.store.summaries import RoundSummary, RunSummary

DEEPEST = 3
"""How far stray cassettes are sought. It also ends a loop of links."""


@dataclass
class _Derived:
    summaries: list[RoundSummary] = field(default_factory=list)
    rulings: list[RecordedRuling] = field(default_factory=list)
    begun: list[tuple[Action, str, int]] = field(default_factory=list)


class Store:
    """One command's access to the cassettes. `problems` lists the files that it left out."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / "cassettes"
        self.problems: list[Problem] = []
        self._derived: dict[str, _Derived] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Store, (self.root,)

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl"

    def http_path(self, name: str) -> Path:
        return self.folder / f"{name}.http.json"

    def runs(self) -> list[str]:
        return [run for run in self._folders("") if run != LOGS]

    def names(self, under: str) -> list[str]:
        return [
            path.relative_to(self.folder).with_suffix("").as_posix() for path in self.paths(under)
        ]

    def _folders(self, under: str) -> list[str]:
        found = (path for path in (self.folder / under).glob("*") if path.is_dir())
        return sorted(path.name for path in found if path.name[0] != ".")

    def paths(self, under: str = "") -> list[Path]:
        """Cassette files, ordered by run, subject and round number on every system."""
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
        opened = cassette.read(path)
        held = opened.recording
        if not opened.edit and path != self.path(held.name):
            raise FileError(path, f"holds round {held.name}. Move it back, or remove this copy.")
        cut_off = isinstance(held, Round) and held.header.origin and not (held.end or held.pause)
        if cut_off and not opened.edit:
            raise FileError(path, f"is cut off after turn {held.next_turn - 1}. {cassette.RESTORE}")
        return opened

    def load(self, path: Path) -> Cassette:
        """Read a cassette that can be used."""
        opened = self.open(path)
        opened.verify()
        held = opened.recording
        try:
            if isinstance(held, Round):
                recompute(held, held.header.edition)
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
        return Cassette.create(self.path(recording.name), recording, sync=sync)

    def recordings(self, paths: Iterable[Path] | None = None) -> Iterator[Recording]:
        """The rounds and logs among these files, or among all, one at a time."""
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

    def summary(self, run: str) -> RunSummary | None:
        rounds = [one for folder in self._of_run(run) for one in folder.summaries]
        return RunSummary(rounds) if rounds else None

    def subjects(self) -> list[str]:
        return sorted({subject for run in self._folders("") for subject in self._folders(run)})

    def rulings(self, subject: str) -> list[RecordedRuling]:
        return each_once(one for folder in self._of_subject(subject) for one in folder.rulings)

    def begun(self, subject: str) -> list[tuple[Action, str, int]]:
        """Questions that a panel began to rule on, with the recording and turn of its calls."""
        return [one for folder in self._of_subject(subject) for one in folder.begun]

    def forget(self, run: str) -> None:
        """Read a run again, now that it has been played."""
        self._derived = {k: v for k, v in self._derived.items() if not k.startswith(f"{run}/")}

    def _of_run(self, run: str) -> Iterator[_Derived]:
        return (self._derive(f"{run}/{subject}") for subject in self._folders(run))

    def _of_subject(self, subject: str) -> Iterator[_Derived]:
        return (self._derive(f"{run}/{subject}") for run in self._folders(""))

    def _derive(self, folder: str) -> _Derived:
        if folder not in self._derived:
            self._derived[folder] = derived = _Derived()
            for held in self.recordings(self.paths(folder)):
                derived.rulings += rulings_in(held)
                if isinstance(held, Round):
                    derived.summaries.append(RoundSummary.of(held))
                if held.header.kind != "record" and held.panels and held.unanswered:
                    derived.begun.append((held.unanswered, held.name, held.next_turn))
        return self._derived[folder]
