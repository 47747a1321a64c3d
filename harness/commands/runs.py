"""`runs`: list runs and experiments, note them, hide them and remove them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace

from harness.arguments import public
from harness.boards.run_rows import RunRow, run_rows
from harness.errors import HarnessError, Problem
from harness.game.names import safe_name
from harness.phrases import BOUNDS, NO_RUNS, plural
from harness.results import Block, Line, Result, Table, Verbatim
from harness.store import locks, removal
from harness.store.marks import checked_note, read_marks, set_marks
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Runs(Result):
    TABLE = "runs"

    runs: list[RunRow]
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        rows = [row.cells() for row in self.runs]
        columns = ["Run", "Guesser", "Date", "State", ">Score", ">Cost", "Note"]
        yield Table("", columns, rows, remarks=("Guesser", "Note")) if rows else NO_RUNS
        yield from (Line(f"{row.run}: {row.verdict}") for row in self.runs if row.verdict)
        if any(row.score is None and row.bounds for row in self.runs):
            yield BOUNDS
        if any(row.estimate and row.bounds for row in self.runs):
            yield "≈ marks an estimate. `harness score RUN` says what it rests on."
        if len(names := sorted({row.edition for row in self.runs})) > 1:
            editions = ", ".join(names)
            yield f"These runs are of editions {editions}. `harness score` keeps them apart."
        for row in (row for row in self.runs if row.command and not row.hidden):
            extra = "the extra rounds of " if row.state == "finished" else ""
            yield from (f"To finish {extra}{row.run}:", Verbatim(f"  {row.command}"))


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
            yield f"{self.run} is not hidden."
        if self.note:
            yield Verbatim(f"Note: {self.note}")


@dataclass(frozen=True)
class Removal(Result):
    run: str
    rounds: int
    kept: int
    """The number of rulings that go on answering, under the ids that they had."""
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
    """List every run, hidden ones and forks too, and each sweep or search once, oldest first."""
    store = workspace.store()
    return Runs(run_rows(workspace, store), store.problems)


@public
def note_run(workspace: Workspace, run: str, note: str) -> Marked:
    """Replace the note of a run or an experiment. An empty one removes it."""
    return _mark(workspace, run, note=checked_note(note, workspace.config.key_variables))


@public
def hide_run(workspace: Workspace, run: str) -> Marked:
    """Take a run or an experiment off boards, reports and gates. Its rulings still answer."""
    return _mark(workspace, run, hidden=True)


@public
def unhide_run(workspace: Workspace, run: str) -> Marked:
    """Put a hidden run back on boards, reports and gates."""
    return _mark(workspace, run, hidden=False)


def _mark(
    workspace: Workspace, given: str, note: str | None = None, hidden: bool | None = None
) -> Marked:
    name, own = _name_and_runs(workspace, given)
    folders = [workspace.store().folder / run for run in own]
    for folder in folders:
        set_marks(folder, note=note, hidden=hidden)
    return Marked(name, *read_marks(folders[0]))


def _name_and_runs(workspace: Workspace, name: str) -> tuple[str, list[str]]:
    """Return the id of a run or an experiment, and the runs that it stands for."""
    if own := workspace.store().runs_of(name):
        return name, own
    return (run := workspace.run(name)), [run]


@public
def remove_run(
    workspace: Workspace, run: str, confirm: Callable[[Removal], bool] | None = None
) -> Removal:
    """Delete a run or an experiment, and keep its rulings.

    `run` must be its full name, unless `confirm` is there to ask the user.
    """
    store, (name, own) = workspace.store(), _name_and_runs(workspace, run)
    # Repeating a removal must not go on to the next run that the same words then fit.
    if not confirm and name != safe_name(run.rstrip("/")):
        raise HarnessError(f'No run is called "{run}". To remove {name} unasked, name it in full.')
    with ExitStack() as held:
        for member in own:
            held.enter_context(locks.lock_run(workspace.root, member))
        held.enter_context(locks.lock(workspace.root, "imports"))
        rounds = {member: removal.rounds_to_remove(store, member) for member in own}
        logs = {member: list(filter(None, map(removal.kept_log, rounds[member]))) for member in own}
        entries = (entry for kept in logs.values() for log in kept for entry in log.entries)
        kept = sum(not entry.ruling.reuse for entry in entries)
        planned = Removal(name, sum(map(len, rounds.values())), kept, removed=False)
        if confirm and not confirm(planned):
            return planned
        for member in own:
            removal.remove(store, member, logs[member])
    return replace(planned, removed=True)
