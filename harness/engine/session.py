"""One start of a command: its budget, its panel, its loaded pools, and the runs that it plays."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, count
from typing import TypeVar

from harness.answers.live import Afresh
from harness.answers.pools import Pools
from harness.answers.source import AnswerSource, Sourcing
from harness.engine import cluster, loop, resuming, runner
from harness.engine.logged import Logged
from harness.engine.sources import Sources
from harness.engine.spec import RunSpec
from harness.errors import HarnessError, Paused, Problem
from harness.game.canon import digest
from harness.game.records import Action
from harness.game.rules import Rules
from harness.guessers.guesser import Guesser
from harness.models.budget import Budget
from harness.models.recorder import Recorder, recorder_of_calls
from harness.models.roles import ModelRole
from harness.panel.panel import LivePanel
from harness.results import Result
from harness.scoring.scores import RunScore, scores_of
from harness.store import locks
from harness.store.cassette import Cassette
from harness.store.lines import Line
from harness.store.logs import LogWriter
from harness.store.marks import set_marks
from harness.store.recording import Round
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    max_cost: float | None = None
    """In US dollars, over all starts of the run."""
    jobs: int | None = None
    progress: Callable[[int, int, float | None], None] = lambda done, planned, spent: None
    """Is told the rounds done, the rounds to do, and this start's spend if it is known."""
    cluster: str | None = None
    """The address of a Dask scheduler, for offline work."""
    survives_interrupt: bool = False
    """After Ctrl-C, return the result so far. Otherwise `KeyboardInterrupt` is raised."""

    def __post_init__(self) -> None:
        if isinstance(self.jobs, int) and self.jobs < 0:
            raise HarnessError("--jobs must be at least 1.")


@dataclass(kw_only=True)
class Spent(Result):
    """What every command that can call a model reports."""

    spent: float | None
    """By this start, on the calls that the harness made."""
    calls: int
    lost_calls: int
    """Further calls, which got no whole reply and may have been billed."""
    cached_share: float | None = None
    """Of these calls' input tokens, where servers said."""
    paused: dict[str, int] = field(default_factory=dict)
    """Why rounds are unfinished, and how many for each reason."""
    notes: list[str]
    tracebacks: list[str]
    problems: list[Problem]


@dataclass(kw_only=True)
class Played(Spent):
    TABLE = "runs"

    runs: list[RunScore]

    @property
    def finished(self) -> bool:
        return bool(self.runs) and all(run.score is not None for run in self.runs)


class Session(ExitStack):
    """It holds the lock of each run that it has played, until it is closed."""

    def __init__(self, workspace: Workspace, limits: Limits | None = None) -> None:
        super().__init__()
        self.workspace, self.limits, self.store = workspace, limits or Limits(), workspace.store()
        self.budget = Budget(self.limits.max_cost)
        self.notes: list[str] = []
        self._tracebacks: dict[str, None] = {}
        self._panels: dict[str, LivePanel] = {}
        self._sources: dict[object, Sources] = {}
        self._ended: dict[str, set[str]] = {}
        self._done = self._planned = 0

    def panel(self, edition: Rules) -> LivePanel:
        if edition.name not in self._panels:
            self._panels[edition.name] = LivePanel(self.workspace, self.store, edition)
            self.budget.require_prices(self._panels[edition.name].models.values())
        return self._panels[edition.name]

    def sources(
        self, edition: Rules, sourcing: Sourcing, under_test: Action | None = None
    ) -> Sources:
        if (key := (edition, sourcing, under_test)) not in self._sources:
            panel = self.panel(edition) if sourcing.live else None
            pools = Pools(self.workspace, self.store, edition, sourcing, under_test, panel)
            self._sources[key] = Sources.of(pools, panel)
            self.budget.require_prices(self._sources[key].models)
        return self._sources[key]

    def sources_of(self, spec: RunSpec) -> Sources:
        return self.sources(
            spec.edition, spec.sourcing, spec.fork.changed.action if spec.fork else None
        )

    def outside_a_run(self, sources: Sources, *same_rounds: Round) -> Logged:
        same = {one.header.key: one for one in same_rounds}
        return self.logged(sources, sources.in_order(same))

    def logged(self, sources: Sources, source: AnswerSource) -> Logged:
        logs = LogWriter(self.store, "ask", sources.pools.edition)
        return Logged(self.workspace.subjects, logs, source, self.budget, sources.models)

    def recorders_outside_a_run(
        self, guesser: Guesser, rounds: Iterable[Round], demand_guess: bool = False
    ) -> dict[str, Recorder]:
        """For a Guesser in a probe or a test. A model's calls are saved in `probes/`."""
        servers = [model.server and model.server.base_url for model in guesser.models]
        name = digest([guesser.setup.model_dump(), servers, demand_guess])
        self.budget.require_prices(guesser.models)
        self.notes += guesser.notes
        self.callback(guesser.close)
        recorders = {}
        for played in rounds:
            empty = Round(played.header.model_copy(update={"guesser": guesser.setup}))
            path = self.workspace.root / "probes" / name / f"{played.name}.http.json"
            recorders[played.name] = recorder_of_calls(empty, self.budget, guesser.models, path)
            if guesser.models:
                self.lock(f"probe-{digest([name, played.name])}")
        return recorders

    def play(self, specs: Sequence[RunSpec]) -> list[RunSpec]:
        """Play what is unfinished of these runs, side by side. Returns them as they were named."""
        prepared = [self._prepare_named(spec) for spec in specs]
        self._planned += sum(len(rounds) for _, _, rounds in prepared)
        for panel in self._panels.values():
            panel.expect(sum(len(rounds) for _, _, rounds in prepared))
        if address := self.limits.cluster:
            with self.interruptible():
                for spec, source, rounds in prepared:
                    self._play_on_cluster(spec, source, rounds, address)
        else:
            queue = [(spec, source, one) for spec, source, rounds in prepared for one in rounds]
            self.each(queue, lambda item: self._play_round(*item))
        for spec, _, _ in prepared:
            self.store.forget(spec.name)
        return [spec for spec, _, _ in prepared]

    def each(
        self, items: Iterable[T], work: Callable[[T], Awaitable[None]], *, until_halted: bool = True
    ) -> None:
        jobs = self.limits.jobs or self.workspace.config.jobs
        with self.interruptible():
            loop.run(loop.each(items, work, jobs, self.budget, until_halted), self.budget)
        self.budget.refuse_if_unenforceable()

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            if not self.limits.survives_interrupt:
                raise
            self.budget.stop(Paused("interrupted", "interrupted"))

    def note(self, spec: RunSpec, note: str | None) -> None:
        if note is not None and (folder := self.store.folder / spec.name).exists():
            set_marks(folder, note=note)

    def lock(self, name: str) -> None:
        self.enter_context(locks.lock(self.workspace.root, name))

    def _prepare_named(self, spec: RunSpec) -> tuple[RunSpec, AnswerSource, list[Round]]:
        if not spec.generated:
            return spec, *self._prepare(spec)
        for name in chain([spec.name], (f"{spec.name}-{number}" for number in count(2))):
            if name not in self.store.removed():
                with suppress(resuming.Changed):
                    prepared = self._prepare(replace(spec, name=name))
                    return replace(spec, name=name, generated=False), *prepared
        raise AssertionError

    def _prepare(self, spec: RunSpec) -> tuple[AnswerSource, list[Round]]:
        source, fresh = self._planned_rounds(spec)
        for played in fresh:
            played.plan = spec.plan
        if spec.name in self._ended:
            # A later stage of a run that this session has checked, and holds the lock of.
            return source, [played for played in fresh if played.name not in self._ended[spec.name]]
        panel = self.panel(spec.edition) if spec.sourcing.live else None
        self.budget.require_prices(spec.guesser.models)
        if spec.name in self.store.removed():
            kept = f"{spec.name} was removed, and its rulings still answer under that name."
            raise HarnessError(f"{kept} Choose another.")
        self.callback(spec.guesser.close)
        with ExitStack() as held:
            held.enter_context(locks.lock(self.workspace.root, f"run-{spec.name}"))
            stored = [self.store.round(name) for name in self.store.names(spec.name)]
            rounds, notes = resuming.unfinished(
                spec, self.sources_of(spec).pools, stored, fresh, panel
            )
            self.enter_context(held.pop_all())
        self.notes += [*spec.guesser.notes, *notes]
        if rounds:
            # Again at the end, for the files that its moves have read.
            self.callback(spec.guesser.keep_source, self.store.folder / spec.name)
        for played in stored:
            self.budget.recall(played, self.store.http_path(played.name), self._models(spec))
        ended = [played for played in stored if played.end]
        self._ended[spec.name] = {played.name for played in ended}
        # Past the plan too: those rounds are in the score, and a sweep plans its first stage only.
        wanted = spec.plan.subjects
        rounds += [one for one in ended if one.header.subject_id in wanted and spec.to_judge(one)]
        return source, rounds

    def _planned_rounds(self, spec: RunSpec) -> tuple[AnswerSource, list[Round]]:
        subjects, plan = self.workspace.subjects, spec.plan
        if spec.kind == "record":
            panel = self.panel(spec.edition)
            return Afresh(panel), [
                spec.new_round(subjects[s], n, panel.id, None) for s, n in plan.rounds
            ]
        sources = self.sources_of(spec)
        pools = sources.load(plan.subjects)
        settings = {subject: sources.settings(subject) for subject in plan.subjects}
        source = sources.in_order(spec.same_rounds, spec.fork.changed if spec.fork else None)
        return source, [
            spec.new_round(subjects[s], n, pools[s], settings[s]) for s, n in plan.rounds
        ]

    def _models(self, spec: RunSpec) -> list[ModelRole]:
        return [*spec.guesser.models, *self.sources_of(spec).models]

    def _cassette(self, played: Round) -> Cassette:
        path = self.store.path(played.name)
        # A copy, so that the list of planned rounds does not grow to hold every turn played.
        return self.store.load(path) if path.exists() else self.store.create(played.copy())

    async def _play_round(self, spec: RunSpec, source: AnswerSource, planned: Round) -> None:
        cassette = self._cassette(planned)
        spec.guesser.keep_source(self.store.folder / spec.name)
        played, http_path = cassette.recording, self.store.http_path(planned.name)
        assert isinstance(played, Round)

        def append(line: Line) -> None:
            cassette.append(line)
            self.limits.progress(self._done, self._planned, self.budget.known_spend)

        recorder = Recorder(played, self.budget, self._models(spec), append, http_path)
        # An evaluation may never need its panel, so it tries the roles at its first miss.
        first = self.panel(spec.edition).try_roles if spec.kind == "record" else None
        to_judge = spec.to_judge(played)
        pause = await runner.play(played, recorder, spec.guesser, source, to_judge, first)
        if pause and played.end:
            self.notes.append(f"A guess is still unjudged: {pause.message}")
        self._played(played, pause)

    def _played(self, played: Round, pause: Paused | None) -> None:
        if not pause:
            self._ended[played.header.run].add(played.name)
        self.finished(pause)

    def _play_on_cluster(
        self, spec: RunSpec, source: AnswerSource, rounds: Sequence[Round], address: str
    ) -> None:
        if self.sources_of(spec).models:
            raise HarnessError(
                "--cluster serves offline work. Drop it, or drop --live and --stand-in."
            )
        work = partial(runner.play_in_memory, spec.guesser, source)
        for played, (lines, pause) in cluster.spread(address, spec.guesser, work, rounds):
            cassette = self._cassette(played)
            for line in lines:
                cassette.append(line)
            self._played(played, pause)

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

    def played(self, specs: Sequence[RunSpec]) -> Played:
        names = [spec.name for spec in specs]
        runs = scores_of(self.workspace, self.store, names)
        pauses = (
            why for run in filter(None, map(self.store.summary, names)) for why in _pauses(run)
        )
        return Played(**vars(self.spent(pauses)), runs=runs)


def _pauses(run: RunSummary) -> Iterator[str]:
    for key in run.planned:
        if not (one := run.rounds.get(key)):
            yield "not started"
        elif not one.outcome:
            pause = one.pause
            yield "cut off" if not pause else "a miss" if pause.reason == "miss" else pause.message
