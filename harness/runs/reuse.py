"""What an evaluation took from the recordings, and what it could not find there."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from harness import files
from harness.answers.answerer import Answerer
from harness.answers.goldens import COLUMNS
from harness.answers.pool import same_as
from harness.errors import FileError
from harness.game.records import spelled
from harness.store.recording import Round
from harness.workspace.sheets import read_sheet, write_sheet


@dataclass
class Missed:
    subject: str
    question: str
    rounds: list[str]


@dataclass
class Reused:
    """Sums over the rounds that it is shown."""

    avoided: float = 0
    """What the reused rulings cost when made. An estimate: imported costs are shares."""
    avoided_unknown: int = 0
    """Reused answers that are left out of that sum, having no recorded cost."""
    wrong_by_goldens: int = 0
    judged_by_goldens: int = 0
    misses: list[Missed] = field(default_factory=list)
    misses_file: str | None = None
    misses_command: str | None = None
    """What sends that file to the panel."""


class ReuseCounter:
    def __init__(self, answerer: Answerer) -> None:
        self.result = Reused()
        self._answerer = answerer
        self._missed: dict[tuple[str, str], Missed] = {}

    def __call__(self, played: Round) -> None:
        result, subject = self.result, played.header.subject_id
        for _, action, ruling in played.ruled():
            if ruling.reuse:
                result.avoided += ruling.reuse.avoided or 0
                result.avoided_unknown += ruling.reuse.avoided is None
            if expected := self._answerer.goldens.expect(subject, action):
                result.judged_by_goldens += 1
                result.wrong_by_goldens += expected.verdict(ruling.answer) == "wrong"
        if played.pause and played.pause.reason == "miss" and (missed := played.unanswered):
            key = subject, same_as(missed)
            listed = self._missed.setdefault(key, Missed(subject, spelled(missed), []))
            listed.rounds.append(played.name)
            if played.pause.spent:
                # Part of a ruling on this very wording is paid for.
                listed.question = spelled(missed)

    def finish(self, root: Path, run: str) -> Reused:
        """Put the commonest misses first, and write them as a sheet."""
        result = self.result
        result.misses = sorted(self._missed.values(), key=lambda missed: -len(missed.rounds))
        path = _unlabelled_path(root / "misses", run)
        if result.misses:
            rows = [(m.subject, m.question, "", "", "", "", len(m.rounds)) for m in result.misses]
            write_sheet(path, [(*COLUMNS, "rounds"), *rows])
            result.misses_file = str(path)
            result.misses_command = self._answerer.live_command(root, "--file", str(path))
        elif path.exists():
            files.remove(path, below=root)
        return result


def _unlabelled_path(folder: Path, run: str) -> Path:
    """A sheet in which someone has begun to fill in answers is never overwritten."""
    names = (f"{run}.csv" if number == 1 else f"{run}.{number}.csv" for number in count(1))
    return next(folder / name for name in names if _is_spare(folder / name))


def _is_spare(path: Path) -> bool:
    try:
        rows = read_sheet(path, COLUMNS[:3]) if path.exists() else []
    except FileError:
        return False
    return not any(row[column] for row in rows for column in COLUMNS[2:])
