"""`runs`: list runs, note them, hide them and remove them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from harness.commands.arguments import public
from harness.errors import HarnessError, Problem
from harness.game.names import safe_name
from harness.phrases import BOUNDS, NO_RUNS, dollars, one_line, plural, points
from harness.results import Block, Result, Table, Verbatim
from harness.scoring.leaderboard import all_scores
from harness.scoring.scores import RunScore
from harness.scoring.statistics import Interval
from harness.store import locks, removal
from harness.store.marks import checked_note, read_marks, set_marks
from harness.store.store import Store
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class RunRow:
    run: str
    guesser: str | None
    kind: str
    edition: str
    at: datetime | None
    state: Literal["finished", "paused", "unfinished"]
    """`unfinished` has no pause: the run is being played, was killed, or was imported in part."""
    paused_by: list[str]
    rounds: int
    planned: int
    score: float | None
    bounds: Interval
    estimate: bool
    rank: int | None
    cost: float | None
    known_cost: float
    """The parts that have a price. What a Python Guesser spends is never known."""
    lost_calls: int
    hidden: bool
    note: str | None

    def cells(self) -> list[str]:
        state = self.state + f" {self.rounds}/{self.planned}" * (self.state != "finished")
        state += f" ({', '.join(self.paused_by)})" if self.paused_by else ""
        return [
            self.run,
            self.guesser or "",
            f"{self.at:%Y-%m-%d}" if self.at else "unknown",
            f"{state}, hidden" if self.hidden else state,
            points(self.score, self.bounds, self.estimate),
            dollars(self.known_cost or self.cost, self.cost is None or self.lost_calls > 0),
            one_line(self.note or ""),
        ]


@dataclass(frozen=True)
class Runs(Result):
    TABLE = "runs"

    runs: list[RunRow]
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        rows = [row.cells() for row in self.runs]
        columns = ["Run", "Guesser", "Date", "State", ">Score", ">Cost", "Note"]
        yield Table("", columns, rows, remarks=("Guesser", "Note")) if rows else NO_RUNS
        if any(row.score is None for row in self.runs):
            yield BOUNDS
        if any(row.estimate for row in self.runs):
            yield "≈ marks an estimate. `harness score RUN` says what it rests on."
        if len(names := sorted({row.edition for row in self.runs})) > 1:
            editions = ", ".join(names)
            yield f"These runs are of editions {editions}. `harness score` keeps them apart."


@dataclass(frozen=True)
class Marked(Result):
    run: str
    note: str | None
    hidden: bool

    def blocks(self) -> Iterator[Block]:
        if self.hidden:
            yield f"{self.run} is off boards, reports and gates. Its rulings still answer."
            yield f"To undo: harness runs unhide {self.run}"
        else:
            yield f"{self.run} is on boards, reports and gates."
        if self.note:
            yield Verbatim(f"Note: {self.note}")


@dataclass(frozen=True)
class Removal(Result):
    run: str
    rounds: int
    kept: int
    """Rulings that go on answering, under the ids that they had."""
    removed: bool

    @property
    def question(self) -> str:
        kept = f" Its {plural(self.kept, 'paid ruling')} will be kept." if self.kept else ""
        rounds = plural(self.rounds, "round")
        return f"{self.run} has {rounds}.{kept} Delete its moves and its score?"

    def blocks(self) -> Iterator[Block]:
        kept = f" Kept {plural(self.kept, 'ruling')} in cassettes/asked/." if self.kept else ""
        yield f"Removed {self.run}.{kept}" if self.removed else "Nothing was removed."


@public
def runs(workspace: Workspace) -> Runs:
    """Every run, hidden ones and forks too, from the oldest to the newest."""
    store = workspace.store()
    rows = [_row(run, store) for run in all_scores(workspace, store, hidden=True)]
    rows.sort(key=lambda row: (row.at.timestamp() if row.at else 0, row.run))
    return Runs(rows, store.problems)


def _row(run: RunScore, store: Store) -> RunRow:
    summary = store.summary(run.run) if run.rounds < run.planned else None
    rounds = summary.rounds.values() if summary and run.kind != "import" else ()
    reasons: list[str] = sorted({one.pause.reason for one in rounds if one.pause})
    cost = run.cost
    parts = cost.guesser, cost.questions, cost.validator, cost.stand_in
    derived: dict[str, Any] = {
        "state": "paused" if reasons else "unfinished" if summary else "finished",
        "paused_by": reasons,
        "cost": cost.total,
        "known_cost": cost.total or sum(filter(None, parts), 0.0),
    }
    known = vars(run) | derived
    return RunRow(**{name: known[name] for name in RunRow.__dataclass_fields__})


@public
def note_run(workspace: Workspace, run: str, note: str) -> Marked:
    """Replace a run's note. An empty one removes it."""
    return _mark(workspace, run, note=checked_note(note, workspace.config.key_variables))


@public
def hide_run(workspace: Workspace, run: str) -> Marked:
    """Take a run off boards, reports and gates. Its rulings still answer."""
    return _mark(workspace, run, hidden=True)


@public
def unhide_run(workspace: Workspace, run: str) -> Marked:
    """Put a hidden run back on boards, reports and gates."""
    return _mark(workspace, run, hidden=False)


def _mark(
    workspace: Workspace, name: str, note: str | None = None, hidden: bool | None = None
) -> Marked:
    folder = workspace.store().folder / workspace.run(name)
    set_marks(folder, note=note, hidden=hidden)
    return Marked(folder.name, *read_marks(folder))


@public
def remove_run(
    workspace: Workspace, run: str, confirm: Callable[[Removal], bool] | None = None
) -> Removal:
    """Delete a run, and keep its rulings. Without `confirm`, only its own name will do."""
    store, name = workspace.store(), workspace.run(run)
    # Repeating a removal must not go on to the next run that the same words then fit.
    if not confirm and name != safe_name(run.rstrip("/")):
        raise HarnessError(f'No run is called "{run}". To remove {name} unasked, name it in full.')
    with (
        locks.lock_run(workspace.root, name),
        locks.lock(workspace.root, "imports"),
    ):
        rounds = removal.rounds_to_remove(store, name)
        logs = list(filter(None, map(removal.kept_log, rounds)))
        kept = sum(not entry.ruling.reuse for log in logs for entry in log.entries)
        if agreed := not confirm or confirm(Removal(name, len(rounds), kept, removed=False)):
            removal.remove(store, name, logs)
    return Removal(name, len(rounds), kept, removed=agreed)
