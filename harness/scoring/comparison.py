"""A comparison holds what was found about two runs, and puts it into words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Literal

from harness.analysis.parts import PARTS, Part
from harness.errors import Problem
from harness.game.records import total
from harness.phrases import dollars, plural, span
from harness.results import Block, Line, Result, RunId, SubjectId, Table
from harness.scoring.other_names import OtherNames
from harness.scoring.pairs import Pair
from harness.scoring.sample import Resolution
from harness.scoring.scores import MAY_DISAGREE
from harness.scoring.statistics import Interval
from harness.store.summaries import RunSummary

_SHOWN_SUBJECTS = 20
_MARKS = {
    "=": "means that no turn differs",
    "*": "means that the same move got different answers",
    "?": "means that no turn differs so far",
}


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
        return [*means, span(self.bounds, "+.2f") if gap is None else f"{gap:+.2f}"]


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
    """Rounds that showed no difference can still say how much more it would take."""

    detectable: float
    """The rounds would have found a gap of this size four times in five."""
    more_rounds: int | None
    """Each run needs this many more rounds of each subject to settle the gap, unless that is 0."""
    more_cost: float | None
    """Those rounds would cost this much in the harness's calls, at the rate so far."""
    more_subjects: int | None
    """Subjects take the place of rounds where the interval is for other subjects."""
    usually_ahead: str | None
    """This side would have the verdict, but for the room that is left for an unseen lost round."""

    @classmethod
    def of(
        cls, could: Resolution, runs: Iterable[RunSummary], subjects: int, leader: str
    ) -> "Undecided":
        each, more = total(map(cost_of_a_round, runs)), could.more_rounds
        cost = each * more * subjects if more and each is not None else None
        usually_ahead = leader if could.in_the_usual_round else None
        return cls(could.detectable, more, cost, could.more_subjects, usually_ahead)

    def __str__(self) -> str:
        if self.usually_ahead:
            rare = "losing a rare kind of subject" if self.more_subjects else "a rare lost round"
            found = f"{self.usually_ahead} is ahead in the usual round, but {rare} could undo that."
            settle = "To settle it"
        else:
            least = f"{self.detectable:.1f} questions"
            found = f"These rounds are too few to show a gap of less than about {least}."
            settle = "To settle the gap seen"
        if self.more_subjects:
            more = plural(self.more_subjects, "more subject")
            return f"{found} {settle} would take about {more}."
        if not self.more_rounds:
            return f"{found} A smaller one needs more rounds or subjects."
        more, cost = plural(self.more_rounds, "more round"), rough(self.more_cost)
        return f"{found} {settle} would take about {more} of each subject, at {cost}."


def rough(cost: float | None) -> str:
    return "an unknown cost" if cost is None else f"about {dollars(cost)}"


def cost_of_a_round(run: RunSummary) -> float | None:
    whole = total(run.paid)
    return None if whole is None else whole / len(run.rounds)


@dataclass(frozen=True)
class Comparison(Result):
    TABLE = "subjects"

    a: str
    b: str
    edition: str
    difference: float | None
    """The difference is B minus A, so below zero means that B is better."""
    ci: Interval | None
    """The interval is for more rounds of these subjects, unless `stopped_by` names a rule."""
    ci_official: Interval | None
    """The plain Welch interval allows for no rare round, shared token or repeated look."""
    ci_across_subjects: Interval | None
    """This interval is for other subjects like these."""
    bounds: Interval
    within_noise: bool | None
    identical: bool
    """Every pair of rounds had the same moves and answers."""
    undecided: Undecided | None
    estimate: bool
    on_stand_in: bool
    hedge: str | None
    """A hedge, such as "across panels", is set where a lead is not one panel's verdict."""
    stopped_by: Literal["sweep", "confirmation"] | None
    """The rule of this kind of experiment chose when the rounds ended."""
    held_out: bool
    """A confirmation played held-out subjects, so `ci` is for other subjects like them."""
    other_names: OtherNames | None
    leader_names_subjects: bool
    """The Guesser that is ahead names subjects that it played, and the other does not."""
    subjects: list[SubjectRow]
    parts: list[PartGap]
    """The parts split the gap by what turns were spent on. An unfinished round leaves none."""
    pairs: list[Pair]
    caveats: list[str]
    problems: list[Problem]

    @property
    def headline(self) -> str:
        about = "≈" if self.estimate else ""
        if self.difference is None:
            return f"will be {about}{span(self.bounds, '+.2f')} questions a round"
        if self.identical:
            return "is 0"
        interval = f"range {self.hedge}" if self.hedge else "95% interval"
        gap = f"{about}{self.difference:+.2f} questions a round"
        return f"is {gap} ({interval} {span(self.ci, '+.2f')})"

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
        if self.undecided and self.undecided.usually_ahead:
            return f"There is no verdict yet. {self.undecided}"
        if self.within_noise:
            return "The difference is within noise: chance could explain it."
        better = self.b if self.difference < 0 else self.a
        flag = (
            ", but its code or prompt holds subjects' names" if self.leader_names_subjects else ""
        )
        if self.hedge:
            return f"{better} leads {self.hedge}{flag}. {MAY_DISAGREE[self.hedge]}"
        if flag:
            return f"{better} leads{flag}."
        where = "subjects like these" if self.held_out else "these subjects"
        return f"{better} is better on {where}, by more than noise."

    def summary(self) -> Iterator[Block]:
        yield Line(self.verdict, "strong")
        yield f"{self.b} minus {self.a} {self.headline}."
        if self.stopped_by and not self.identical:
            claim = ", and is for other subjects like these" if self.held_out else ""
            yield (
                f"A {self.stopped_by} chose when these rounds ended, so this is its interval: "
                f"it allows for every look at the scores{claim}."
            )
        if (across := self.ci_across_subjects) and not (self.identical or self.held_out):
            claim = "within noise" if across[0] <= 0 <= across[1] else "beyond noise"
            hedge = f", {self.hedge}" if self.hedge else ""
            yield (
                f"For new subjects like these{hedge}, the gap is {span(across, '+.2f')}, "
                f"which is {claim}."
            )
        if self.undecided and self.within_noise and not self.undecided.usually_ahead:
            yield str(self.undecided)

    def blocks(self) -> Iterator[Block]:
        headings = RunId(self.a), RunId(self.b), "Difference"
        yield from self.summary()
        yield from (Line(caveat, "caution") for caveat in self.caveats)
        yield from ("", f"Questions a round, in edition {self.edition} (lower is better):")
        yield from self.subject_blocks(headings)
        yield from self.part_blocks(headings)

    def subject_blocks(self, headings: Sequence[str]) -> Iterator[Block]:
        """Yield the table by subject, with the turn at which each pair of rounds first differs."""
        table = self.subject_table(headings)
        pairs = {subject: list(own) for subject, own in groupby(self.pairs, attrgetter("subject"))}
        # Different models begin differently, so where their rounds first differ says nothing.
        at_once = sum(pair.parts_at == 1 and pair.parts_on == "move" for pair in self.pairs)
        if self.identical or 2 * at_once > len(self.pairs):
            yield table
            return
        rows = [(*row, ", ".join(p.parting for p in pairs[str(row[0])])) for row in table.rows]
        yield Table(table.title, [*table.columns, "First turn that differs, by round"], rows)
        partings = "".join(pair.parting for pair in self.pairs)
        if marks := [f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in partings]:
            yield from (f"{'; '.join(marks)}.", "")

    def subject_table(self, headings: Sequence[str]) -> Table:
        """`headings` name the two runs and their difference."""
        shown, title = self.subjects, ""
        if shown[_SHOWN_SUBJECTS:]:
            shown = sorted(shown, key=lambda row: -abs(row.difference or 0))[:_SHOWN_SUBJECTS]
            title = f"The {len(shown)} largest gaps, of {len(self.subjects):,} subjects"
        rows = [(SubjectId(row.subject), *row.cells()) for row in shown]
        return Table(title, ["Subject", *_aligned(headings)], rows)

    def part_blocks(self, headings: Sequence[str]) -> Iterator[Block]:
        """An interval that holds zero and is wider than a whole score is left out."""
        gaps = [gap for gap in self.parts if gap.a or gap.b]
        if self.identical or not gaps:
            return
        score = max(sum(gap.a for gap in gaps), sum(gap.b for gap in gaps))
        telling = [gap for gap in gaps if gap.differs or (gap.ci and gap.ci[1] - gap.ci[0] < score)]
        columns = ["Turns spent on", *_aligned(headings)]
        if telling:
            columns += f">Range {self.hedge}" if self.hedge else ">95% interval", ""
        rows = []
        for gap in gaps:
            row = [PARTS[gap.part], f"{gap.a:.2f}", f"{gap.b:.2f}", f"{gap.difference:+.2f}"]
            if telling:
                row.append(span(gap.ci, "+.2f") if gap in telling else "")
                row.append("beyond noise" if gap.differs else "")
            rows.append(row)
        yield Table("", columns, rows)
        if telling != gaps:
            which = "the gaps that have no interval" if telling else "any of these gaps"
            yield f"These rounds are too few to say whether {which} would hold."


def _aligned(headings: Sequence[str]) -> list[str]:
    """Mark headings as those of figures. A heading that names a run stays a `RunId`."""
    return [type(heading)(f">{heading}") for heading in headings]
