"""The advice that `optimize` has tried, kept in `optimizations/`. Its scores are derived."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from pydantic import Field

from harness.errors import Problem
from harness.game.records import Record
from harness.store.store import Store
from harness.validation import read_each_json, write_json


class Rewrite(Record):
    advice: str = ""
    parent: int | None = None
    """The number of the candidate that it was rewritten from."""
    run: str | None = None
    """The run that holds its rounds. One that was thrown out, or is a repeat, has none."""
    remark: str | None = None
    """Why it has none, or why it was dropped. A candidate with a remark gets no score."""


@dataclass(frozen=True, kw_only=True)
class PromptCandidate:
    number: int
    """The original is 0."""
    advice: str
    parent: int | None
    run: str | None
    remark: str | None
    score: float | None
    """On the `dev` subjects. None unless it has finished them all."""
    estimate: bool

    @property
    def shown(self) -> str:
        return "-" if self.score is None else f"{'≈' * self.estimate}{self.score:.2f}"


class Optimization(Record):
    name: str
    identity: str
    """A digest of the Guesser, the optimizer, the sources and the subjects."""
    guesser: str
    dev: tuple[str, ...] = Field(min_length=1)
    rewrites: tuple[Rewrite, ...] = Field(min_length=1)
    """The first holds the original advice."""
    ended: bool = False
    """The search has stopped by itself, and not by a pause."""

    def candidates(self, store: Store) -> list[PromptCandidate]:
        found = []
        for number, one in enumerate(self.rewrites):
            run = store.summary(one.run) if one.run else None
            points = [run.points((subject, 1)) for subject in self.dev] if run else []
            known = [score for score in points if score is not None]
            score = fmean(known) if len(known) == len(self.dev) and not one.remark else None
            estimate = bool(run and run.estimates)
            found.append(
                PromptCandidate(number=number, **dict(one), score=score, estimate=estimate)
            )
        return found

    def save(self, root: Path) -> None:
        write_json(root / "optimizations" / f"{self.name}.json", self)


def best_of(candidates: list[PromptCandidate]) -> PromptCandidate | None:
    """A tie goes to the earliest, and so to the original."""
    scored = (one for one in candidates if one.score is not None)
    return min(scored, key=lambda one: one.score or 0, default=None)


def saved_optimizations(root: Path, problems: list[Problem]) -> list[Optimization]:
    paths = (root / "optimizations").glob("optimize-*.json")
    return read_each_json(paths, Optimization, "Restore it from version control.", problems)
