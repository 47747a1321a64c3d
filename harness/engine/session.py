"""One start of a command: its budget, its panel, its loaded pools, and the runs that it plays."""

from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import ExitStack
from functools import cache, cached_property
from typing import TYPE_CHECKING, Self, TypeVar

from harness import progress
from harness.answers.order import Sources, afresh, answer_order
from harness.answers.pools import Pools
from harness.answers.source import AnswerSource, Sourcing
from harness.engine import loop
from harness.engine.limits import Limits
from harness.engine.logged import Logged
from harness.engine.resuming import Opener
from harness.engine.run import Run
from harness.engine.spec import RunSpec
from harness.engine.spent import Spent
from harness.errors import HarnessError, Paused
from harness.game.canon import digest
from harness.game.records import Action, Reply
from harness.game.rules import Rules
from harness.game.view import View
from harness.guessers.guesser import Guesser
from harness.guessers.python import PythonGuesser
from harness.models.budget import Budget
from harness.models.recorder import Recorder
from harness.panel.panel import LivePanel
from harness.store import earlier, locks, recent
from harness.store.journal import Journal
from harness.store.logs import LogWriter, new_log
from harness.store.marks import read_marks, set_marks
from harness.store.plans import Plan, RoundKey
from harness.store.recording import Round
from harness.workspace.workspace import Workspace

if TYPE_CHECKING:
    from harness.guessers.cluster import Cluster

T = TypeVar("T")
_MISPLACED = (
    "The Guesser's command wrote more moves than it was asked for, so some may be in the wrong "
    "rounds. Let it write one line for each move, and play a new run."
)
_SAME_MODEL = (
    "The Guesser and the stand-in are both {}. They share their mistakes, which flatters the score."
)


class Session(ExitStack):
    """It holds the lock of each run that it has opened, until it is closed."""

    def __init__(self, workspace: Workspace, limits: Limits | None = None) -> None:
        super().__init__()
        self.workspace, self.limits, self.store = workspace, limits or Limits(), workspace.store()
        self.budget = Budget(self.limits.max_cost)
        self.jobs = self.limits.jobs or workspace.config.jobs
        self.notes: list[str] = []
        self.runs: list[Run] = []
        self.notice = cache(progress.notice)
        """It says a thing once, however many runs give cause."""
        self._tracebacks: dict[str, None] = {}
        self._panels: dict[Rules, LivePanel] = {}
        self._sources: dict[object, Sources] = {}
        self._guessers: list[Guesser] = []
        self._done = self._planned = 0

    def __enter__(self) -> Self:
        self.enter_context(recent.remembering())
        return self

    def sources(
        self,
        rules: Rules,
        sourcing: Sourcing,
        under_test: Action | None = None,
        *,
        anew: bool = False,
    ) -> Sources:
        """With `anew`, the panel rules on every question."""
        if (key := (rules, sourcing, under_test, anew)) not in self._sources:
            if sourcing.live and rules not in self._panels:
                self._panels[rules] = LivePanel(self.workspace, self.store, rules)
            panel = self._panels[rules] if sourcing.live else None
            pools = Pools(self.workspace, self.store, rules, sourcing, under_test, panel)
            self._sources[key] = (
                afresh(pools, panel) if panel and anew else answer_order(pools, panel)
            )
            self.budget.require_prices(self._sources[key].models)
        return self._sources[key]

    def logged(self, sources: Sources, source: AnswerSource | None = None) -> Logged:
        """For answers outside a run."""
        logs = LogWriter(self.store, "ask", sources.pools.edition)
        return Logged(self.workspace.subjects, logs, source or sources, self.budget)

    def unsaved(
        self, guesser: Guesser, played: Round, demand_guess: bool = False
    ) -> Callable[[View], Awaitable[Reply]]:
        """A Guesser's moves in a probe or a test of this round. A model's calls go to `probes/`."""
        self._enlist(guesser)
        journal = Journal(new_log("probe", played.header.subject, played.header.edition))
        if guesser.models:
            name = f"{earlier.probe_name(guesser.setup, demand_guess)}/{played.name}"
            self.lock(f"probe-{digest(name)}")
            journal = self.store.probe_journal(name, journal.recording)
        recorder = Recorder(journal, self.budget, guesser.models)
        recorder.recall()

        async def reply(view: View) -> Reply:
            self.budget.check()
            made = await recorder.attempt(lambda: guesser.reply(view, recorder))
            if isinstance(made, Paused):
                raise made
            return made

        return reply

    def open(self, spec: RunSpec) -> Run:
        """Lock the run, and check that what is stored of it is what the spec asks for."""
        tested = spec.fork.changed.action if spec.fork else None
        sources = self.sources(spec.rules, spec.sourcing, tested, anew=spec.kind == "record")
        sources.load(spec.plan.subjects)
        self._enlist(spec.guesser)
        taken = {run.name for run in self.runs}
        opener = Opener(
            spec, sources, self.budget, self.limits, self.jobs, self, taken, self.notice
        )
        self.runs.append(opener.open())
        self.notes += opener.notes
        names = {model.role: model.setup.model for model in (*spec.guesser.models, *sources.models)}
        if names.get("guesser", "") == names.get("stand_in"):
            self.notes.append(_SAME_MODEL.format(names["guesser"]))
        return self.runs[-1]

    def play(self, runs: Sequence[Run], plan: Plan | None = None) -> None:
        """Play what is left of these rounds, or else of the runs' one plan.

        The runs take each round in turn, so that whatever changes meanwhile touches them alike.
        """
        plan = plan or runs[0].spec.plan
        queue = [(run, key) for key in plan.rounds for run in runs if key not in run.scores]
        queue.sort(key=lambda item: item[1] not in item[0].half_ruled)
        self.expect(len(queue))
        self.each(queue, lambda item: self.play_round(*item, plan))
        for run in runs:
            if run.scores:
                run.keep(plan)
            self.store.forget(run.name)

    def expect(self, rounds: int) -> None:
        self._planned += rounds
        for panel in self._panels.values():
            panel.expect(rounds)

    async def play_round(self, run: Run, key: RoundKey, plan: Plan) -> None:
        run.keep(plan)
        played, pause = await run.play(key)
        if pause and played.end:
            self.notes.append(f"A guess is still unjudged: {pause.message}")
        self.finished(pause)

    def each(
        self, items: Iterable[T], work: Callable[[T], Awaitable[None]], *, until_halted: bool = True
    ) -> None:
        self.wait_for(loop.each(items, work, self.jobs, self.budget, until_halted))

    def wait_for(self, work: Coroutine[object, object, None]) -> None:
        try:
            loop.run(work, self.budget)
        except KeyboardInterrupt:
            if not self.limits.survives_interrupt:
                raise
            self.budget.stop(Paused("interrupted", "interrupted"))
        self.budget.refuse_if_unenforceable()

    def lock(self, name: str) -> None:
        self.enter_context(locks.lock(self.workspace.root, name))

    def finished(self, pause: Paused | None = None, of: int | None = None) -> None:
        """Count one piece of work as over, for the progress bar."""
        if pause and pause.traceback:
            self._tracebacks[pause.traceback] = None
        self._done += 1
        self.limits.progress(self._done, of or self._planned, self.budget.known_spend)

    def spent(self, pauses: Iterable[str] = ()) -> Spent:
        notes = (note for sources in self._sources.values() for note in sources.pools.notes)
        return Spent(
            spent=self.budget.known_spend,
            calls=self.budget.calls,
            lost_calls=self.budget.lost.total(),
            cached_share=self.budget.cached_share,
            paused=dict(Counter(pauses).most_common()),
            notes=list(dict.fromkeys([*self.notes, *notes])),
            tracebacks=list(self._tracebacks)[:3],
            problems=self.store.problems,
        )

    def _enlist(self, guesser: Guesser) -> None:
        """Get a Guesser ready to play, and have it closed with the session."""
        if any(guesser.reply is other.reply for other in self._guessers):
            return
        self._guessers.append(guesser)
        self.budget.require_prices(guesser.models)
        self.notes += guesser.notes
        self.callback(self._dismiss, guesser)
        if self.limits.cluster and not isinstance(guesser.reply, PythonGuesser):
            raise HarnessError(
                "--cluster takes a Python Guesser. Drop it, or raise --jobs instead."
            )
        if self.limits.cluster and isinstance(guesser.reply, PythonGuesser):
            guesser.reply.move_on(self._cluster.remote)

    def _dismiss(self, guesser: Guesser) -> None:
        self._guessers = [one for one in self._guessers if one is not guesser]
        if not (program := guesser.program):
            return
        program.close()
        if program.has_spare_moves:
            played = [run for run in self.runs if run.spec.guesser.reply is program and run.played]
            for folder in (self.store.folder / run.name for run in played):
                set_marks(folder, note=read_marks(folder).note or _MISPLACED, hidden=True)
            raise HarnessError(_MISPLACED + " The run that it played is now hidden." * bool(played))

    @cached_property
    def _cluster(self) -> "Cluster":
        from harness.guessers.cluster import Cluster

        cluster = Cluster(self.limits.cluster or "")
        self.callback(cluster.close)
        # While one round waits for its ruling, another's move can use the worker.
        busy = 2 * cluster.threads()
        self.jobs = self.limits.jobs or max(self.jobs, busy)
        return cluster
