"""Two runs are compared in pairs of rounds that have the same subject and number."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from statistics import fmean
from typing import Literal

from harness.analysis.parts import PARTS, Part
from harness.analysis.runs import parts_by_round
from harness.errors import HarnessError
from harness.scoring.caveats import caveats_of
from harness.scoring.comparison import Comparison, PartGap, SubjectRow, Undecided
from harness.scoring.named_subjects import subjects_named
from harness.scoring.other_names import OtherNames
from harness.scoring.pairs import Moves, moves_in, pair_of
from harness.scoring.sample import Sample, Scores, shares_luck
from harness.scoring.scores import cut_at, hedge_of, mean_bounds
from harness.scoring.statistics import TAIL, Interval
from harness.store.plans import Plan, RoundKey
from harness.store.store import Store
from harness.store.summaries import RunSummary


@dataclass(frozen=True)
class StoppingRule:
    """An experiment judged a gap by this rule, so any other interval would overstate it."""

    by: Literal["sweep", "confirmation"]
    stage: Plan
    tail: float
    shares_luck: bool
    across: bool = False


def paired_under(
    store: Store,
    first: str,
    second: str,
    rule: StoppingRule | None,
    only: Collection[RoundKey] = (),
) -> Comparison:
    """Compare the rounds that both runs planned, or those that `rule` or `only` names."""
    a, b = whole_run(store, first), whole_run(store, second)
    if rule:
        a, b = (run.only(rule.stage.rounds) or run for run in (a, b))
    tail, across = (rule.tail, rule.across) if rule else (TAIL, False)
    if only:
        a, b = (run.only(sorted({*only} & {*run.planned})) or run for run in (a, b))
    keys = _shared_rounds(a, b)
    caveats = caveats_of(store, a, b, len(keys))
    moves, cap = {**store.remembered(_moves, first), **store.remembered(_moves, second)}, None
    if a.header.cap != b.header.cap:
        # Both runs are cut, or the lower cap would win whatever the Guessers do.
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
    sample, parts = None, []
    shared = bool(rule and rule.shares_luck) or shares_luck(a) or shares_luck(b)
    if all(row.difference is not None for row in rows):
        worst = a.header.edition.failure_score
        scores = [{key: run.bounds(key)[0] for key in keys} for run in (a, b)]
        sample = Sample.of_gaps(scores[0], scores[1], worst, shared)
        counts = [store.remembered(parts_by_round, name, cap) for name in (first, second)]
        for part in PARTS:
            was, now = ({key: own[key][part] for key in keys} for own in counts)
            parts.append(_part_gap(part, was, now, worst, shared, tail))
    identical = bool(sample) and all(not pair.parts_at and pair.a == pair.b for pair in pairs)
    ci = sample.interval(tail, across=across) if sample else None
    leader, other = (second, first) if sample and sample.mean < 0 else (first, second)
    within_noise = True if identical else ci[0] <= 0 <= ci[1] if ci else None
    is_open = within_noise and not identical
    could = sample.resolution(tail, across=across) if sample and is_open else None
    is_favoured = subjects_named(store, leader) and not subjects_named(store, other)
    other_names = OtherNames.of(*{first: a, second: b}.values())
    return Comparison(
        a=first,
        b=second,
        edition=a.header.edition.name,
        difference=sample.mean if sample else None,
        ci=(0, 0) if identical else ci,
        ci_official=sample.plain_interval() if sample else None,
        ci_across_subjects=sample.interval(tail, across=True) if sample and not identical else None,
        bounds=mean_bounds(keys, gap),
        within_noise=within_noise,
        identical=identical,
        undecided=Undecided.of(could, (a, b), len(rows), leader) if could else None,
        estimate=bool(a.estimates or b.estimates),
        on_stand_in=a.on_stand_in or b.on_stand_in,
        hedge=hedge_of((a, b)),
        stopped_by=rule.by if rule else None,
        held_out=across,
        other_names=other_names,
        leader_names_subjects=bool(is_favoured),
        subjects=rows,
        parts=parts,
        pairs=pairs,
        caveats=[*caveats, str(other_names)] if other_names else caveats,
        problems=store.problems,
    )


# A report compares every two runs, so their summaries and moves stay in memory.
def _whole(store: Store, run: str) -> RunSummary | None:
    return store.summary(run)


def _moves(store: Store, run: str) -> dict[str, Moves]:
    return store.derived(moves_in, run)


def whole_run(store: Store, run: str) -> RunSummary:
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


def _part_gap(part: Part, a: Scores, b: Scores, worst: float, shared: bool, tail: float) -> PartGap:
    """A rare round may be a lost one, or spend as many turns on a part as any round here did."""
    most = worst if part == "penalty" else max(1, *a.values(), *b.values())
    gaps = Sample.of_gaps(a, b, most, shared)
    means = Sample.of_scores(a, most).mean, Sample.of_scores(b, most).mean
    ci = gaps.interval(tail / len(PARTS))
    return PartGap(part, *means, gaps.mean, ci and (max(ci[0], -worst), min(ci[1], worst)))


def _mean(run: RunSummary, keys: list[RoundKey]) -> float | None:
    scores = [points for key in keys if (points := run.points(key)) is not None]
    return fmean(scores) if len(scores) == len(keys) else None
