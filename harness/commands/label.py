"""`label`: the queue of questions to label, and the files that labels go into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from harness.answers.golden_files import REQUIRED
from harness.answers.goldens import COLUMNS, Goldens, question_of
from harness.arguments import public
from harness.audit.facts import Facts, gather
from harness.audit.filters import Filters
from harness.audit.label_queue import (
    Item,
    question_key,
    sample_items,
    write_queue_sheet,
    write_queue_suite,
)
from harness.audit.labels import labeller, labels_file, others_label
from harness.errors import FileError, HarnessError, Problem
from harness.game.canon import digest
from harness.game.records import Answer, action_from, spelled
from harness.game.subjects import Subject
from harness.phrases import plural
from harness.report.transcript import turns_of
from harness.results import Block, Result, Verbatim
from harness.store import locks
from harness.workspace.sheets import edit_rows, names_all, read_sheet, read_tables
from harness.workspace.workspace import Workspace

FOLLOWING_TURNS = 6


@dataclass(frozen=True)
class Queue(Result):
    TABLE = "items"

    items: list[Item]
    by: str
    file: str
    """The file that this person's labels go into."""
    problems: list[Problem]
    subjects: dict[str, Subject] = field(default_factory=dict)
    """The subjects of the items, by id."""

    def blocks(self) -> Iterator[Block]:
        if self.items:
            yield Verbatim(f"{plural(len(self.items), 'question')} to label, as {self.by}.")
        else:
            yield "Nothing is left to label there. For more, try --sample N, or a larger N."

    def write_to(self, file: str | PathLike[str]) -> int:
        """Write the queue as a sheet or a suite, to fill in and drop into `goldens/`.

        Return the number of items written, since a suite holds no guesses.
        """
        if (path := Path(file)).exists():
            raise FileError(path, "exists already, and may hold labels. Name another file.")
        if path.suffix.lower() in (".yml", ".yaml"):
            return write_queue_suite(path, self.items, self.subjects)
        if path.suffix.lower() != ".csv":
            raise FileError(path, "must end in .csv for a spreadsheet, or in .yml for a suite.")
        write_queue_sheet(path, self.items, self.subjects)
        return len(self.items)


@dataclass(frozen=True)
class Saved(Result):
    file: str
    disputes: list[str]
    """The goldens that the label contradicts. Neither side counts until one is corrected."""


@public
def label_queue(
    workspace: Workspace,
    *,
    runs: Sequence[str] = (),
    subjects: Sequence[str] = (),
    split: str | None = None,
    edition: str | None = None,
    suspects: int = 50,
    sample: int | None = None,
    seed: int = 0,
    by: str = "",
    share: tuple[int, int] = (1, 1),
) -> Queue:
    """Return the unlabelled among the top suspects, or among a seeded blind `sample`.

    `share=(1, 2)` is the first of two parts that have no question in common. Once others label too,
    each person gets the queue in an order of their own.
    """
    part, parts = share
    if not 1 <= part <= parts:
        raise HarnessError(f"There is no share {part}/{parts}. The first of two is 1/2.")
    name = labeller(workspace.root, by)
    with gather(workspace, Filters.of(workspace, runs, subjects, split, edition)) as facts:
        items = (
            _suspect_items(facts, suspects) if sample is None else sample_items(facts, sample, seed)
        )
    items = [item for item in items if int(digest(question_key(item)), 16) % parts == part - 1]
    if parts == 1 and others_label(workspace.root, name):
        items.sort(key=lambda item: digest([name, *question_key(item)]))
    listed = {item.subject for item in items}
    about = {subject.id: subject for subject in workspace.subjects if subject.id in listed}
    return Queue(items, name, labels_file(name), facts.store.problems, about)


@public
def save_label(
    workspace: Workspace, item: Item, answers: Sequence[Answer], by: str = "", note: str = ""
) -> Saved:
    """Add one label at once to the labeller's own file in `goldens/`."""
    if not answers:
        raise HarnessError("A label needs at least one answer.")
    name, subject = labeller(workspace.root, by), workspace.subjects[item.subject].id
    cells = workspace.readable(subject), item.question, "|".join(answers), item.sample, name, note
    row = dict(zip(COLUMNS, cells, strict=True), draw=item.draw)
    row["labelled_at"] = datetime.now(UTC).isoformat()
    path = workspace.root / labels_file(name)
    with locks.lock(workspace.root, "labels", wait=True):
        # A sheet that cannot be read stops this before the label is written, not after.
        Goldens(workspace)
        if path.exists() and not _has_time_column(path):
            del row["labelled_at"]
        edit_rows(path, row.keys(), REQUIRED, add=[row])
    disputes = Goldens(workspace).disputes_about(subject, action_from(item.question))
    return Saved(labels_file(name), list(map(str, disputes)))


@public
def remove_label(workspace: Workspace, item: Item, by: str = "") -> None:
    """Take back the last label that this person saved for an item."""
    path = workspace.root / labels_file(labeller(workspace.root, by))
    wanted = workspace.subjects[item.subject].id, action_from(item.question)
    with locks.lock(workspace.root, "labels", wait=True):
        rows = [row for row in read_sheet(path, REQUIRED) if row["answer"]]
        if not (same := [row for row in rows if question_of(row, workspace) == wanted]):
            raise FileError(path, f'has no label for "{item.question}". Nothing was removed.')
        edit_rows(path, COLUMNS, REQUIRED, remove={same[-1].line})


def _has_time_column(path: Path) -> bool:
    """Return whether the sheet has a column for the time, which its owner may have left out."""
    tables = read_tables(path, lambda cells: names_all(cells, REQUIRED))
    return names_all(tables[0].header, ["labelled_at"])


def _suspect_items(facts: Facts, count: int) -> list[Item]:
    """Return the top suspects, but for disputed ones, which one more label would not settle."""
    items: dict[tuple[str, str], Item] = {}
    for suspect in facts.suspects(count, changed_first=True):
        turns = turns_of(facts.store.load(facts.store.path(suspect.round)).recording)
        asked, *following = (turn for turn in turns if turn.turn >= suspect.turn)
        if not asked.action or facts.goldens.disputes_about(suspect.subject, asked.action):
            continue
        item = Item(
            subject=suspect.subject,
            question=spelled(asked.action),
            sample="targeted",
            round=suspect.round,
            turn=suspect.turn,
            recorded=suspect.answer,
            reasons=suspect.reasons,
            evidence=asked.ruling.evidence if asked.ruling else (),
            following=following[:FOLLOWING_TURNS],
        )
        items.setdefault(question_key(item), item)
    return list(items.values())
