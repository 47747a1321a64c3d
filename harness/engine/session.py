"""One start of a command: its budget, its panel, its loaded pools, and the runs that it plays.

Every paid call goes through a recorder that the session has made, so it alone says what a cap
covers. Work that a repeat goes on with (a run, an experiment, a probe, a retest) is held to the cap
over all its starts. Questions outside a game are held to it for one start.
"""

from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Self, TypeVar

from harness import progress
from harness.answers.order import Sources, afresh, answer_order
from harness.answers.pools import Pools
from harness.answers.source import AnswerSource, Sourcing
from harness.engine import finding, scheduling
from harness.engine.limits import Limits, higher_cap
from harness.engine.logged_source import LoggedSource
from harness.engine.moves import Moves
from harness.engine.resuming import Resumable, lock_and_check
from harness.engine.run import Run
from harness.engine.spec import ANY, RunSpec
from harness.engine.spending import Spent
from harness.errors import HarnessError, Paused
from harness.game.canon import digest
from harness.game.records import Action, Reply
from harness.game.rules import Rules
from harness.game.view import View
from harness.guessers.guesser import Guesser, Replier
from harness.models.budget import Budget
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole, role_of
from harness.panel.panel import LivePanel
from harness.phrases import role_name
from harness.store import earlier, locks, recent
from harness.store.journal import Journal
from harness.store.lines import Lost
from harness.store.logs import LogWriter, new_log
from harness.store.marks import read_marks, set_marks
from harness.store.plans import Plan, RoundKey
from harness.store.recording import Recording, Round
from harness.store.shared_calls import Lender, SharedCalls
from harness.usercode.function import Function
from harness.workspace.workspace import Workspace

if TYPE_CHECKING:
    from harness.guessers.cluster import Cluster

T = TypeVar("T")

_MISPLACED = (
    "The Guesser's command wrote more moves than it was asked for, so some may be in the wrong "
    "rounds. Let it write one line for each move, and play a new run."
)
_UNREPORTED = (
    "The {}'s code stated no cost, and made no call through the harness. Whatever it spends is "
    "unknown, and outside --max-cost."
)
_SAME_MODEL = (
    "The Guesser and the stand-in are both {}. They share their mistakes, which flatters the score."
)


class Session(ExitStack):
    """A session holds the lock of each run that it has opened, until it is closed."""

    def __init__(self, workspace: Workspace, limits: Limits | None = None) -> None:
        super().__init__()
        self.workspace, self.limits, self.store = workspace, limits or Limits(), workspace.store()
        self.budget = Budget(self.limits.max_cost)
        self.jobs = self.limits.jobs or workspace.config.jobs
        self.notes: list[str] = []
        self.runs: list[Run] = []
        self.shared_calls = SharedCalls(self.store)
        self.notice = cache(progress.notice)
        """A function that gives each notice once, however many runs give cause for it."""
        self._tracebacks: dict[str, None] = {}
        self._panels: dict[Rules, LivePanel] = {}
        self._sources: dict[object, Sources] = {}
        self._guessers: list[Guesser] = []
        self._moves: dict[Replier, Moves] = {}
        self._paid_by_runs: dict[str, float] = {}
        self._done = self._planned = 0

    def __enter__(self) -> Self:
        self.enter_context(recent.remembering())
        return self

    # Sources

    def sources(
        self,
        rules: Rules,
        sourcing: Sourcing,
        under_test: Action | None = None,
        *,
        anew: bool = False,
    ) -> Sources:
        """Return the sources of answers, built once. With `anew`, the panel rules on everything."""
        if (key := (rules, sourcing, under_test, anew)) not in self._sources:
            if sourcing.live and rules not in self._panels:
                self._panels[rules] = LivePanel(self.workspace, self.store, rules)
                self.expect_models(list(self._panels[rules].models.values()))
                if warning := self._panels[rules].check_its_pool():
                    self.notice(warning)
            panel = self._panels[rules] if sourcing.live else None
            pools = Pools(self.workspace, self.store, rules, sourcing, under_test, panel)
            self._sources[key] = (
                afresh(pools, panel) if panel and anew else answer_order(pools, panel)
            )
            self.budget.require_prices(self._sources[key].models)
            if (stand_in := self._sources[key].stand_in) and stand_in.stand_in.model.code:
                self.callback(stand_in.stand_in.model.code.close)
        return self._sources[key]

    def expect_models(self, models: Sequence[ModelRole]) -> None:
        """Check a panel's keys before the first new call, and close its code with the session."""
        self.budget.expect(models)
        for code in {model.code for model in models if model.code}:
            self.callback(code.close)

    def sources_of(self, spec: RunSpec) -> Sources:
        tested = spec.fork.changed.action if spec.fork else None
        return self.sources(spec.rules, spec.sourcing, tested, anew=spec.kind == "record")

    def logged(self, sources: Sources, source: AnswerSource | None = None) -> LoggedSource:
        """Return a source for answers outside a run, which saves in logs whatever it pays for."""
        self.budget.covers_one_start = True
        roles = tuple((model.role, model.setup.identity) for model in sources.models)
        logs = LogWriter(self.store, "ask", sources.pools.edition, shared_by=roles)
        return LoggedSource(self, logs, source or sources)

    # Recorders, and the cap

    def recorder(
        self,
        journal: Journal,
        models: Iterable[ModelRole] = (),
        lender: Callable[[], Lender | None] = lambda: None,
    ) -> Recorder:
        return Recorder(journal, self.budget, models, self._tables, lender)

    def replaying(self, played: Round) -> Recorder:
        """Return a recorder that serves a round's saved calls, and sends none."""
        journal = Journal(played, self.store.path(played.name))
        return Recorder(journal, self.budget, (), self._tables, may_pay=False)

    def count_earlier(self, held: Recording | Journal, models: Iterable[ModelRole]) -> None:
        """Count toward the cap all that earlier starts of this work paid and lost here."""
        self.budget.earlier += self.count_lost(held, models)

    def count_lost(self, held: Recording | Journal, models: Iterable[ModelRole]) -> float:
        """Hold room under the cap for the calls that were lost here, and return what was paid.

        Otherwise a command whose calls get lost would pass its cap again at each repeat.
        """
        if self.budget.cap is None:
            return 0
        journal = held if isinstance(held, Journal) else Journal(held, self.store.path(held.name))
        recorder, paid = self.recorder(journal, models), 0.0
        for place, calls in journal.http.calls.items():
            for call in calls:
                # Another round paid for a call that was borrowed or taken over.
                if not (call.borrowed or call.taken_from):
                    cost = recorder.price(place[1], call)
                    self.budget.learn(place, call, cost)
                    paid += cost or 0
        for (_, role), reported in journal.recording.reported.items():
            self.budget.learn_code(role, reported)
            paid += reported
        unsaved = journal.unsaved()
        for lost in journal.recording.lost:
            if isinstance(lost, Lost) or lost in unsaved:
                self.budget.recall_lost(lost.role, lost.cap)
        return paid

    @property
    def cap_to_go_on(self) -> dict[str, float]:
        """The higher `max_cost` to offer if the cap has stopped this command, as a keyword."""
        budget = self.budget
        if not (budget.cap and budget.halt and budget.halt.reason == "budget"):
            return {}
        return {"max_cost": higher_cap(budget.cap, budget.earlier + budget.spent)}

    def _count_run(self, run: Run, stored: Sequence[Round]) -> None:
        """Count a run's earlier spend toward the cap, with that of its experiment's other runs."""
        if self.budget.cap is None:
            return
        paid = self._paid_by_runs
        before = sum(paid.values())
        paid[run.name] = sum(self.count_lost(played, run.models) for played in stored)
        others = self.store.runs_of(run.spec.experiment) if run.spec.experiment else ()
        for name in others:
            if name not in paid and (other := self.store.summary(name)):
                paid[name] = sum(filter(None, other.paid)) - other.taken_cost
        self.budget.earlier += sum(paid.values()) - before

    @cached_property
    def _tables(self) -> dict[str, ModelRole]:
        """The models that a user's code may name."""
        return {
            name: replace(role_of(self.workspace, "guesser", config, ""), table=name)
            for name, config in self.workspace.config.guessers.items()
        }

    @cached_property
    def table_digests(self) -> dict[str, str]:
        return {name: digest(model.setup.model_dump(), 8) for name, model in self._tables.items()}

    # Runs

    def open(self, spec: RunSpec) -> Run:
        """Lock a run and check what is stored of it. A name with `ANY` is sought, or else drawn."""
        if ANY not in spec.name:
            self.store.refuse_a_taken_name(spec.name)
            self._enlist(spec.guesser)
            return self._add_run(lock_and_check(self, spec, self))
        self.lock_choice(digest([spec.key, self.sources_of(spec).described]))
        found = self.find(finding.namesakes(self.store, spec))
        return found[0] if found else self.open(spec.newly_named())

    def find(self, groups: Sequence[finding.Group]) -> list[Run] | None:
        """Open the one of these groups of stored runs that is this command's, if any is."""
        if groups:
            for spec in groups[0]:
                self._enlist(spec.guesser)
        found = finding.find(self, groups)
        return list(map(self._add_run, found)) if found else None

    def lock_choice(self, key: str) -> None:
        """Keep an equal command from choosing its runs, and so from beginning others."""
        what = "playing this very command"
        self.enter_context(locks.lock(self.workspace.root, f"choice-{key}", what=what))
        self.store.forget("")

    def _add_run(self, found: Resumable) -> Run:
        spec = found.spec
        self.sources_of(spec).load(spec.plan.subjects)
        run = Run(self, spec, found.stored)
        self.runs.append(run)
        locks.note_use(self.store.root, run.name)
        self._count_run(run, found.stored)
        self.notes += found.notes
        if spec.kind == "record" and set(spec.plan.rounds) - run.scores.keys():
            # Every new round needs the panel, so a missing key is told before a run is begun.
            for model in run.models:
                model.headers()
        names = {model.role: model.setup.model for model in run.models}
        if names.get("guesser", "") == names.get("stand_in"):
            self.notes.append(_SAME_MODEL.format(names["guesser"]))
        return run

    def moves(self, guesser: Guesser) -> Moves:
        return self._moves.setdefault(guesser.reply, Moves(self, guesser.reply))

    def probing(
        self,
        guesser: Guesser,
        played: Round,
        demand_guess: bool = False,
        *,
        replays: bool = False,
        may_pay: bool = True,
    ) -> Callable[[View], Awaitable[Reply]]:
        """Return a function that gets a Guesser's moves in a probe or a test of this round.

        New calls are saved in `probes/`. With `replays`, the round's own calls serve first.
        """
        self._enlist(guesser)
        journal = Journal(new_log("probe", played.header.subject, played.header.edition))
        if may_pay and (guesser.models or (guesser.may_pay and self._tables)):
            folder = digest(guesser.setup.path or guesser.setup.name)
            if guesser.models:
                folder = earlier.probe_name(guesser.setup, demand_guess)
            name = f"{folder}/{played.name}"
            self.lock(f"probe-{digest(name)}")
            journal = self.store.probe_journal(name, journal.recording)
        self.count_earlier(journal, guesser.models)
        lender = partial(Lender, self.store, [played.name] if replays else [])
        recorder = Recorder(journal, self.budget, guesser.models, self._tables, lender, may_pay)

        async def reply(view: View) -> Reply:
            self.budget.check()
            made = await recorder.attempt(lambda: guesser.reply(view, recorder))
            if isinstance(made, Paused):
                raise made
            return made

        return reply

    # Play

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
        self.wait_for(scheduling.each(items, work, self.jobs, self.budget, until_halted))

    def wait_for(self, work: Coroutine[object, object, None]) -> None:
        try:
            scheduling.run(work, self.budget)
        except KeyboardInterrupt:
            if not self.limits.survives_interrupt:
                raise
            self.budget.stop(Paused("interrupted", "interrupted"))
        if self.budget.error:
            raise self.budget.error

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
        for role in sorted(self.budget.unreported):
            self.notes.append(_UNREPORTED.format(role_name(role)))
        return Spent(
            spent=self.budget.known_spend,
            calls=self.budget.calls,
            lost_calls=self.budget.lost.total(),
            cached_share=self.budget.cached_share,
            omits_guesser=any(
                r.spec.guesser.may_pay and not r.has_recorded_calls for r in self.runs
            ),
            paused=dict(Counter(pauses).most_common()),
            notes=list(dict.fromkeys([*self.notes, *notes])),
            tracebacks=list(self._tracebacks)[:3],
            problems=self.store.problems,
        )

    # Guessers

    def _enlist(self, guesser: Guesser) -> None:
        """Get a Guesser ready to play, and have it closed with the session."""
        if any(guesser.reply is other.reply for other in self._guessers):
            return
        self._guessers.append(guesser)
        self.budget.expect(guesser.models)
        self.notes += guesser.notes
        self.callback(self.dismiss, guesser)
        if self.limits.cluster:
            if not isinstance(code := guesser.code, Function):
                raise HarnessError(
                    "--cluster takes a Python Guesser. Drop it, or raise --jobs instead."
                )
            code.remote = self._cluster.remote(code.function)

    def dismiss(self, guesser: Guesser) -> None:
        """End a Guesser's threads and processes, and refuse what a faulty command has played."""
        self._guessers = [other for other in self._guessers if other is not guesser]
        if not (code := guesser.code):
            return
        code.close()
        if code.has_spare_replies:
            played = [run for run in self.runs if run.spec.guesser.code is code and run.played]
            for folder in (self.store.folder / run.name for run in played):
                set_marks(folder, note=read_marks(folder).note or _MISPLACED, hidden=True)
            hidden = " The run that it played is now hidden." if played else ""
            raise HarnessError(_MISPLACED + hidden)

    @cached_property
    def _cluster(self) -> "Cluster":
        from harness.guessers.cluster import Cluster

        cluster = Cluster(self.limits.cluster or "")
        self.callback(cluster.close)
        # While one round waits for its ruling, another's move can use the worker.
        busy = 2 * cluster.threads()
        self.jobs = self.limits.jobs or max(self.jobs, busy)
        return cluster
