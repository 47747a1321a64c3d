"""Scores a panel on each distinct question: whether it meets the goldens, and whether it wavers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from harness.answers.goldens import Golden
from harness.audit.retests.questions import Posed
from harness.game.records import Answer, Evidence
from harness.passages import MARGIN, evidence_lines
from harness.phrases import percent
from harness.results import Block, Line, Table, Verbatim
from harness.store.opinions import CandidatePanel, Opinions


@dataclass(frozen=True)
class Tested:
    """One panel's answers to one question."""

    panel: str
    edition: str
    subject: str
    question: str
    answers: tuple[Answer, ...]
    """The answer of each repeat that is saved."""
    finished: bool
    expected: str | None
    passed: bool | None
    """Whether every answer is acceptable. This is None with no golden, or while undecided."""
    recorded: bool
    """Whether a round has asked the question too."""
    goldens: tuple[str, ...]
    rationale: str | None
    evidence: tuple[Evidence, ...]
    """The evidence and rationale are those of the first unacceptable answer, or else the first."""

    @property
    def wavers(self) -> bool:
        return len(set(self.answers)) > 1

    def __str__(self) -> str:
        expected = f" (expected {self.expected})" if self.expected else ""
        return f"{self.subject}: {self.question}  {', '.join(self.answers)}{expected}"


@dataclass(frozen=True)
class Scorecard:
    """One panel's results on the distinct questions of one edition."""

    panel: str
    id: str
    edition: str
    repeat: int
    questions: int
    unasked: int
    """The questions that no round has asked."""
    finished: int
    """The questions that have all their repeats."""
    passed: int
    failed: int
    unstable: int
    unstable_rate: float | None
    """The share of the finished questions whose answers differed, or None with no repeats."""


def golden_name(golden: Golden) -> str:
    """Return a name for a golden that is unique within its subject.

    The place alone would not do, since a grid has many goldens on a line.
    """
    return (
        f"{golden.place}, case {golden.case}" if golden.case else f"{golden.place}: {golden.action}"
    )


def tested(candidate: CandidatePanel, posed: Posed, repeat: int, opinions: Opinions) -> Tested:
    """Gather the candidate's saved answers to one question, and judge them by its golden."""
    found = (opinions.find(candidate, case) for case in posed.cases(repeat))
    rulings, expected = [opinion.ruling for opinion in found if opinion], posed.expected
    faulty = [r for r in rulings if expected and expected.verdict(r.answer) != "acceptable"]
    finished, shown = len(rulings) == repeat, next(iter(faulty or rulings), None)
    return Tested(
        panel=candidate.name,
        edition=candidate.edition,
        subject=posed.subject,
        question=str(posed.case.action),
        answers=tuple(ruling.answer for ruling in rulings),
        finished=finished,
        expected="|".join(expected.answers) if expected else None,
        passed=not faulty if expected and (finished or faulty) else None,
        recorded=bool(posed.recorded),
        goldens=tuple(map(golden_name, posed.goldens)),
        rationale=shown.rationale if shown else None,
        evidence=shown.evidence if shown else (),
    )


def scorecard(candidate: CandidatePanel, questions: Sequence[Tested], repeat: int) -> Scorecard:
    finished = [question for question in questions if question.finished]
    unstable = sum(question.wavers for question in finished)
    return Scorecard(
        panel=candidate.name,
        id=candidate.id,
        edition=candidate.edition,
        repeat=repeat,
        questions=len(questions),
        unasked=sum(not question.recorded for question in questions),
        finished=len(finished),
        passed=sum(question.passed is True for question in questions),
        failed=sum(question.passed is False for question in questions),
        unstable=unstable,
        unstable_rate=unstable / len(finished) if finished and repeat > 1 else None,
    )


def question_blocks(questions: Iterable[Tested], several_panels: bool) -> Iterator[Block]:
    """List once each question that failed or wavered."""
    failed, wavering = [], []
    for question in questions:
        if question.passed is False:
            failed.append(question)
        elif question.wavers:
            wavering.append(question)
    for heading, listed in (("Failed a golden", failed), ("Wavered", wavering)):
        if listed:
            yield Line(heading, "strong")
        for question in listed:
            by = f" by {question.panel}" if several_panels else ""
            yield Verbatim(f"{question}{by}", "strong", 2)
            # The grounds of a changed ruling are shown with the change.
            if listed is failed and not question.recorded:
                for golden in question.goldens:
                    yield Verbatim(golden.removesuffix(f": {question.question}"), "quiet", 4)
                yield Verbatim(question.rationale or "(no rationale was given)", indent=MARGIN)
                yield from evidence_lines(question.evidence)
        if listed:
            yield ""


def scorecard_blocks(cards: Sequence[Scorecard]) -> Iterator[Block]:
    repeat, several_editions = cards[0].repeat, len({card.edition for card in cards}) > 1
    columns = ["Panel", ">Questions", ">In no round", ">Passed", ">Failed"]
    rows: list[list[object]] = [
        [
            f"{card.panel}, edition {card.edition}" if several_editions else card.panel,
            card.questions
            if card.finished == card.questions
            else f"{card.finished}/{card.questions}",
            card.unasked,
            card.passed,
            card.failed,
        ]
        for card in cards
    ]
    if any(card.unasked < card.questions for card in cards):
        yield ""
    if repeat == 1:
        yield Table("Each distinct question", columns, rows)
        return
    for row, card in zip(rows, cards, strict=True):
        row.append(f"{card.unstable} ({percent(card.unstable_rate)})")
    yield Table(f"Each distinct question, asked {repeat} times", [*columns, ">Wavered"], rows)
    yield "A question passes only if every answer is acceptable. More repeats find more that waver."
