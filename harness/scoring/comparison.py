"""Two runs, paired by subject and round number."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, zip_longest
from operator import attrgetter
from statistics import fmean

from harness.errors import HarnessError, Problem
from harness.game.records import total
from harness.matching.actions import exact_text
from harness.phrases import dollars, plural, span
from harness.results import Block, Line, Result, SubjectId, Table
from harness.scoring.scores import by_subject, cut_at, mean_bounds, rests_on
from harness.scoring.statistics import Estimate, Interval, mean_difference, resolution
from harness.store.lines import AnswerSettings
from harness.store.plans import RoundKey
from harness.store.recording import Round
from harness.store.summaries import RunSummary

Moves = list[tuple[str, str]]
"""For each reply, what was said and how it was answered."""


@dataclass(frozen=True)
class Pair:
    subject: str
    number: int
    a: int | None
    b: int | None
    parts_at: int | None
    """The first turn that differs, among those that both rounds have played."""
    parts_on: str | None
    """`move` or `answer`."""

    @property
    def parting(self) -> str:
        if not self.parts_at:
            return "?" if None in (self.a, self.b) else "="
        return f"{self.parts_at}{'*' if self.parts_on == 'answer' else ''}"


@dataclass(frozen=True)
class SubjectRow:
    subject: str
    a: float | None
    b: float | None
    difference: float | None
    bounds: Interval


@dataclass(frozen=True)
class Undecided:
    """What rounds that showed no difference can still say."""

    detectable: float
    """The gap that they would have found four times in five."""
    more_rounds: int | None
    """Of each subject, for each of two runs, to settle the gap that they show. None if it is zero,
    or if the Guessers repeat themselves, so that more rounds would say nothing new."""
    more_cost: float | None
    """Of those rounds, in the calls that the harness makes, at the rate so far."""

    @classmethod
    def of(
        cls, detectable: float, more_rounds: int | None, runs: Iterable[RunSummary], subjects: int
    ) -> "Undecided":
        each = total(map(_cost_of_a_round, runs))
        cost = each * more_rounds * subjects if more_rounds and each is not None else None
        return cls(detectable, more_rounds, cost)

    def __str__(self) -> str:
        found = f"These rounds could have shown a gap of about {self.detectable:.1f} questions."
        if not self.more_rounds:
            return f"{found} A smaller one needs more rounds or subjects."
        cost = "an unknown cost" if self.more_cost is None else f"about {dollars(self.more_cost)}"
        more = plural(self.more_rounds, "more round")
        return f"{found} To settle the one seen would take about {more} of each subject, at {cost}."


def _cost_of_a_round(run: RunSummary) -> float | None:
    """What a Python Guesser spends by itself is never known, and is left out."""
    costs = [one.costs for one in run.rounds.values()]
    paid = run.header.guesser.model or run.header.origin
    parts = ([one.total] if paid else [one.questions, one.validator, one.stand_in] for one in costs)
    whole = total(cost for part in parts for cost in part)
    return None if whole is None else whole / len(costs)


@dataclass(frozen=True)
class Comparison(Result):
    TABLE = "subjects"

    a: str
    b: str
    edition: str
    difference: float | None
    """B minus A, so below zero means that B is better."""
    ci: Interval | None
    bounds: Interval
    within_noise: bool | None
    undecided: Undecided | None
    estimate: bool
    subjects: list[SubjectRow]
    pairs: list[Pair]
    caveats: list[str]
    problems: list[Problem]

    @property
    def headline(self) -> str:
        about = "≈" if self.estimate else ""
        if self.difference is None:
            return f"lies within {about}[{span(self.bounds, '+.2f')}]"
        return f"is {about}{self.difference:+.2f} (95% interval {span(self.ci, '+.2f')})"

    def summary(self, what: str) -> Iterator[Block]:
        yield Line(f"{what} {self.headline}.", "strong")
        yield self.verdict

    def blocks(self) -> Iterator[Block]:
        yield from (f"A: {self.a}", f"B: {self.b}", f"Edition {self.edition}; lower is better.", "")
        pairs = {subject: list(own) for subject, own in groupby(self.pairs, attrgetter("subject"))}
        rows = [
            (
                SubjectId(row.subject),
                *("unfinished" if mean is None else f"{mean:.2f}" for mean in (row.a, row.b)),
                f"[{span(row.bounds, '+.2f')}]"
                if row.difference is None
                else f"{row.difference:+.2f}",
                " ".join(pair.parting for pair in pairs[row.subject]),
            )
            for row in self.subjects
        ]
        yield Table("", ["Subject", ">A", ">B", ">B - A", "Each pair parts at turn"], rows)
        yield from (
            "= never parts; * parts on an answer, not on a move; ? has not parted so far.",
            "",
        )
        yield from self.summary("B - A")
        yield from (Line(caveat, "caution") for caveat in self.caveats)

    @property
    def verdict(self) -> str:
        if self.difference is None:
            low, high = self.bounds
            lead = self.b if high < 0 else self.a if low > 0 else None
            ahead = f" However they end, {lead} scores better on these rounds." if lead else ""
            return f"Some rounds are unfinished, so there are only bounds.{ahead}"
        if self.within_noise is None:
            return "An interval needs two rounds of each subject, so this may be noise."
        if self.within_noise:
            return f"The difference is within noise. {self.undecided or ''}".strip()
        better = self.b if self.difference < 0 else self.a
        return f"{better} is better on these subjects, by more than noise."


def moves_of(played: Round) -> Moves:
    said = [
        (exact_text(turn.action) if turn.action else str(turn.violation), str(turn.answer))
        for turn in played.turns
    ]
    waiting = played.unanswered
    return [*said, (exact_text(waiting), "")] if waiting and not played.end else said


def paired(
    a: RunSummary, b: RunSummary, moves: dict[str, Moves], problems: list[Problem]
) -> Comparison:
    first, second = a.header, b.header
    if first.edition.key != second.edition.key:
        raise HarnessError(
            f"{first.run} was played under edition {first.edition.name} (limit "
            f"{first.edition.limit}) and {second.run} under {second.edition.name} (limit "
            f"{second.edition.limit}). Compare runs of one edition."
        )
    if not (keys := sorted(set(a.planned) & set(b.planned))):
        raise HarnessError(f"{first.run} and {second.run} share no subject and round number.")
    caveats = list(_caveats(a, b, len(keys)))
    if first.cap != second.cap:
        # Or the lower cap would win, whatever the Guessers do.
        cap = min(filter(None, (first.cap, second.cap)))
        a, b = cut_at(a, cap), cut_at(b, cap)
        moves = {name: said[:cap] for name, said in moves.items()}
        caveats.append(f"One run was played with --cap {cap}, so both are cut at that turn.")

    def gap(key: RoundKey) -> Interval:
        if first.run == second.run:
            return 0, 0
        return b.bounds(key)[0] - a.bounds(key)[1], b.bounds(key)[1] - a.bounds(key)[0]

    complete = all(run.points(key) is not None for run in (a, b) for key in keys)
    gaps = by_subject(keys, lambda key: gap(key)[0])
    strata, failure = list(gaps.values()), first.edition.failure_score
    estimate = mean_difference(strata, failure) if complete else None
    if first.run == second.run and complete:
        estimate = Estimate(0, (0, 0))
    ci = estimate.ci if estimate else None
    within_noise, undecided = ci[0] <= 0 <= ci[1] if ci else None, None
    if within_noise and first.run != second.run and (could := resolution(strata, failure)):
        more = could.rounds and max(could.rounds - min(map(len, strata)), 1)
        undecided = Undecided.of(could.detectable, more, (a, b), len(strata))
    rows = []
    for subject in gaps:
        own = [key for key in keys if key[0] == subject]
        means = _mean(a, own), _mean(b, own)
        difference = None if None in means else fmean(gaps[subject])
        rows.append(SubjectRow(subject, *means, difference, mean_bounds(own, gap)))
    return Comparison(
        a=first.run,
        b=second.run,
        edition=first.edition.name,
        difference=estimate.value if estimate else None,
        ci=ci,
        bounds=mean_bounds(keys, gap),
        within_noise=within_noise,
        undecided=undecided,
        estimate=bool(a.estimates or b.estimates),
        subjects=rows,
        pairs=[_pair(key, a, b, moves) for key in keys],
        caveats=caveats,
        problems=problems,
    )


def _mean(run: RunSummary, keys: list[RoundKey]) -> float | None:
    scores = [points for key in keys if (points := run.points(key)) is not None]
    return fmean(scores) if len(scores) == len(keys) else None


def _pair(key: RoundKey, a: RunSummary, b: RunSummary, moves: dict[str, Moves]) -> Pair:
    results = [run.rounds.get(key) for run in (a, b)]
    left, right = (moves.get(result.header.name, []) if result else [] for result in results)
    ended = all(result and result.outcome for result in results)
    for turn, (one, other) in enumerate(zip_longest(left, right), 1):
        if not (one and other) and not ended:
            break
        if not (one and other) or one[0] != other[0]:
            return Pair(*key, a.points(key), b.points(key), turn, "move")
        if one[1] and other[1] and one[1] != other[1]:
            return Pair(*key, a.points(key), b.points(key), turn, "answer")
    return Pair(*key, a.points(key), b.points(key), None, None)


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
    for subject in sorted({subject for subject, _ in a.rounds.keys() & b.rounds.keys()}):
        was, now = (
            {v for key, one in run.rounds.items() if key[0] == subject for v in one.versions}
            for run in (a, b)
        )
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
    for run in (a, b):
        if run.mixture:
            yield f"{run.header.run} may mix Guessers: {run.mixture}."
        if run.estimates:
            yield f"{run.header.run} is an estimate: it rests on {rests_on(run.estimates)}."


def _sources(run: RunSummary, other: RunSummary) -> str:
    """Playing against a run takes that run's own answers, which is no difference between them."""
    settings = run.settings or AnswerSettings()
    own = not run.settings or (settings.against == other.header.run and not other.settings)
    used = settings.model_dump(exclude={"against", "cites_notes"}, exclude_defaults=True)
    others = (name if value is True else f"{name} {value}" for name, value in used.items())
    return " and ".join(["new rulings" if own else "recordings", *others]).replace("_", "-")
