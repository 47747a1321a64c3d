"""`runs`: list runs and experiments, note them, hide them and remove them."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from harness.commands.arguments import public
from harness.engine.limits import Option, higher_cap, option_value, with_options
from harness.errors import HarnessError, Problem
from harness.game.names import safe_name
from harness.game.records import total
from harness.phrases import BOUNDS, NO_RUNS, dollars, one_line, plural, points
from harness.results import Block, Line, Result, Table, Verbatim
from harness.scoring.experiments import Experiment, experiments_in
from harness.scoring.leaderboard import all_scores
from harness.scoring.scores import RunScore
from harness.scoring.statistics import Interval
from harness.store import locks, removal
from harness.store.marks import checked_note, read_marks, set_marks
from harness.store.plans import latest
from harness.store.store import Store
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class RunRow:
    """A run, or a sweep or search with all the runs that it owns."""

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
    bounds: Interval | None
    estimate: bool
    rank: int | None
    cost: float | None
    known_cost: float
    """The parts that have a price. What a Guesser spends outside the harness is never known."""
    lost_calls: int
    hidden: bool
    note: str | None
    command: str | None = None
    """What finishes its unfinished rounds. A call from Python leaves none."""
    verdict: str | None = None
    """An experiment's."""
    runs: tuple[str, ...] = ()
    """An experiment's."""

    def cells(self) -> list[str]:
        state: str = self.state
        if self.state != "finished" and not self.verdict:
            state += f" {self.rounds}/{self.planned}"
        if self.paused_by:
            state += f" ({', '.join(self.paused_by)})"
        return [
            self.run,
            self.guesser or "",
            f"{self.at:%Y-%m-%d}" if self.at else "unknown",
            f"{state}, hidden" if self.hidden else state,
            points(self.score, self.bounds, self.estimate) if self.bounds else "-",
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
    """Every run, hidden ones and forks too, and each sweep or search once. The oldest is first."""
    store, owned = workspace.store(), defaultdict(list)
    scores = all_scores(workspace, store, hidden=True)
    rows = {run.run: _row(run, workspace, store) for run in scores}
    for run in scores:
        if run.experiment:
            owned[run.experiment].append(rows.pop(run.run))
    listed = list(rows.values())
    for experiment in experiments_in(store):
        if own := owned.pop(experiment.name, None):
            listed.append(_experiment_row(experiment, own))
    # An experiment whose own file is gone can only be shown run by run.
    listed += (row for own in owned.values() for row in own)
    listed.sort(key=lambda row: (row.at.timestamp() if row.at else 0, row.run))
    return Runs(listed, store.problems)


def _row(run: RunScore, workspace: Workspace, store: Store) -> RunRow:
    is_open = run.rounds < run.planned
    summary = store.summary(run.run) if (is_open or run.extras) and run.kind != "import" else None
    rounds = summary.rounds.values() if summary else ()
    reasons: list[str] = sorted({played.pause.reason for played in rounds if played.pause})
    # What the extras cost was spent too.
    cost = summary.costs if summary else run.cost
    parts = cost.guesser, cost.questions, cost.validator, cost.stand_in
    known = cost.total or sum(filter(None, parts), 0.0)
    same = RunRow.__dataclass_fields__.keys() & vars(run).keys() - {"cost"}
    return RunRow(
        **{name: getattr(run, name) for name in same},
        state=("paused" if reasons else "unfinished") if is_open else "finished",
        paused_by=reasons if is_open else [],
        cost=cost.total,
        known_cost=known,
        command=_finishing_command(summary, reasons, known, workspace) if summary else None,
    )


def _finishing_command(
    run: RunSummary, paused_by: list[str], spent: float, workspace: Workspace
) -> str | None:
    """The last command that set out to play an unfinished round, with what it then lacked."""
    last = latest(run.plans)
    for plan in (*last, *sorted(run.plans, key=lambda plan: -len(plan.rounds))):
        if plan.start and plan.start.command and None in map(run.points, plan.rounds):
            words = plan.start.command
            break
    else:
        return None
    options: dict[str, Option] = {}
    if not run.header.experiment and run.header.kind != "fork":
        # By its name, the run goes on after an edit too, unless that changes its moves.
        options["run"] = run.header.run
    if "miss" in paused_by:
        options["stand_in" if workspace.config.stand_in else "live"] = True
    if "budget" in paused_by and (cap := option_value(words, "--max-cost")):
        options["max_cost"] = higher_cap(max(float(cap), spent))
    return shlex.join(with_options(words, **options))


def _experiment_row(experiment: Experiment, own: list[RunRow]) -> RunRow:
    own.sort(key=lambda row: row.at.timestamp() if row.at else 0)
    paused_by = sorted({why for row in own for why in row.paused_by})
    spent = sum(row.known_cost for row in own)
    # A confirmation's runs are the newest, and their command finishes the rest too.
    command = next((row.command for row in reversed(own) if row.command), None)
    if command and "budget" in paused_by:
        words = shlex.split(command)
        cap = max(higher_cap(spent), float(option_value(words, "--max-cost") or 0))
        command = shlex.join(with_options(words, max_cost=cap))
    unfinished: Literal["paused", "unfinished"] = "paused" if paused_by else "unfinished"
    return replace(
        own[0],
        run=experiment.name,
        guesser=experiment.guesser,
        kind=experiment.kind,
        state="finished" if experiment.finished else unfinished,
        paused_by=[] if experiment.finished else paused_by,
        rounds=sum(row.rounds for row in own),
        planned=sum(row.planned for row in own),
        score=None,
        bounds=None,
        estimate=any(row.estimate for row in own),
        cost=total(row.cost for row in own),
        known_cost=spent,
        lost_calls=sum(row.lost_calls for row in own),
        hidden=all(row.hidden for row in own),
        command=None if experiment.finished else command,
        verdict=experiment.verdict,
        runs=tuple(row.run for row in own),
    )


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
    name, own = _named(workspace, given)
    folders = [workspace.store().folder / run for run in own]
    for folder in folders:
        set_marks(folder, note=note, hidden=hidden)
    return Marked(name, *read_marks(folders[0]))


def _named(workspace: Workspace, name: str) -> tuple[str, list[str]]:
    """The id of a run or an experiment, and the runs that it stands for."""
    if own := workspace.store().runs_of(name):
        return name, own
    return (run := workspace.run(name)), [run]


@public
def remove_run(
    workspace: Workspace, run: str, confirm: Callable[[Removal], bool] | None = None
) -> Removal:
    """Delete a run or an experiment, and keep its rulings.

    Without `confirm`, only its own name will do.
    """
    store, (name, own) = workspace.store(), _named(workspace, run)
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
