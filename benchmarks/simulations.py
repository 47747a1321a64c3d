"""Seeded simulations of `compare` and `sweep`, drawing on the published rounds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice, product
from random import Random
from statistics import fmean, median
from typing import NamedTuple

import harness
from harness import Workspace
from harness.scoring.sequential import MOST_ROUNDS, Decision, decide
from harness.scoring.statistics import difference_margin, mean_difference, stratified_mean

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


def sweep_false_winners(published: Workspace) -> None:
    """how often a sweep names a winner among equal variants"""
    models = _models(published)
    for equal, worse, subjects, most, differ in (
        (2, 0, 7, MOST_ROUNDS, 1),
        (8, 0, 7, MOST_ROUNDS, 1),
        (2, 6, 7, MOST_ROUNDS, 1),
        (2, 0, 7, MOST_ROUNDS, 0.05),
        (8, 0, 7, MOST_ROUNDS, 0.05),
        (2, 0, 1, MOST_ROUNDS, 1),
        (2, 0, 3, 5, 1),
        (8, 0, 3, 5, 1),
        (2, 0, 3, 2, 1),
        (2, 0, 1, 2, 1),
    ):
        winners, played = [], []
        leads = [0] * equal + [-2] * worse
        trials = 1800 if len(leads) == 2 else 450
        for grid in islice(_grids(models, leads, subjects, most, differ), trials):
            decision = _sweep(grid, most)
            winners.append(decision.winner is not None)
            played.append(_turns(grid, decision) / _turns(grid))
        print(
            f"  {equal} equal and {worse} worse by two, {subjects} x {most:>2} rounds, "
            f"{differ:4.0%} drawn apart: a winner {fmean(winners):.1%} of {trials}, "
            f"on {fmean(played):.0%} of the turns",
            flush=True,
        )


def sweep_savings(published: Workspace) -> None:
    """finding the one of eight variants that is better by four, against playing all in full"""
    models = _models(published)
    for most, differ in ((MOST_ROUNDS, 1), (MOST_ROUNDS, 0.1), (20, 1), (5, 1)):
        found, wrong, in_full, turns, all_turns = [], [], [], 0, 0
        for grid in islice(_grids(models, [4] + [0] * 7, 7, most, differ), 900):
            decision = _sweep(grid, most)
            found.append(decision.winner == "0")
            wrong.append(decision.winner not in ("0", None))
            in_full.append(_wins_in_full(grid))
            turns += _turns(grid, decision)
            all_turns += _turns(grid)
        print(
            f"  7 x {most:>2} rounds, {differ:4.0%} drawn apart: finds it {fmean(found):.1%} "
            f"(in full {fmean(in_full):.1%}), another {fmean(wrong):.1%}, "
            f"on {turns / all_turns:.1%} of the turns",
            flush=True,
        )


def _grids(
    models: Sequence[Model], leads: Sequence[int], subjects: int, most: int, differ: float
) -> Iterator[dict[str, Model]]:
    """Variants of each model in turn. Each draws a share `differ` of its rounds for itself."""
    random = Random(1)

    def variant(shared: Played, rounds: Sequence[Played], lead: int) -> Played:
        played = random.choice(rounds) if random.random() < differ else shared
        # The score may pass below zero, so that the true gap is exactly the lead.
        return Played(played.score - lead, max(played.turns - lead, 1)) if lead else played

    for model in cycle(models):
        rows = [(own, random.choices(own, k=most)) for own in random.sample(model, subjects)]
        yield {
            str(index): [[variant(one, own, lead) for one in shared] for own, shared in rows]
            for index, lead in enumerate(leads)
        }


def _sweep(grid: dict[str, Model], most: int) -> Decision:
    scores = {
        name: {
            str(subject): {number: played.score for number, played in enumerate(rounds, 1)}
            for subject, rounds in enumerate(model)
        }
        for name, model in grid.items()
    }
    return decide(scores, list(scores["0"]), FAILURE_SCORE, most)


def _wins_in_full(grid: dict[str, Model]) -> bool:
    """Whether the first variant beats each other one, with the sweep's whole 5% in one look."""
    first, *others = grid.values()
    for other in others:
        gaps = [
            [b.score - a.score for a, b in zip(*rows, strict=True)]
            for rows in zip(first, other, strict=True)
        ]
        if fmean(map(fmean, gaps)) <= difference_margin(gaps, FAILURE_SCORE, 0.05 / len(grid)):
            return False
    return True


def _turns(grid: dict[str, Model], decision: Decision | None = None) -> int:
    """The turns played up to a decision, or else in full."""
    return sum(
        played.turns
        for name, model in grid.items()
        for rounds in model
        for played in rounds[: decision and decision.dropped.get(name, decision.rounds)]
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
