"""Seeded simulations of `compare` and `sweep`, drawing on the published rounds."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, islice, product
from random import Random
from statistics import fmean, median
from typing import NamedTuple

import harness
from harness import Workspace
from harness.scoring.statistics import mean_difference, stratified_mean

FAILURE_SCORE = 51


class Played(NamedTuple):
    score: int
    turns: int


Model = list[list[Played]]
"""One run's rounds, by subject."""


def compare_coverage(published: Workspace) -> None:
    """how often compare's 95% interval holds the true gap, by the share of 35 pairs that differ"""
    models = _models(published)
    for one_sided, share in product((False, True), (0.02, 0.05, 0.1, 0.2, 0.4, 1)):
        random, ours, plain, widths, winners = Random(1), [], [], [], []
        for model in islice(cycle(models), 1800):
            shifts = [_shifts(rounds, one_sided) for rounds in model]
            truth = share * fmean(map(fmean, shifts))
            gaps = [
                [random.choice(own) if random.random() < share else 0 for _ in range(5)]
                for own in shifts
            ]
            low, high = stratified_mean(gaps).ci
            plain.append(low <= truth <= high)
            low, high = mean_difference(gaps, FAILURE_SCORE).ci
            ours.append(low <= truth <= high)
            widths.append((high - low) / 2)
            winners.append(not low <= 0 <= high)
        print(
            f"  {share:4.0%} differ {'one way  ' if one_sided else 'both ways'}: covers "
            f"{fmean(ours):.1%} (plain Welch {fmean(plain):.1%}), median margin "
            f"{median(widths):.1f}, a winner {fmean(winners):.1%}",
            flush=True,
        )


def _models(published: Workspace) -> list[Model]:
    runs = defaultdict(lambda: defaultdict(list))
    query = "SELECT run, subject, score, count FROM rounds WHERE score IS NOT NULL ORDER BY ALL"
    for row in harness.sql(published, query).rows:
        runs[row["run"]][row["subject"]].append(Played(row["score"], row["count"]))
    # Complete runs of edition 1.0, which FAILURE_SCORE belongs to.
    models = (list(subjects.values()) for subjects in runs.values())
    return [model for model in models if list(map(len, model)) == [5] * 7]


def _shifts(rounds: Sequence[Played], one_sided: bool) -> list[int]:
    """The gaps between a subject's rounds, where they differ."""
    gaps = [a.score - b.score for a, b in product(rounds, rounds) if a.score != b.score] or [0]
    return [abs(gap) for gap in gaps] if one_sided else gaps
