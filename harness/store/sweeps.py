"""Which runs a sweep set against each other, kept in `sweeps/`. Its verdict is derived."""

from pathlib import Path

from pydantic import Field, JsonValue

from harness import files
from harness.errors import FileError, Problem
from harness.game.canon import digest
from harness.game.records import Record
from harness.validation import read_json


class SweepPlan(Record):
    variants: dict[str, dict[str, JsonValue]] = Field(min_length=1)
    """Each run, with what sets it apart."""
    subjects: tuple[str, ...] = Field(min_length=1)
    most: int = Field(ge=1)
    """Rounds of each subject."""
    against: str | None = None
    cap: int | None = None

    @property
    def name(self) -> str:
        """By content, so that two git branches never write different sweeps to one file."""
        return f"sweep-{digest(self.model_dump(), 8)}"


def save_sweep(root: Path, plan: SweepPlan) -> None:
    text = plan.model_dump_json(indent=2, exclude_defaults=True)
    files.replace(root / "sweeps" / f"{plan.name}.json", f"{text}\n".encode())


def saved_sweeps(root: Path, problems: list[Problem]) -> list[SweepPlan]:
    """A file that cannot be read is added to `problems`."""
    found, remedy = [], "Delete it, and repeat the sweep's command."
    for path in sorted((root / "sweeps").glob("sweep-*.json")):
        try:
            found.append(read_json(path, SweepPlan, remedy))
        except FileError as error:
            problems.append(error.problem)
    return found
