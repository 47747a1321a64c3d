"""What a comparison of two runs found, and how it reads."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from harness.analysis.parts import PARTS, Part
from harness.errors import Problem
from harness.game.records import total
from harness.phrases import dollars, plural, span
from harness.results import Block, Line, Result, SubjectId, Table
from harness.scoring.pairs import Pair
from harness.scoring.sample import Resolution
from harness.scoring.scores import ON_STAND_IN
from harness.scoring.statistics import Interval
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
