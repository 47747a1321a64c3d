"""The geometry of the report's charts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from harness.runs.scoring import RunScore

SHADES = 5


@dataclass(frozen=True)
class Axis:
    """A scale of scores from zero, shared by the runs of one board."""

    step: int
    top: int

    @classmethod
    def of(cls, runs: Sequence[RunScore]) -> "Axis":
        highest = max(max(run.bounds[1], run.ci[1] if run.ci else 0, 1) for run in runs)
        step = next(s for s in (1, 2, 5, 10, 20, 50, 100, 250, 10**4) if highest <= 5 * s)
        return cls(step, step * math.ceil(highest / step))

    @property
    def ticks(self) -> range:
        return range(0, self.top + 1, self.step)

    def at(self, value: float) -> str:
        """An interval may reach below zero, where no score can be."""
        return f"{4 + 92 * max(value, 0) / self.top:.2f}%"

    def width(self, interval: tuple[float, float]) -> str:
        return f"{92 * (interval[1] - max(interval[0], 0)) / self.top:.2f}%"


def shade(value: float, runs: Sequence[RunScore]) -> int:
    """How dark a subject's score is drawn, from 0 to `SHADES - 1`."""
    highest = max(score or 0 for run in runs for score in run.subjects.values())
    return min(int(SHADES * value / (highest or 1)), SHADES - 1)
