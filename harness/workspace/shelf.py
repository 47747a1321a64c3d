"""The `cassettes/` folder. Rounds are read one at a time, so memory stays flat."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.errors import FileError, Problem
from harness.store import cassette as storage
from harness.store.cassette import Cassette
from harness.store.recording import Round

DEEPEST = 3
"""How far stray cassettes are sought. It also ends a loop of links."""


class Shelf:
    """Reads cassettes, and keeps a list of the files that it had to leave out."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / "cassettes"
        self.problems: list[Problem] = []

    def path(self, round_name: str) -> Path:
        return self.folder / f"{round_name}.jsonl"

    def runs(self) -> list[str]:
        folders = self.folder.glob("*")
        return sorted(run.name for run in folders if run.is_dir() and run.name[0] != ".")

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
        """Read a cassette that may have been edited."""
        cassette = storage.read(path)
        played = cassette.round
        if cassette.edit:
            return cassette
        if path != self.path(played.name):
            raise FileError(path, f"holds round {played.name}. Move it back, or remove this copy.")
        if played.header.origin and not (played.end or played.pause):
            raise FileError(path, f"is cut off after turn {len(played.turns)}. {storage.RESTORE}")
        return cassette

    def load(self, path: Path) -> Cassette:
        """Read a cassette that must be intact."""
        cassette = self.open(path)
        cassette.verify()
        return cassette

    def rounds(self, paths: Iterable[Path] | None = None) -> Iterator[Round]:
        """The intact rounds among these files, or among all."""
        for path in self.paths() if paths is None else paths:
            try:
                yield self.load(path).round
            except FileError as error:
                self.leave_out(path, error.problem.message)

    def leave_out(self, path: Path, message: str) -> None:
        problem = Problem(path.relative_to(self.root).as_posix(), message)
        if problem not in self.problems:
            self.problems.append(problem)
