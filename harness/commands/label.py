"""`label`: the queue of questions to label, and the files that labels go into."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from harness.answers.goldens import COLUMNS, Goldens
from harness.audit.facts import Facts
from harness.audit.sampling import draw_label, labelled_question
from harness.audit.suspects import Suspects
from harness.commands.arguments import public
from harness.errors import FileError, Problem
from harness.game.records import Answer, Evidence, Turn, spelled
from harness.matching.actions import same_as
from harness.report.transcript import turns_of
from harness.results import Result
from harness.store import locks
from harness.workspace.sheets import SheetRow, append_row, write_sheet
from harness.workspace.workspace import Workspace

LABELS_FILE = "goldens/labels.csv"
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


@dataclass(frozen=True)
class Queue(Result):
    TABLE = "items"

    items: list[Item]
    problems: list[Problem]

    def write_to(self, file: str | PathLike[str]) -> None:
        """Write the queue as a sheet to fill in and drop into `goldens/`."""
        if (path := Path(file)).exists():
            raise FileError(path, "exists already, and may hold labels. Name another file.")
        if path.suffix.lower() != ".csv":
            raise FileError(path, "must end in .csv, which any spreadsheet opens.")
        blind = any(item.draw for item in self.items)
        context = ("draw",) if blind else ("recorded", "round", "turn", "reasons", "evidence")
        rows: list[Sequence[object]] = [(*COLUMNS, *context)]
        for item in self.items:
            cited = "\n".join(f"{e.excerpt} ({e.url or e.host or 'notes'})" for e in item.evidence)
            seen = item.recorded, item.round, item.turn, "; ".join(item.reasons), cited
            cells = item.subject, item.question, "", item.sample, "", ""
            rows.append((*cells, item.draw) if blind else (*cells, *seen))
        write_sheet(path, rows)


@public
def label_queue(
    workspace: Workspace, *, suspects: int = 50, sample: int | None = None, seed: int = 0
) -> Queue:
    """The top suspects, or with `sample` a seeded blind draw, without those labelled already."""
    if sample is None:
        ranking = Suspects(workspace.subjects)
        facts = Facts(workspace, ranking)
        return Queue(_suspects(workspace, ranking, facts, suspects), facts.leaderboard.problems)
    facts = Facts(workspace, sampling=True)
    return Queue(_sample(facts, sample, seed), facts.leaderboard.problems)


@public
def save_label(
    workspace: Workspace, item: Item, answers: Sequence[Answer], by: str = "", note: str = ""
) -> None:
    """Add one label to the goldens at once. One that conflicts with another golden is refused."""
    path = workspace.root / LABELS_FILE
    cells = item.subject, item.question, "|".join(answers), item.sample, by, note
    row = dict(zip(COLUMNS, cells, strict=True), draw=item.draw)
    with locks.lock(workspace.root, "labels"):
        Goldens(workspace, [SheetRow(path, 0, row)])
        append_row(path, row, required=COLUMNS[:3])


def _suspects(workspace: Workspace, ranking: Suspects, facts: Facts, count: int) -> list[Item]:
    items: dict[tuple[str, str], Item] = {}
    store = workspace.store()
    for suspect in ranking.ranked(count, facts.expected):
        turns = turns_of(store.load(store.path(suspect.round)).recording)
        action, ruling = turns[suspect.turn - 1].action, turns[suspect.turn - 1].ruling
        if not action or (key := (suspect.subject, same_as(action))) in items:
            continue
        items[key] = Item(
            subject=suspect.subject,
            question=spelled(action),
            sample="targeted",
            round=suspect.round,
            turn=suspect.turn,
            recorded=suspect.answer,
            reasons=suspect.reasons,
            evidence=ruling.evidence if ruling else (),
            following=turns[suspect.turn : suspect.turn + FOLLOWING_TURNS],
        )
    return list(items.values())


def _sample(facts: Facts, count: int, seed: int) -> list[Item]:
    """Drawn from all distinct questions. Leaving out those with a targeted golden would bias it."""
    population = facts.population
    done = {labelled_question(golden) for golden in facts.goldens.all if golden.random}
    return [
        Item(question[0], population.wordings[question], "random", draw_label(seed, position))
        for position, question in enumerate(population.draw(seed, count), 1)
        if question not in done
    ]
