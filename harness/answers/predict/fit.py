"""What was learned from a pool. It is learned again only when the trusted rulings change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.answers.predict.embedding import Matrix
from harness.game.subjects import Subject
from harness.store.rulings import RecordedRuling

FEWEST_EXAMPLES = 300
FEWEST_PREDICTIONS = 50

Rulings = Sequence[tuple[Subject, list[RecordedRuling]]]


@dataclass(frozen=True)
class Fit:
    examples: int
    guess_confidence: float
    """`guess_confidence` is the chance that a guess which names another individual is rejected."""
    weights: list[list[float]]
    """`weights` has a row for NO, YES and the rest, each ending in its intercept, or is empty."""
    confidences: list[float]
    """`confidences` holds the confidence of each prediction for a hidden question."""
    right: list[bool]

    def chances(self, features: Matrix) -> tuple[float, float]:
        """Return the chances of NO and of YES."""
        scores = np.array(self.weights) @ np.append(features, 1)
        odds = np.exp(scores - scores.max())
        return float(odds[0] / odds.sum()), float(odds[1] / odds.sum())

    def threshold(self, agreement: float) -> float | None:
        """Return the lowest confidence above which predictions were right often enough."""
        confidence, right = np.array(self.confidences), np.array(self.right)
        order = np.argsort(-confidence, kind="stable")
        taken = np.arange(1, len(order) + 1)
        good = (np.cumsum(right[order]) / (taken + 1) >= agreement) & (taken >= FEWEST_PREDICTIONS)
        # Surer predictions must not carry a tail of coin tosses.
        return max(float(confidence[order][good][-1]), 0.5) if good.any() else None

    def why_not(self, agreement: float) -> str | None:
        if not self.weights:
            return (
                f"--predict abstains on questions: {self.examples} rulings are too few or too "
                f"alike to calibrate on. It needs {FEWEST_EXAMPLES}."
            )
        if not self.threshold(agreement):
            return f"--predict abstains on questions: it cannot reach {agreement:.1%}."
        return None
