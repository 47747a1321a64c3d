"""The geometry of the report's charts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from harness.experiments.standings import Variant
from harness.scoring.scores import RunScore

SHADES = 5


@dataclass(frozen=True)
class Axis:
    """A scale from zero, shared by the rows of one table."""

    step: int
    top: int

    @classmethod
    def of(cls, runs: Sequence[RunScore | Variant]) -> "Axis":
        ends = (run.bounds[1] if isinstance(run, RunScore) else run.score or 0 for run in runs)
        return cls.up_to(max(*ends, *(run.ci[1] for run in runs if run.ci), 1))

    @classmethod
    def up_to(cls, highest: float) -> "Axis":
        step = next(s for s in (1, 2, 5, 10, 20, 50, 100, 250, 10**4) if highest <= 5 * s)
        return cls(step, step * (math.ceil(highest / step) or 1))

    @property
    def ticks(self) -> range:
        return range(0, self.top + 1, self.step)

    def at(self, value: float) -> str:
        """Return a value's position as a CSS percentage. A value below zero is drawn at zero."""
        return f"{4 + 92 * max(value, 0) / self.top:.2f}%"

    def width(self, interval: tuple[float, float]) -> str:
        return f"{92 * (interval[1] - max(interval[0], 0)) / self.top:.2f}%"


def shade(value: float, highest: float) -> int:
    """Return how dark a subject's score is drawn, from 0 to `SHADES - 1`."""
    return min(int(SHADES * value / (highest or 1)), SHADES - 1)


def hardest_first(runs: Sequence[RunScore]) -> list[str]:
    """Order a board's subjects by the mean score of the runs that finished them, highest first."""
    scores = {subject: [run.subjects.get(subject) for run in runs] for subject in runs[0].subjects}
    known = {
        subject: [score for score in own if score is not None] for subject, own in scores.items()
    }
    return sorted(known, key=lambda subject: -fmean(known[subject] or [0]))
