"""Goldens: what an answer should be, and the verdict on an answer that differs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from harness.errors import FileError, HarnessError
from harness.game.names import fold
from harness.game.records import ANSWERS, DIRECTION, Action, Answer, Guess, action_from
from harness.matching import wording, years
from harness.matching.actions import exact_text, same_as
from harness.matching.timeline import Fact, Timeline
from harness.workspace.config import answer_token
from harness.workspace.sheets import NoHeader, SheetRow, read_sheet
from harness.workspace.subjects import visible_files
from harness.workspace.workspace import Workspace

Verdict = Literal["acceptable", "wrong", "needless_unknown", "outside_set"]
COLUMNS = ("subject", "question", "answer", "sample", "labelled_by", "note")


@dataclass(frozen=True)
class Golden:
    subject: str
    action: Action
    answers: tuple[Answer, ...]
    random: bool
    draw: str
    """Its place in a sample that `label` drew."""
    labelled_by: str
    note: str
    file: str
    line: int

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
        return verdict_on(answer, self.answers)


def verdict_on(answer: Answer, acceptable: Iterable[Answer]) -> Verdict:
    """RATHER answers are judged by their direction."""
    directions = {DIRECTION[right] for right in acceptable}
    if DIRECTION[answer] in directions:
        return "acceptable"
    if directions not in ({1}, {-1}):
        return "outside_set"
    return "needless_unknown" if answer == "UNKNOWN" else "wrong"


class Goldens:
    """The files in `goldens/`, and any rows about to join them. Conflicts are errors."""

    def __init__(self, workspace: Workspace, unsaved: Iterable[SheetRow] = ()) -> None:
        self.all: list[Golden] = []
        self.unlabelled = 0
        self._same: dict[tuple[str, str], list[Golden]] = defaultdict(list)
        folder = workspace.root / "goldens"
        self.unread = [
            path.relative_to(workspace.root).as_posix()
            for path in sorted(folder.glob("*/**/*.csv"))
        ]
        """Sheets in subfolders, which may have been put aside on purpose."""
        for row in (*_rows(folder), *unsaved):
            if row["answer"]:
                self._add(_golden(row, workspace))
            else:
                self.unlabelled += 1
        self._timelines = self._date(workspace)

    def _add(self, golden: Golden) -> None:
        same = self._same[golden.subject, _key(golden.action)]
        if not _common([*same, golden]):
            other = next((other for other in same if not _common([other, golden])), same[-1])
            raise _conflict(golden, other)
        same.append(golden)
        self.all.append(golden)

    def _date(self, workspace: Workspace) -> dict[str, Timeline[Golden]]:
        facts = defaultdict(list)
        for golden in self.all:
            when = years.when(same_as(golden.action))
            if when and golden.answers in (("YES",), ("NO",)):
                facts[golden.subject].append(Fact(when, golden.answers == ("YES",), golden))
        timelines = {
            subject: Timeline(dated, person=workspace.subjects[subject].is_person)
            for subject, dated in facts.items()
        }
        for subject, timeline in timelines.items():
            for one, other in timeline.clashes[-1:]:
                raise _conflict(one.source, other.source)
            if not timeline.is_consistent:
                last = facts[subject][-1].source
                message = f"the goldens about {subject}'s dates leave no possible year. Check them."
                raise FileError(last.file, message, last.line)
        for golden in self.all:
            if golden.subject in timelines:
                _refuse_against(golden, timelines[golden.subject])
        return timelines

    def expect(self, subject: str, action: Action) -> Expected | None:
        """Its own wording comes first, then a rewording, then what a known year settles."""
        if not self.all:
            return None
        key, text = _key(action), exact_text(action)
        same = self._same.get((subject, key), [])
        if exact := [golden for golden in same if exact_text(golden.action) == text]:
            return Expected(_common(exact), "exact", tuple(exact))
        if isinstance(action, Guess):
            same = self._same.get((subject, _key(Guess(action.name, ""))), [])
        if same:
            return Expected(_common(same), "reworded", tuple(same))
        if subject in self._timelines and (when := years.when(key)):
            support = self._timelines[subject].support(when)
            if len(support) == 1:
                ((holds, sources),) = support.items()
                return Expected(("YES",) if holds else ("NO",), "implied", tuple(sources))
        return None


def _refuse_against(golden: Golden, timeline: Timeline[Golden]) -> None:
    """A RATHER answer or a set dates nothing, but can still lean against a known year."""
    leans = {DIRECTION[answer] for answer in golden.answers} - {0}
    if len(leans) == 1 and (when := years.when(same_as(golden.action))):
        for other in timeline.support(when).get(leans == {-1}, ()):
            raise _conflict(golden, other)


def _rows(folder: Path) -> Iterator[SheetRow]:
    for path in visible_files(folder, ".xlsx", ".xls", ".ods"):
        if not path.with_suffix(".csv").exists():
            raise FileError(path, 'is a workbook. Save it beside itself as "CSV UTF-8".')
    for path in visible_files(folder, ".csv", ".tsv"):
        yield from read_sheet(path, COLUMNS[:3])
    # Excel saves "Unicode Text" under this suffix, but so may anyone's notes be.
    for path in visible_files(folder, ".txt"):
        with suppress(NoHeader):
            yield from read_sheet(path, COLUMNS[:3])


def _key(action: Action) -> str:
    """A golden for a bare name covers every guess of that name."""
    if isinstance(action, Guess) and not action.description:
        return f"\n{fold(action.name)}"
    return same_as(action)


def _common(goldens: list[Golden]) -> tuple[Answer, ...]:
    """The answers that all of these accept."""
    directions = set.intersection(*({DIRECTION[a] for a in golden.answers} for golden in goldens))
    named = {answer for golden in goldens for answer in golden.answers}
    return tuple(
        answer for answer in ANSWERS if answer in named and DIRECTION[answer] in directions
    )


def _conflict(one: Golden, other: Golden) -> FileError:
    def says(golden: Golden) -> str:
        return f'"{golden.action}" is {"|".join(golden.answers)}'

    message = (
        f"{says(one)}, which conflicts with {other.place}: {says(other)}. Correct or remove one."
    )
    return FileError(one.file, message, one.line)


def _golden(row: SheetRow, workspace: Workspace) -> Golden:
    subject, action = question_of(row, workspace)
    answers = parse_answers(row["answer"])
    if not answers:
        allowed = f"{', '.join(ANSWERS)}, or several joined by |"
        raise row.error(f'"{row["answer"]}" is not an answer. Use {allowed}.')
    sample = (row["sample"] or row["sampled"]).casefold()
    if sample != "random" and get_close_matches(sample, ["random"]):
        raise row.error(f'the sample is "{sample}". Write random, or leave it empty.')
    return Golden(
        subject=subject,
        action=action,
        answers=answers,
        random=sample == "random",
        draw=row["draw"],
        labelled_by=row["labelled_by"] or row["labeled_by"],
        note=row["note"] or row["notes"],
        file=row.file.relative_to(workspace.root).as_posix(),
        line=row.line,
    )


def question_of(row: SheetRow, workspace: Workspace) -> tuple[str, Action]:
    """A row's subject id, and its question or guess."""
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


def parse_answers(text: str) -> tuple[Answer, ...]:
    """`yes`, `Rather yes` or `YES|UNKNOWN`; empty if any part is no answer."""
    tokens = {answer_token(part) for part in re.split(r"[|/,;]", text) if part.strip()}
    return tuple(a for a in ANSWERS if a in tokens) if tokens <= set(ANSWERS) else ()
