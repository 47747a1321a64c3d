"""`label`: the queue of questions to label, and the files that labels go into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from harness.answers.golden_files import REQUIRED
from harness.answers.goldens import COLUMNS, DRAWN, Goldens, question_of, target_of
from harness.arguments import public
from harness.audit.facts import Facts, gather
from harness.audit.filters import Filters
from harness.audit.labels import labeller, labels_file, others_label
from harness.audit.sampling import draw_label, labelled_question
from harness.errors import FileError, HarnessError, Problem
from harness.game.canon import digest
from harness.game.records import Answer, Ask, Evidence, Turn, action_from, spelled
from harness.game.subjects import Subject
from harness.matching.actions import same_as
from harness.passages import evidence_lines, turn_line
from harness.phrases import plural
from harness.report.transcript import turns_of
from harness.results import Block, Line, Result, Verbatim
from harness.store import locks
from harness.workspace.sheets import edit_rows, names_all, read_sheet, read_tables, write_sheet
from harness.workspace.workspace import Workspace

FOLLOWING_TURNS = 6


@dataclass(frozen=True)
class Item:
    """A question to label. In a blind sample, all that could betray the ruling is left out."""

    subject: str
    question: str
    sample: str
    draw: str = ""
    round: str | None = None
    turn: int | None = None
    recorded: Answer | None = None
    reasons: Sequence[str] = ()
    evidence: Sequence[Evidence] = ()
    following: Sequence[Turn] = ()

    def grounds(self) -> Iterator[Block]:
        """What a labeller is shown of a suspect."""
        yield Line(f"Answered {self.recorded} in {self.round}, turn {self.turn}", indent=2)
        yield from (Verbatim(f"- {reason}", "caution", 2) for reason in self.reasons)
        yield from evidence_lines(self.evidence)
        if self.following:
            yield Line("Then:", indent=2)
        yield from map(turn_line, self.following)


@dataclass(frozen=True)
class Queue(Result):
    TABLE = "items"

    items: list[Item]
    by: str
    file: str
    """Where that person's labels go."""
    problems: list[Problem]
    subjects: dict[str, Subject] = field(default_factory=dict)
    """Those of the items, by id."""

    def blocks(self) -> Iterator[Block]:
        if self.items:
            yield Verbatim(f"{plural(len(self.items), 'question')} to label, as {self.by}.")
        else:
            yield "Nothing is left to label there. For more, try --sample N, or a larger N."

    def write_to(self, file: str | PathLike[str]) -> int:
        """Write the queue as a sheet or a suite, to fill in and drop into `goldens/`.

        Returns the number of items written, since a suite holds no guesses.
        """
        if (path := Path(file)).exists():
            raise FileError(path, "exists already, and may hold labels. Name another file.")
        if path.suffix.lower() in (".yml", ".yaml"):
            return self._write_suite(path)
        if path.suffix.lower() != ".csv":
            raise FileError(path, "must end in .csv for a spreadsheet, or in .yml for a suite.")
        blind = any(item.draw for item in self.items)
        context = ("draw",) if blind else ("recorded", "round", "turn", "reasons", "evidence")
        rows: list[Sequence[object]] = [(*COLUMNS, *context)]
        for item in self.items:
            cited = "\n".join(f"{e.excerpt} ({e.url or e.host or 'notes'})" for e in item.evidence)
            seen = item.recorded, item.round, item.turn, "; ".join(item.reasons), cited
            known = self.subjects.get(item.subject)
            cells = (
                known.readable if known else item.subject,
                item.question,
                "",
                item.sample,
                "",
                "",
            )
            rows.append((*cells, item.draw) if blind else (*cells, *seen))
        write_sheet(path, rows)
        return len(self.items)

    def _write_suite(self, path: Path) -> int:
        from harness.importers.suites import SuiteCase, SuiteSubject, write_suite

        cases = []
        for item in self.items:
            if not isinstance(action := action_from(item.question), Ask):
                continue
            if not (subject := self.subjects.get(item.subject)):
                raise HarnessError(
                    f"A suite needs the subject {item.subject}. Add it to subjects/."
                )
            target = target_of(subject)
            seen = f"Answered {item.recorded} in {item.round}#{item.turn}"
            case = SuiteCase(
                id=f"{item.subject}-{digest([item.subject, action.question], 8)}",
                target_id=target,
                subject=None if target else SuiteSubject.of(subject),
                question=action.question,
                notes=DRAWN + item.draw if item.draw else "; ".join([seen, *item.reasons]),
            )
            cases.append(case)
        write_suite(path, cases)
        return len(cases)


@dataclass(frozen=True)
class Saved(Result):
    file: str
    disputes: list[str]
    """The goldens that it contradicts. Neither side counts until one is corrected."""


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
    """The top suspects, or with `sample` a seeded blind draw, without those labelled already.

    `share=(1, 2)` is the first of two parts that have no question in common. Once others label
    too, each person gets the queue in an order of their own.
    """
    part, parts = share
    if not 1 <= part <= parts:
        raise HarnessError(f"There is no share {part}/{parts}. The first of two is 1/2.")
    name = labeller(workspace.root, by)
    with gather(workspace, Filters.of(workspace, runs, subjects, split, edition)) as facts:
        items = _suspects(facts, suspects) if sample is None else _sample(facts, sample, seed)
    items = [item for item in items if int(digest(_question(item)), 16) % parts == part - 1]
    if parts == 1 and others_label(workspace.root, name):
        items.sort(key=lambda item: digest([name, *_question(item)]))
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
        if path.exists() and not _keeps_times(path):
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


def _keeps_times(path: Path) -> bool:
    """A sheet keeps the columns that its owner gave it, which may leave out the time."""
    tables = read_tables(path, lambda cells: names_all(cells, REQUIRED))
    return names_all(tables[0].header, ["labelled_at"])


def _question(item: Item) -> tuple[str, str]:
    return item.subject, same_as(action_from(item.question))


def _suspects(facts: Facts, count: int) -> list[Item]:
    """A disputed question is left out, because one more label would not settle it."""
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
        items.setdefault(_question(item), item)
    return list(items.values())


def _sample(facts: Facts, count: int, seed: int) -> list[Item]:
    """Drawn from all distinct questions. Leaving out those with a targeted golden would bias it."""
    population = facts.population(facts.filters)
    done = {labelled_question(golden) for golden in facts.goldens.all if golden.random}
    drawn = population.draw(seed, count)
    return [
        Item(
            subject=question[0],
            question=population.wordings[question],
            sample="random",
            draw=draw_label(seed, position, len(drawn), facts.filters),
        )
        for position, question in enumerate(drawn, 1)
        if question not in done
    ]
