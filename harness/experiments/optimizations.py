"""The advice that `optimize` has tried is kept in `optimizations/`, and its scores are derived."""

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
    """The advice was rewritten from the candidate with this number."""
    run: str | None = None
    """A rewrite that was thrown out, or that repeats another, has no run."""
    remark: str | None = None
    """A remark says why a rewrite has no run or was dropped. Such a candidate gets no score."""


@dataclass(frozen=True, kw_only=True)
class PromptCandidate:
    number: int
    """The original advice has number 0."""
    advice: str
    parent: int | None
    run: str | None
    remark: str | None
    score: float | None
    """The score is on the `dev` subjects, and is None until the candidate has finished them all."""
    estimate: bool

    @property
    def shown(self) -> str:
        about = "≈" if self.estimate else ""
        return "-" if self.score is None else f"{about}{self.score:.2f}"


class Optimization(Record):
    name: str
    identity: str
    """The identity is a digest of the Guesser, the optimizer, the sources and the subjects."""
    guesser: str
    dev: tuple[str, ...] = Field(min_length=1)
    rewrites: tuple[Rewrite, ...] = Field(min_length=1)
    """The first rewrite holds the original advice."""
    ended: bool = False
    """The search has stopped by itself, and not by a pause."""

    def candidates(self, store: Store) -> list[PromptCandidate]:
        found = []
        for number, rewrite in enumerate(self.rewrites):
            run = store.summary(rewrite.run) if rewrite.run else None
            points = [run.points((subject, 1)) for subject in self.dev] if run else []
            known = [score for score in points if score is not None]
            score = fmean(known) if len(known) == len(self.dev) and not rewrite.remark else None
            estimate = bool(run and run.estimates)
            found.append(
                PromptCandidate(number=number, **dict(rewrite), score=score, estimate=estimate)
            )
        return found

    def save(self, root: Path) -> None:
        write_json(root / "optimizations" / f"{self.name}.json", self)


def best_of(candidates: list[PromptCandidate]) -> PromptCandidate | None:
    """A tie goes to the earliest, and so to the original."""
    scored = (candidate for candidate in candidates if candidate.score is not None)
    return min(scored, key=lambda candidate: candidate.score or 0, default=None)


def saved_optimizations(root: Path, problems: list[Problem]) -> list[Optimization]:
    paths = (root / "optimizations").glob("optimize-*.json")
    return read_each_json(paths, Optimization, "Restore it from version control.", problems)
