"""`runs`: list runs and experiments, note them, hide them and remove them."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from harness.arguments import public
from harness.boards.leaderboard import all_scores
from harness.engine.limits import Option, higher_cap, option_value, with_options
from harness.errors import HarnessError, Problem
from harness.experiments.listing import Experiment, experiments_in
from harness.game.names import safe_name
from harness.phrases import BOUNDS, NO_RUNS, dollars, one_line, plural, points
from harness.results import Block, Line, Result, Table, Verbatim
from harness.scoring.scores import RunScore
from harness.scoring.statistics import Interval
from harness.store import locks, removal
from harness.store.lines import Costs
from harness.store.marks import checked_note, read_marks, set_marks
from harness.store.plans import latest
from harness.store.store import Store
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace

State = Literal["finished", "paused", "unfinished"]


@dataclass(frozen=True)
class RunRow:
    """A run, or a sweep or search with all the runs that it owns."""

    run: str
    guesser: str | None
    kind: str
    edition: str
    at: datetime | None
    state: State
    """`unfinished` has no pause: the run is being played, was killed, or was partly imported."""
    paused_by: list[str]
    rounds: int
    planned: int
    score: float | None
    bounds: Interval | None
    estimate: bool
    rank: int | None
    cost: float | None
    known_cost: float
    """The calls that have a price. What a Guesser spends outside the harness is never known."""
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
    experiments = {experiment.name: experiment for experiment in experiments_in(store)}
    listed = []
    for run in scores:
        # An experiment whose own file is gone can only be shown run by run.
        if run.experiment in experiments:
            owned[run.experiment].append(run)
        else:
            listed.append(_row(run, workspace, store))
    for name, own in owned.items():
        listed.append(_experiment_row(experiments[name], own, workspace, store))
    listed.sort(key=lambda row: (row.at.timestamp() if row.at else 0, row.run))
    return Runs(listed, store.problems)


def _row(run: RunScore, workspace: Workspace, store: Store) -> RunRow:
    is_open = run.rounds < run.planned
    summary = store.summary(run.run) if (is_open or run.extras) and run.kind != "import" else None
    # What the extras cost was spent too.
    cost = summary.costs if summary else run.cost
    paused_by = _paused_by([summary]) if summary and is_open else []
    same = RunRow.__dataclass_fields__.keys() & vars(run).keys() - {"cost"}
    return RunRow(
        **{name: getattr(run, name) for name in same},
        state=_state(not is_open, paused_by),
        paused_by=paused_by,
        cost=cost.total,
        known_cost=_known(cost),
        command=_finishing_command([summary], _known(cost), workspace) if summary else None,
    )


def _experiment_row(
    experiment: Experiment, own: list[RunScore], workspace: Workspace, store: Store
) -> RunRow:
    """An experiment's cost is what it paid, so a call that its runs share counts once."""
    own.sort(key=lambda run: run.at.timestamp() if run.at else 0)
    summaries = list(filter(None, (store.summary(run.run) for run in own)))
    paused_by = [] if experiment.finished else _paused_by(summaries)
    spent = round(sum(_known(run.costs) - run.taken_cost for run in summaries), 12)
    return RunRow(
        run=experiment.name,
        guesser=experiment.guesser,
        kind=experiment.kind,
        edition=own[0].edition,
        at=own[0].at,
        state=_state(experiment.finished, paused_by),
        paused_by=paused_by,
        rounds=sum(run.rounds for run in own),
        planned=sum(run.planned for run in own),
        score=None,
        bounds=None,
        estimate=any(run.estimate for run in own),
        rank=None,
        cost=None if any(run.cost.total is None for run in own) else spent,
        known_cost=spent,
        lost_calls=sum(run.lost_calls for run in own),
        hidden=all(run.hidden for run in own),
        note=own[0].note,
        command=None if experiment.finished else _finishing_command(summaries, spent, workspace),
        verdict=experiment.verdict,
        runs=tuple(run.run for run in own),
    )


def _state(is_finished: bool, paused_by: list[str]) -> State:
    if is_finished:
        return "finished"
    return "paused" if paused_by else "unfinished"


def _paused_by(runs: list[RunSummary]) -> list[str]:
    pauses = (played.pause for run in runs for played in run.rounds.values())
    return sorted({pause.reason for pause in pauses if pause})


def _known(cost: Costs) -> float:
    parts = cost.guesser, cost.questions, cost.validator, cost.stand_in
    return cost.total or sum(filter(None, parts), 0.0)


def _finishing_command(runs: list[RunSummary], spent: float, workspace: Workspace) -> str | None:
    """The last command that set out to play an unfinished round, with what it then lacked.

    The runs are in their order. A confirmation's come last, and its command finishes the rest too.
    """
    open_commands = (
        plan.start.command
        for run in reversed(runs)
        for plan in (*latest(run.plans), *sorted(run.plans, key=lambda plan: -len(plan.rounds)))
        if plan.start and plan.start.command and None in map(run.points, plan.rounds)
    )
    if not (words := next(open_commands, None)):
        return None
    header, paused_by = runs[0].header, _paused_by(runs)
    options: dict[str, Option] = {}
    if not header.experiment and header.kind != "fork":
        # By its name, the run goes on after an edit too, unless that changes its moves.
        options["run"] = header.run
    if "miss" in paused_by:
        options["stand_in" if workspace.config.stand_in else "live"] = True
    if "budget" in paused_by and (cap := option_value(words, "--max-cost")):
        options["max_cost"] = higher_cap(float(cap), spent)
    return shlex.join(with_options(words, **options))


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
