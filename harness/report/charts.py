"""The geometry of the report's charts, and a turn as one cell of a strip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.answers.goldens import Verdict
from harness.game.records import Guess, Turn
from harness.scoring.scores import RunScore
from harness.scoring.standings import Variant

SHADES = 5


@dataclass(frozen=True)
class Axis:
    """A scale from zero, shared by the rows of one table."""

    step: int
    top: int

    @classmethod
    def of(cls, runs: Sequence[RunScore | Variant]) -> "Axis":
        ends = (run.bounds[1] if isinstance(run, RunScore) else run.score or 0 for run in runs)
        highest = max(*ends, *(run.ci[1] for run in runs if run.ci), 1)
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


_GLYPHS = {"YES": "Y", "RATHER_YES": "y", "NO": "–", "RATHER_NO": "n", "UNKNOWN": "?"}


class Mark(NamedTuple):
    """Its glyph and shape say all that its colour does."""

    classes: str
    glyph: str
    text: str


def mark(turn: Turn, verdict: Verdict | None) -> Mark:
    if not turn.ruling:
        return Mark("violation", "!", "Malformed reply")
    answer = turn.ruling.answer
    flags = {
        "guess": isinstance(turn.action, Guess),
        "wrong": verdict == "wrong",
        "estimated": turn.ruling.estimated_by(),
    }
    classes = " ".join([answer.lower(), *(flag for flag, holds in flags.items() if holds)])
    return Mark(classes, _GLYPHS[answer], str(turn.action))
