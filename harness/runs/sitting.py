"""One start of a run: play what is unfinished, and sum up."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from harness.errors import HarnessError, Problem
from harness.game.loop import Paused
from harness.models.roles import ModelRole
from harness.runs import cluster, resuming, spending
from harness.runs.concurrency import run_all
from harness.runs.contestants import Contestant
from harness.runs.functions import PythonGuesser
from harness.runs.live import LivePanel
from harness.runs.results import RunResult
from harness.runs.scoring import RunScore, rank, score_run
from harness.runs.seat import Desk, Seat, Venue
from harness.store.cassette import Cassette
from harness.store.lines import Line
from harness.store.recording import Round
from harness.workspace.workspace import Workspace

Progress = Callable[[int, int, float | None], None]
"""Is told the rounds done, the rounds to do, and this start's spend if it is known."""


@dataclass(frozen=True)
class Limits:
    max_cost: float | None = None
    """In US dollars, over all starts of the run."""
    jobs: int | None = None
    progress: Progress = lambda done, planned, spent: None
    cluster: str | None = None
    """The address of a Dask scheduler, for offline work."""


@dataclass
class Played:
    runs: list[RunScore]
    spent: float | None
    """By this start, on the calls that the harness made."""
    calls: int
    lost_calls: int
    """Further calls, which got no whole reply and may have been billed."""
    paused: dict[str, int]
    """Why rounds are unfinished, and how many for each reason."""
    notes: list[str]
    tracebacks: list[str]
    problems: list[Problem]

    @property
    def finished(self) -> bool:
        return bool(self.runs) and all(run.score is not None for run in self.runs)


@dataclass
class Sitting:
    """Hold the run's lock for as long as this is in use."""

    workspace: Workspace
    player: Contestant
    panel: LivePanel | None
    limits: Limits
    venue: Venue = field(default_factory=Venue)
    tracebacks: dict[str, None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    done: int = 0

    def _cassette(self, played: Round) -> Cassette:
        shelf = self.workspace.shelf()
        path = shelf.path(played.name)
        # A copy, so that the list of planned rounds does not grow to hold every turn played.
        return shelf.load(path) if path.exists() else Cassette.create(path, played.copy())

    def play(self, planned: Sequence[Round], desk: Desk) -> None:
        shelf = self.workspace.shelf()
        rounds, redefined = resuming.unfinished(shelf, planned, self.panel)
        self.notes += (
            f"{subject} has been edited. This run's Guesser and panel still get it as it was."
            for subject in redefined
        )
        saved = [path for run in {p.header.run for p in planned} for path in shelf.paths(run)]
        players = [*self.player.models, *(self.panel.players.values() if self.panel else ())]
        self.venue = spending.open_venue(
            players, self.limits.max_cost, map(spending.tape_path, saved)
        )
        for played in shelf.rounds(saved) if self.limits.max_cost else ():
            for lost in played.lost:
                self.venue.budget.recall_lost(lost.role)
        if self.limits.cluster:
            self._play_on_cluster(rounds, desk, self.limits.cluster)
            return

        async def play_one(played: Round) -> None:
            cassette = self._cassette(played)

            def write(line: Line) -> None:
                cassette.append(line)
                self._report(len(rounds))

            seat = Seat(cassette.round, write, self.venue, spending.tape_path(cassette.path))
            self._finished(await seat.play(self.player.mind, desk), len(rounds))

        jobs = self.limits.jobs or self.workspace.config.jobs
        run_all(rounds, play_one, jobs, self.venue.budget)
        spending.refuse_if_unenforceable(self.venue.budget)

    def _play_on_cluster(self, rounds: Sequence[Round], desk: Desk, address: str) -> None:
        if self.panel:
            raise HarnessError("--cluster serves offline work. Drop it, or drop --live.")
        work = partial(_play_in_memory, self.player.mind, desk)
        for played, (lines, pause) in cluster.spread(address, self.player, work, rounds):
            cassette = self._cassette(played)
            for line in lines:
                cassette.append(line)
            self._finished(pause, len(rounds))

    def _finished(self, pause: Paused | None, planned: int) -> None:
        if pause and pause.traceback:
            self.tracebacks[pause.traceback] = None
        self.done += 1
        self._report(planned)

    def _report(self, planned: int) -> None:
        self.limits.progress(self.done, planned, self.venue.budget.known_spend)

    def summary(self, runs: Sequence[RunResult], problems: list[Problem]) -> Played:
        return Played(
            runs=rank(score_run(run, self.workspace) for run in runs),
            spent=self.venue.budget.known_spend,
            calls=self.venue.budget.calls,
            lost_calls=self.venue.budget.lost.total(),
            paused=dict(Counter(why for run in runs for why in _reasons(run)).most_common()),
            notes=[*self.player.notes, *self.notes],
            tracebacks=list(self.tracebacks)[:3],
            problems=problems,
        )


async def _play_in_memory(
    mind: ModelRole | PythonGuesser, desk: Desk, played: Round
) -> tuple[list[Line], Paused | None]:
    """A worker's part. It returns the new lines, because only the caller may write."""
    played, lines = played.copy(), []

    def write(line: Line) -> None:
        played.add(line)
        lines.append(line)

    return lines, await Seat(played, write, Venue()).play(mind, desk)


def _reasons(run: RunResult) -> Iterator[str]:
    for slot in run.planned:
        if not (result := run.rounds.get(slot)):
            yield "not started"
        elif not result.outcome:
            pause = result.pause
            yield "cut off" if not pause else "a miss" if pause.reason == "miss" else pause.message
