"""Which runs were set against each other, kept in `sweeps/`. Verdicts are derived from them."""

from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, JsonValue

from harness import files
from harness.errors import FileError, Problem
from harness.game.canon import digest
from harness.game.records import Record
from harness.validation import read_json


class _Saved(Record):
    KIND: ClassVar[str]

    @property
    def name(self) -> str:
        """It comes from the content, so that two git branches never write to one file."""
        return f"{self.KIND}-{digest(self.model_dump(), 8)}"

    def save(self, root: Path) -> None:
        text = self.model_dump_json(indent=2, exclude_defaults=True)
        files.replace(root / "sweeps" / f"{self.name}.json", f"{text}\n".encode())

    @classmethod
    def saved(cls, root: Path, problems: list[Problem]) -> list[Self]:
        """A file that cannot be read is added to `problems`."""
        found, remedy = [], "Delete it, and repeat the command that wrote it."
        for path in sorted((root / "sweeps").glob(f"{cls.KIND}-*.json")):
            try:
                found.append(read_json(path, cls, remedy))
            except FileError as error:
                problems.append(error.problem)
        return found


class SweepPlan(_Saved):
    KIND = "sweep"

    variants: dict[str, dict[str, JsonValue]] = Field(min_length=1)
    """Each run, with what sets it apart."""
    subjects: tuple[str, ...] = Field(min_length=1)
    """In the order in which the stages add them."""
    most: int = Field(ge=1)
    """Rounds of each subject."""
    against: str | None = None
    cap: int | None = None


class Claim(Record):
    """What a search found: that one variant is better than another."""

    by: str
    """The name of that search."""
    rival: str
    winner: str
    """Both are labels, such as `effort=high`."""
    gap: float
    """The winner's score minus the rival's, where it was chosen."""
    subjects: int
    estimate: bool


class ConfirmPlan(_Saved):
    KIND = "confirm"

    claim: Claim
    runs: tuple[str, str]
    """The rival's new run, and the winner's."""
    subjects: tuple[str, ...] = Field(min_length=1)
    most: int = Field(ge=1)
    held_out: bool
