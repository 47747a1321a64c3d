"""Comparing two runs, paired by subject and round number."""

from collections.abc import Collection
from itertools import groupby
from operator import itemgetter
from statistics import fmean

from harness.analysis.parts import PARTS, Part
from harness.analysis.runs import parts_by_round
from harness.errors import HarnessError
from harness.scoring.caveats import caveats_of
from harness.scoring.comparison import Comparison, PartGap, SubjectRow, Undecided
from harness.scoring.pairs import Moves, moves_in, pair_of
from harness.scoring.sample import Sample, Scores, shares_seeds
from harness.scoring.scores import cut_at, mean_bounds
from harness.scoring.statistics import TAIL, Interval
from harness.store.plans import RoundKey
from harness.store.store import Store
from harness.store.summaries import RunSummary


def paired(store: Store, first: str, second: str, only: Collection[RoundKey] = ()) -> Comparison:
    """`only` limits the second run to some of its rounds."""
    a, b = _summary(store, first), _summary(store, second)
    b = (only and b.only(only)) or b
    keys = _shared_rounds(a, b)
    caveats = caveats_of(store, a, b, len(keys))
    moves, cap = {**store.remembered(_moves, first), **store.remembered(_moves, second)}, None
    if a.header.cap != b.header.cap:
        # Or the lower cap would win, whatever the Guessers do.
        cap = min(filter(None, (a.header.cap, b.header.cap)))
        a, b = cut_at(a, cap), cut_at(b, cap)
        moves = {name: said[:cap] for name, said in moves.items()}
        caveats.append(f"One run was played with --cap {cap}, so both are cut at that turn.")

    def gap(key: RoundKey) -> Interval:
        if first == second:
            return 0, 0
        return b.bounds(key)[0] - a.bounds(key)[1], b.bounds(key)[1] - a.bounds(key)[0]

    rows, pairs = [], [pair_of(key, a, b, moves) for key in keys]
    for subject, group in groupby(keys, itemgetter(0)):
        own = list(group)
        left, right = _mean(a, own), _mean(b, own)
        bounds = mean_bounds(own, gap)
        rows.append(
            SubjectRow(subject, left, right, None if None in (left, right) else bounds[0], bounds)
        )
    sample, parts, shared = None, [], shares_seeds(a) or shares_seeds(b)
    if all(row.difference is not None for row in rows):
        worst = a.header.edition.failure_score
        scores = [{key: run.bounds(key)[0] for key in keys} for run in (a, b)]
        sample = Sample.of_gaps(scores[0], scores[1], worst, shared)
        counts = [store.remembered(parts_by_round, name, cap) for name in (first, second)]
        for part in PARTS:
            was, now = ({key: own[key][part] for key in keys} for own in counts)
            parts.append(_part_gap(part, was, now, worst, shared))
    identical = bool(sample) and all(not pair.parts_at and pair.a == pair.b for pair in pairs)
    ci = sample.interval() if sample else None
    within_noise = True if identical else ci[0] <= 0 <= ci[1] if ci else None
    could = sample.resolution() if sample and within_noise and not identical else None
    return Comparison(
        a=first,
        b=second,
        edition=a.header.edition.name,
        difference=sample.mean if sample else None,
        ci=(0, 0) if identical else ci,
        ci_across_subjects=sample.interval(across=True) if sample and not identical else None,
        bounds=mean_bounds(keys, gap),
        within_noise=within_noise,
        identical=identical,
        undecided=Undecided.of(could, (a, b), len(rows)) if could else None,
        estimate=bool(a.estimates or b.estimates),
        on_stand_in=a.on_stand_in or b.on_stand_in,
        subjects=rows,
        parts=parts,
        pairs=pairs,
        caveats=caveats,
        problems=store.problems,
    )


# A report compares every two runs, so what these two give stays in memory.
def _whole(store: Store, run: str) -> RunSummary | None:
    return store.summary(run)


def _moves(store: Store, run: str) -> dict[str, Moves]:
    return store.derived(moves_in, run)


def _summary(store: Store, run: str) -> RunSummary:
    if not (summary := store.remembered(_whole, run)):
        cause = store.problems[-1] if store.problems else "Name another run."
        raise HarnessError(f"{run} has no rounds to compare. {cause}")
    return summary


def _shared_rounds(a: RunSummary, b: RunSummary) -> list[RoundKey]:
    first, second = a.header, b.header
    if first.edition.key != second.edition.key:
        raise HarnessError(
            f"{first.run} was played under edition {first.edition.name} (limit "
            f"{first.edition.limit}) and {second.run} under {second.edition.name} (limit "
            f"{second.edition.limit}). Compare runs of one edition."
        )
    if not (keys := sorted(set(a.planned) & set(b.planned))):
        raise HarnessError(f"{first.run} and {second.run} share no subject and round number.")
    return keys


def _part_gap(part: Part, a: Scores, b: Scores, worst: float, shared: bool) -> PartGap:
    """A rare round may be a lost one, or spend as many turns on a part as any round here did."""
    most = worst if part == "penalty" else max(1, *a.values(), *b.values())
    gaps = Sample.of_gaps(a, b, most, shared)
    means = Sample.of_scores(a, most).mean, Sample.of_scores(b, most).mean
    ci = gaps.interval(TAIL / len(PARTS))
    return PartGap(part, *means, gaps.mean, ci and (max(ci[0], -worst), min(ci[1], worst)))


def _mean(run: RunSummary, keys: list[RoundKey]) -> float | None:
    scores = [points for key in keys if (points := run.points(key)) is not None]
    return fmean(scores) if len(scores) == len(keys) else None
