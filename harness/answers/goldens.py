"""Goldens: what an answer should be, and the verdict on an answer that differs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from harness.answers.golden_files import GoldenFiles, parse_answers
from harness.errors import FileError, HarnessError
from harness.game.editions import TARGETS
from harness.game.names import fold
from harness.game.records import ANSWERS, DIRECTION, Action, Answer, Ask, Guess, action_from
from harness.game.subjects import Subject
from harness.matching import wording, years
from harness.matching.actions import exact_text, same_as
from harness.matching.timeline import Fact, Timeline
from harness.workspace.sheets import SheetRow
from harness.workspace.workspace import Workspace

if TYPE_CHECKING:
    from harness.importers.suites import SuiteCase

Verdict = Literal["acceptable", "wrong", "needless_unknown", "outside_set"]
COLUMNS = ("subject", "question", "answer", "sample", "labelled_by", "note")
DRAWN = "Random sample: "
"""A suite has no key for a case's draw, so the case's notes give it after these words."""


@dataclass(frozen=True)
class Golden:
    subject: str
    action: Action
    answers: tuple[Answer, ...]
    random: bool
    draw: str
    """`draw` is the golden's place in a sample that `label` drew."""
    labelled_by: str
    note: str
    file: str
    line: int
    case: str | None = None
    """`case` is the golden's id, if it is a case of a suite."""
    described: Subject | None = None
    """`described` is the subject, if a suite gives the whole of it."""
    labelled_at: datetime | None = None

    @property
    def accepts(self) -> set[Answer]:
        """A suite's tokens are exact. In a sheet, a RATHER answer counts by its direction."""
        if self.case:
            return set(self.answers)
        directions = {DIRECTION[answer] for answer in self.answers}
        return {answer for answer in ANSWERS if DIRECTION[answer] in directions}

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"


@dataclass(frozen=True)
class Expected:
    """What the goldens say about one question or guess."""

    answers: tuple[Answer, ...]
    match: Literal["exact", "reworded", "implied"]
    goldens: tuple[Golden, ...]

    def verdict(self, answer: Answer) -> Verdict:
        verdict = verdict_on(answer, self.answers)
        is_exact = self.match != "implied" and any(golden.case for golden in self.goldens)
        if is_exact and verdict == "acceptable" and answer not in self.answers:
            return "outside_set"
        return verdict


def verdict_on(answer: Answer, acceptable: Iterable[Answer]) -> Verdict:
    """RATHER answers are judged by their direction."""
    directions = {DIRECTION[right] for right in acceptable}
    if DIRECTION[answer] in directions:
        return "acceptable"
    if directions not in ({1}, {-1}):
        return "outside_set"
    return "needless_unknown" if answer == "UNKNOWN" else "wrong"


@dataclass(frozen=True)
class Dispute:
    """Goldens that cannot all be right."""

    goldens: tuple[Golden, ...]

    def __str__(self) -> str:
        sides = (
            f'"{golden.action}" is {"|".join(golden.answers)} ({golden.place})'
            for golden in self.goldens
        )
        return f"{self.goldens[0].subject}: {', but '.join(sides)}"


class Goldens:
    """The sheets and suites in and below `goldens/`. A disputed golden counts for neither side."""

    def __init__(self, workspace: Workspace) -> None:
        sheets = GoldenFiles(workspace.root)
        self.unread = sheets.unread
        self.all = _standing([_golden(row, workspace) for row in sheets.rows if row["answer"]])
        self.unlabelled = [row for row in sheets.rows if not row["answer"] and row["question"]]
        cases = [_case(*found, workspace) for found in sheets.cases]
        self.all += (case for case in cases if case.answers)
        self.unscored = [case for case in cases if not case.answers]
        """`unscored` holds the cases of suites that are to be asked, but expect no answer."""
        self.unlabelled += (_as_row(case) for case in self.unscored if case.random)
        self._same: dict[tuple[str, str], list[Golden]] = defaultdict(list)
        by_subject: dict[str, list[Golden]] = defaultdict(list)
        for golden in self.all:
            self._same[golden.subject, _key(golden.action)].append(golden)
            by_subject[golden.subject].append(golden)
        self.disputes = list(self._disagreements())
        self.disputed = {golden for dispute in self.disputes for golden in dispute.goldens}
        self._timelines = {
            subject: self._build_timeline(
                goldens, (goldens[0].described or workspace.subjects[subject]).is_person
            )
            for subject, goldens in by_subject.items()
        }

    def _disagreements(self) -> Iterator[Dispute]:
        for same in self._same.values():
            if len(same) > 1 and not _common(same):
                yield Dispute(tuple(same))

    def _build_timeline(self, goldens: list[Golden], person: bool) -> Timeline[Golden]:
        """Build the goldens' timeline, and mark those that contradict each other as disputed."""
        dated = {golden: when for golden in goldens if (when := years.when(same_as(golden.action)))}
        while True:
            dated = {golden: when for golden, when in dated.items() if golden not in self.disputed}
            firm = [golden for golden in dated if golden.answers in (("YES",), ("NO",))]
            facts = (Fact(dated[golden], golden.answers == ("YES",), golden) for golden in firm)
            timeline = Timeline(facts, person=person)
            clashes: list[tuple[Golden, ...]] = [(a.source, b.source) for a, b in timeline.clashes]
            if not timeline.is_consistent:
                clashes = clashes or [tuple(firm)]
            else:
                leanings = (_leaning_against(*entry, timeline) for entry in dated.items())
                clashes = list(filter(None, leanings))
            if not clashes:
                return timeline
            for clash in dict.fromkeys(map(frozenset, clashes)):
                # A timeline names one golden for each fact, and others may state the same.
                facts_in = {(dated[golden], golden.answers) for golden in clash}
                sides = tuple(
                    golden for golden in dated if (dated[golden], golden.answers) in facts_in
                )
                self.disputes.append(Dispute(sides))
                self.disputed.update(sides)

    def disputes_about(self, subject: str, action: Action) -> list[Dispute]:
        same = set(self._alike(subject, action))
        return [dispute for dispute in self.disputes if not same.isdisjoint(dispute.goldens)]

    def _alike(self, subject: str, action: Action) -> list[Golden]:
        same = self._same.get((subject, _key(action)), [])
        if same or not isinstance(action, Guess):
            return same
        return self._same.get((subject, _key(Guess(action.name, ""))), [])

    def may_cover(self, subject: str, key: str) -> bool:
        """Test an action's `same_as` key quickly. Every action that `expect` covers passes."""
        is_guess = key.startswith("\n")
        found = (subject, key) in self._same or is_guess or years.may_be_dated(key)
        return found and subject in self._timelines

    def expect(self, subject: str, action: Action) -> Expected | None:
        """Return what the goldens expect: by exact wording, else by rewording, else by year."""
        if subject not in self._timelines:
            return None
        same, text = self._alike(subject, action), exact_text(action)
        if not self.disputed.isdisjoint(same):
            return None
        exact = [golden for golden in same if exact_text(golden.action) == text]
        if found := exact or same:
            return Expected(_common(found), "exact" if exact else "reworded", tuple(found))
        if when := years.when(_key(action)):
            support = self._timelines[subject].support(when)
            if len(support) == 1:
                ((holds, sources),) = support.items()
                return Expected(("YES",) if holds else ("NO",), "implied", tuple(sources))
        return None


def _leaning_against(
    golden: Golden, when: years.When, timeline: Timeline[Golden]
) -> tuple[Golden, ...]:
    """A RATHER answer or a set dates nothing, but can still lean against a known year."""
    leans = {DIRECTION[answer] for answer in golden.answers} - {0}
    others = timeline.support(when).get(leans == {-1}, ()) if len(leans) == 1 else ()
    return (golden, *others) if others else ()


def _key(action: Action) -> str:
    """A golden for a bare name covers every guess of that name."""
    if isinstance(action, Guess) and not action.description:
        return f"\n{fold(action.name)}"
    return same_as(action)


def _common(goldens: list[Golden]) -> tuple[Answer, ...]:
    """Return the answers that all of these goldens accept."""
    accepted = set.intersection(*(golden.accepts for golden in goldens))
    named = {answer for golden in goldens for answer in golden.answers}
    return tuple(answer for answer in ANSWERS if answer in named and answer in accepted)


def _golden(row: SheetRow, workspace: Workspace) -> Golden:
    subject, action = question_of(row, workspace)
    answers = parse_answers(row["answer"])
    if not answers:
        allowed = f"{', '.join(ANSWERS)}, or several joined by |"
        raise row.error(f'"{row["answer"]}" is not an answer to "{action}". Use {allowed}.')
    sample = sample_of(row)
    if sample not in ("", "random") and get_close_matches(sample, ["random"]):
        raise row.error(f'the sample is "{sample}". Write random, or leave it empty.')
    return Golden(
        subject=subject,
        action=action,
        answers=answers,
        random=sample == "random",
        draw=row["draw"],
        labelled_by=row.cells.get("labelled_by") or row.cells.get("labeled_by", ""),
        note=row.cells.get("note") or row.cells.get("notes", ""),
        file=_relative(row.file, workspace.root),
        line=row.line,
        labelled_at=_time(row["labelled_at"]),
    )


def _time(text: str) -> datetime | None:
    """Read a time, or return None if it has no zone, as after a spreadsheet rewrote it."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return time if time.tzinfo else None


def _standing(goldens: list[Golden]) -> list[Golden]:
    """Return the labels that count. A person's later label of a question replaces their earlier.

    A label without an author or a time is in no order, so a contradiction with it is a dispute.
    """
    histories: dict[tuple[str, str, str], list[tuple[datetime, Golden]]] = defaultdict(list)
    for golden in goldens:
        if golden.labelled_at and (author := fold(golden.labelled_by)):
            key = author, golden.subject, _key(golden.action)
            histories[key].append((golden.labelled_at, golden))
    successors: dict[Golden, Golden] = {}
    for history in histories.values():
        latest_time, latest = max(history, key=lambda entry: entry[0])
        successors |= {golden: latest for time, golden in history if time < latest_time}
    if not successors:
        return goldens
    standing = []
    for golden in goldens:
        if golden not in successors:
            standing.append(golden)
        elif golden.random:
            # The question keeps its place in its sample, with the later answer.
            later = successors[golden]
            standing.append(replace(later, action=golden.action, random=True, draw=golden.draw))
    return list(dict.fromkeys(standing))


def _case(file: Path, line: int, case: "SuiteCase", workspace: Workspace) -> Golden:
    described = case.subject.subject() if case.subject else None
    try:
        subject = (
            _known_as(described, workspace)
            if described
            else workspace.subjects[case.target_id or ""].id
        )
    except HarnessError as error:
        raise FileError(file, str(error), line) from None
    drawn = re.match(f"{DRAWN}(.+)", case.notes)
    return Golden(
        subject=subject,
        action=Ask(case.question),
        answers=case.expected_answers,
        random=bool(drawn),
        draw=drawn[1].strip() if drawn else "",
        labelled_by="",
        note=case.notes,
        file=_relative(file, workspace.root),
        line=line,
        case=case.id,
        described=described,
    )


def _known_as(described: Subject, workspace: Workspace) -> str:
    """Return the workspace's id for a suite's subject, if more than their names agree.

    Any other gets an id that no round has, so that its cases judge no ruling about a namesake.
    """
    if described.id in workspace.subjects:
        ours = workspace.subjects[described.id]
        is_same_target = described.target_id and described.target_id == target_of(ours)
        if is_same_target or described.version in workspace.subjects.versions(ours.id):
            return ours.id
    return described_id(described)


def described_id(subject: Subject) -> str:
    """Return an id that tells a subject from a namesake with another description."""
    return f"{subject.id}@{subject.version}"


def target_of(subject: Subject) -> str | None:
    """Return Deep20Bench's id for a subject of the workspace."""
    known = (target for target, name in TARGETS.items() if name == subject.name)
    return subject.target_id or next(known, None)


def _as_row(case: Golden) -> SheetRow:
    cells = {"subject": case.subject, "question": str(case.action), "draw": case.draw}
    return SheetRow(Path(case.file), case.line, cells | {"sample": "random"})


@lru_cache(maxsize=1)
def _relative(file: Path, root: Path) -> str:
    """Return a file's path from `root`. Uncached, this would be a third of the cost of a row."""
    return file.relative_to(root).as_posix()


def sample_of(row: SheetRow) -> str:
    return fold(row["sample"] or row["sampled"])


def question_of(row: SheetRow, workspace: Workspace) -> tuple[str, Action]:
    """Return a row's subject id, and its question or guess."""
    subjects = workspace.subjects
    for column in ("subject", "question"):
        if not row[column]:
            raise row.error(f"has no {column}. Fill it in, or remove the row.")
    if len(row["question"]) > wording.LONGEST_QUESTION:
        raise row.error(
            f"is over the limit of {wording.LONGEST_QUESTION:,} characters. Shorten it."
        )
    try:
        return subjects[row["subject"]].id, action_from(row["question"])
    except HarnessError as error:
        raise row.error(str(error)) from None
