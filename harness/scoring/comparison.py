"""Two runs, paired by subject and round number."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter, itemgetter
from statistics import fmean

from harness.analysis.parts import PARTS, Part
from harness.analysis.runs import parts_by_round
from harness.errors import HarnessError, Problem
from harness.game.records import total
from harness.phrases import dollars, plural, some, span
from harness.results import Block, Line, Result, SubjectId, Table
from harness.scoring.leaderboard import subjects_named
from harness.scoring.pairs import Moves, Pair, moves_in, pair_of
from harness.scoring.sample import Resolution, Sample, Scores, shares_seeds
from harness.scoring.scores import ON_STAND_IN, cut_at, mean_bounds, rests_on
from harness.scoring.statistics import TAIL, Interval
from harness.store.lines import AnswerSettings
from harness.store.plans import RoundKey
from harness.store.store import Store
from harness.store.summaries import RunSummary

_SHOWN_SUBJECTS = 20


@dataclass(frozen=True)
class SubjectRow:
    subject: str
    a: float | None
    b: float | None
    difference: float | None
    bounds: Interval

    def cells(self) -> list[str]:
        means = ("unfinished" if mean is None else f"{mean:.2f}" for mean in (self.a, self.b))
        gap = self.difference
        return [*means, f"[{span(self.bounds, '+.2f')}]" if gap is None else f"{gap:+.2f}"]


@dataclass(frozen=True)
class PartGap:
    part: Part
    a: float
    b: float
    difference: float
    ci: Interval | None
    """The intervals of all parts hold together 95% of the time."""

    @property
    def differs(self) -> bool:
        return bool(self.ci and not self.ci[0] <= 0 <= self.ci[1])


@dataclass(frozen=True)
class Undecided:
    """What rounds that showed no difference can still say."""

    detectable: float
    """The gap that they would have found four times in five."""
    more_rounds: int | None
    """Of each subject, for each of two runs, to settle the gap that they show. None if it is 0."""
    more_cost: float | None
    """Of those rounds, in the calls that the harness makes, at the rate so far."""

    @classmethod
    def of(cls, could: Resolution, runs: Iterable[RunSummary], subjects: int) -> "Undecided":
        each, more = total(map(_cost_of_a_round, runs)), could.more_rounds
        cost = each * more * subjects if more and each is not None else None
        return cls(could.detectable, more, cost)

    def __str__(self) -> str:
        found = f"These rounds could have shown a gap of about {self.detectable:.1f} questions."
        if not self.more_rounds:
            return f"{found} A smaller one needs more rounds or subjects."
        cost = "an unknown cost" if self.more_cost is None else f"about {dollars(self.more_cost)}"
        more = plural(self.more_rounds, "more round")
        return f"{found} To settle the one seen would take about {more} of each subject, at {cost}."


def _cost_of_a_round(run: RunSummary) -> float | None:
    whole = total(run.paid)
    return None if whole is None else whole / len(run.rounds)


@dataclass(frozen=True)
class Comparison(Result):
    TABLE = "subjects"

    a: str
    b: str
    edition: str
    difference: float | None
    """B minus A, so below zero means that B is better."""
    ci: Interval | None
    """For more rounds of these same subjects."""
    ci_across_subjects: Interval | None
    """For other subjects like these."""
    bounds: Interval
    within_noise: bool | None
    identical: bool
    """Every pair of rounds had the same moves and answers."""
    undecided: Undecided | None
    estimate: bool
    on_stand_in: bool
    subjects: list[SubjectRow]
    parts: list[PartGap]
    """The gap by what the turns were spent on. It is empty while any round is unfinished."""
    pairs: list[Pair]
    caveats: list[str]
    problems: list[Problem]

    @property
    def headline(self) -> str:
        about = "≈" if self.estimate else ""
        if self.difference is None:
            return f"lies within {about}[{span(self.bounds, '+.2f')}]"
        if self.identical:
            return "is 0"
        interval = f"range {ON_STAND_IN}" if self.on_stand_in else "95% interval"
        return f"is {about}{self.difference:+.2f} ({interval} {span(self.ci, '+.2f')})"

    @property
    def verdict(self) -> str:
        if self.difference is None:
            low, high = self.bounds
            lead = self.b if high < 0 else self.a if low > 0 else None
            ahead = f" However they end, {lead} scores better on these rounds." if lead else ""
            return f"Some rounds are unfinished, so there are only bounds.{ahead}"
        if self.identical:
            return f"The runs played identically, in all {plural(len(self.pairs), 'round')}."
        if self.within_noise is None:
            return "These rounds are too few for an interval, so this may be noise."
        if self.within_noise:
            return f"The difference is within noise. {self.undecided or ''}".strip()
        better = self.b if self.difference < 0 else self.a
        if self.on_stand_in:
            return f"{better} leads {ON_STAND_IN}. The panel may disagree."
        return f"{better} is better on these subjects, by more than noise."

    def summary(self, what: str) -> Iterator[Block]:
        yield Line(f"{what} {self.headline}.", "strong")
        yield self.verdict
        if (across := self.ci_across_subjects) and not self.identical:
            claim = "within noise" if across[0] <= 0 <= across[1] else "beyond noise"
            where = f"For other subjects like these{f', {ON_STAND_IN}' * self.on_stand_in}"
            yield f"{where}, the gap is {span(across, '+.2f')}, which is {claim}."

    def blocks(self) -> Iterator[Block]:
        yield from (f"A: {self.a}", f"B: {self.b}", f"Edition {self.edition}; lower is better.", "")
        yield from self.subject_blocks()
        yield from self.part_blocks()
        yield from self.summary("B - A")
        yield from (Line(caveat, "caution") for caveat in self.caveats)

    def subject_blocks(self) -> Iterator[Block]:
        pairs = {subject: list(own) for subject, own in groupby(self.pairs, attrgetter("subject"))}
        # Different models begin differently, so where their rounds part says nothing.
        at_once = sum(pair.parts_at == 1 and pair.parts_on == "move" for pair in self.pairs)
        partings = 2 * at_once <= len(self.pairs) and not self.identical
        shown, title = self.subjects, ""
        if shown[_SHOWN_SUBJECTS:]:
            shown = sorted(shown, key=lambda row: -abs(row.difference or 0))[:_SHOWN_SUBJECTS]
            title = f"The {len(shown)} largest gaps, of {len(self.subjects):,} subjects"
        rows = [
            (
                SubjectId(row.subject),
                *row.cells(),
                *[" ".join(pair.parting for pair in pairs[row.subject])] * partings,
            )
            for row in shown
        ]
        columns = ["Subject", ">A", ">B", ">B - A", *["Each pair parts at turn"] * partings]
        yield Table(title, columns, rows)
        if partings:
            yield "= never parts; * parts on an answer, not on a move; ? has not parted so far."
            yield ""

    def part_blocks(self) -> Iterator[Block]:
        rows = [
            (
                PARTS[one.part],
                f"{one.a:.2f}",
                f"{one.b:.2f}",
                f"{one.difference:+.2f}",
                span(one.ci, "+.2f"),
                "differs" * one.differs,
            )
            for one in self.parts
            if (one.a or one.b) and not self.identical
        ]
        interval = f">Range {ON_STAND_IN}" if self.on_stand_in else ">95% interval"
        if rows:
            yield Table("", ["Turns of a round", ">A", ">B", ">B - A", interval, ""], rows)


def paired(store: Store, first: str, second: str, only: Collection[RoundKey] = ()) -> Comparison:
    """`only` limits the second run to some of its rounds."""
    a, b = _summary(store, first), _summary(store, second)
    b = (only and b.only(only)) or b
    keys = _shared_rounds(a, b)
    caveats = [*_caveats(a, b, len(keys)), *_own_caveats(store, a), *_own_caveats(store, b)]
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


def _caveats(a: RunSummary, b: RunSummary, shared: int) -> Iterator[str]:
    """Ways in which the runs differ other than by their Guessers."""
    if a.panels != b.panels:
        names = (", ".join(sorted(run.panels)) or "none" for run in (a, b))
        yield "The panels differ: {} against {}.".format(*names)
    if (first := _sources(a, b)) != (second := _sources(b, a)):
        yield (
            f"{a.header.run} was answered by {first}, and {b.header.run} by {second}. "
            "Some of the gap may come from that. To rule it out, play both the same way."
        )
    versions = _versions(a), _versions(b)
    for subject in sorted(versions[0].keys() & versions[1].keys()):
        was, now = (one[subject] for one in versions)
        # A version without notes, as of a run that cites none, agrees with any notes.
        plain = [{version.partition("+")[0] for version in one} for one in (was, now)]
        is_same = was & (now | plain[1]) or now & plain[0]
        if not (is_same or a.header.origin or b.header.origin):
            yield f"The file of {subject} changed between the two runs."
            break
    if a.header.base_seed != b.header.base_seed:
        yield f"The base seeds differ: {a.header.base_seed} against {b.header.base_seed}."
    if max(len(a.planned), len(b.planned)) > shared:
        yield f"Only the {shared} rounds that both runs planned are compared."


def _versions(run: RunSummary) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for (subject, _), one in run.rounds.items():
        found[subject].update(one.versions)
    return found


def _sources(run: RunSummary, other: RunSummary) -> str:
    """Playing against a run takes that run's own answers, which is no difference between them."""
    settings = run.settings or AnswerSettings()
    own = not run.settings or (settings.against == other.header.run and not other.settings)
    used = settings.model_dump(exclude={"against", "cites_notes"}, exclude_defaults=True)
    others = (name if value is True else f"{name} {value}" for name, value in used.items())
    return " and ".join(["new rulings" if own else "recordings", *others]).replace("_", "-")


def _own_caveats(store: Store, run: RunSummary) -> Iterator[str]:
    name = run.header.run
    if run.mixture:
        yield f"{name} may mix Guessers: {run.mixture}."
    if run.estimates:
        yield f"{name} is an estimate: it rests on {rests_on(run.estimates)}."
    if shares_seeds(run):
        yield f"{name}'s rounds of one number shared their seeds, so they count as one."
    if named := subjects_named(store, name):
        yield f"{name}'s Guesser names subjects that it played: {some(named)}."
