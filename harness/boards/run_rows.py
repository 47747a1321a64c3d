"""The rows of `harness runs`: each run's state, its cost, and the command that finishes it."""

import shlex
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from harness.boards.leaderboard import all_scores
from harness.engine.limits import Option, higher_cap, option_value, with_options
from harness.experiments.listing import Experiment, experiments_in
from harness.phrases import dollars, one_line, points
from harness.scoring.scores import RunScore
from harness.scoring.statistics import Interval
from harness.store.lines import Costs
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
    """An `unfinished` run has no pause: it is being played, was killed, or was partly imported."""
    paused_by: list[str]
    rounds: int
    planned: int
    score: float | None
    bounds: Interval | None
    estimate: bool
    rank: int | None
    cost: float | None
    known_cost: float
    """The cost of the calls that have a price. What a Guesser spends by itself is never known."""
    lost_calls: int
    hidden: bool
    note: str | None
    command: str | None = None
    """The command that finishes the unfinished rounds. A call from Python leaves none."""
    verdict: str | None = None
    """Only an experiment has a verdict."""
    runs: tuple[str, ...] = ()
    """The runs that an experiment owns."""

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


def run_rows(workspace: Workspace, store: Store) -> list[RunRow]:
    """Return a row for each experiment, and for each run that none owns, oldest first."""
    scores = all_scores(workspace, store, hidden=True)
    experiments = {experiment.name: experiment for experiment in experiments_in(store)}
    rows, owned = [], defaultdict(list)
    for run in scores:
        # An experiment whose own file is gone can only be shown run by run.
        if run.experiment in experiments:
            owned[run.experiment].append(run)
        else:
            rows.append(_row(run, workspace, store))
    for name, own in owned.items():
        rows.append(_experiment_row(experiments[name], own, workspace, store))
    return sorted(rows, key=lambda row: (row.at.timestamp() if row.at else 0, row.run))


def _row(run: RunScore, workspace: Workspace, store: Store) -> RunRow:
    is_open = run.rounds < run.planned
    summary = store.summary(run.run) if (is_open or run.extras) and run.kind != "import" else None
    # The summary's cost includes the extra rounds, which the score's leaves out.
    cost = summary.costs if summary else run.cost
    paused_by = _paused_by([summary]) if summary and is_open else []
    same = RunRow.__dataclass_fields__.keys() & vars(run).keys() - {"cost"}
    return RunRow(
        **{name: getattr(run, name) for name in same},
        state=_state(not is_open, paused_by),
        paused_by=paused_by,
        cost=cost.total,
        known_cost=_known_cost(cost),
        command=_finishing_command([summary], _known_cost(cost), workspace) if summary else None,
    )


def _experiment_row(
    experiment: Experiment, own: list[RunScore], workspace: Workspace, store: Store
) -> RunRow:
    """Return an experiment's row. A call that its runs share counts once in its cost."""
    own.sort(key=lambda run: run.at.timestamp() if run.at else 0)
    summaries = list(filter(None, (store.summary(run.run) for run in own)))
    paused_by = [] if experiment.finished else _paused_by(summaries)
    spent = round(sum(_known_cost(run.costs) - run.taken_cost for run in summaries), 12)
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


def _known_cost(cost: Costs) -> float:
    parts = cost.guesser, cost.questions, cost.validator, cost.stand_in
    return cost.total or sum(filter(None, parts), 0.0)


def _finishing_command(runs: list[RunSummary], spent: float, workspace: Workspace) -> str | None:
    """Return the last command that planned an unfinished round, with the options it lacked.

    `runs` is oldest first. A confirmation's runs come last, and its command finishes the rest too.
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
