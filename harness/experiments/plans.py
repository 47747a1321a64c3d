"""Plans in `sweeps/` say which runs were set against each other. Verdicts are derived from them."""

from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, JsonValue

from harness.errors import Problem
from harness.game.canon import digest
from harness.game.records import Record
from harness.validation import read_each_json, write_json


class _ExperimentPlan(Record):
    KIND: ClassVar[str]

    @property
    def name(self) -> str:
        """The name comes from the content, so that two git branches never write to one file."""
        return f"{self.KIND}-{digest(self.model_dump(), 8)}"

    def save(self, root: Path) -> None:
        write_json(root / "sweeps" / f"{self.name}.json", self)

    @classmethod
    def saved(cls, root: Path, problems: list[Problem]) -> list[Self]:
        remedy = "Delete it, and repeat the command that wrote it."
        return read_each_json((root / "sweeps").glob(f"{cls.KIND}-*.json"), cls, remedy, problems)


class SweepPlan(_ExperimentPlan):
    KIND = "sweep"

    variants: dict[str, dict[str, JsonValue]] = Field(min_length=1)
    """Each run's name maps to the parameters that set it apart."""
    subjects: tuple[str, ...] = Field(min_length=1)
    """The subjects are in the order in which the stages add them."""
    most: int = Field(ge=1)
    """A variant plays at most this many rounds of each subject."""
    against: str | None = None
    cap: int | None = None

    @property
    def design(self) -> str:
        """The design is equal for sweeps of the same variants on the same rounds, in any order."""
        variants = sorted(map(digest, self.variants.values()))
        return digest([variants, sorted(self.subjects), self.most, self.against, self.cap])


class Claim(Record):
    """A claim is a sweep's or a search's finding that one variant is better than another."""

    by: str
    """The sweep or search with this name made the claim."""
    rival: str
    winner: str
    """The rival and the winner are given by their labels, such as `effort=high`."""
    gap: float
    """The gap is the winner's score minus the rival's, on the rounds that chose it."""
    subjects: int
    estimate: bool


class ConfirmPlan(_ExperimentPlan):
    KIND = "confirm"

    claim: Claim
    runs: tuple[str, str]
    """The rival's new run comes first, and the winner's second."""
    subjects: tuple[str, ...] = Field(min_length=1)
    most: int = Field(ge=1)
    held_out: bool
