"""A run, reduced to what its score needs. Outcomes are recomputed from the turns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from statistics import fmean

from harness.game.editions import TARGETS
from harness.game.names import slug
from harness.game.records import Action, Outcome
from harness.game.rules import points
from harness.runs.playback import Diverged, recompute
from harness.scoring.statistics import Interval
from harness.store.costs import round_costs
from harness.store.lines import AnswerSettings, Costs, Header, Pause, Plan
from harness.store.recording import Round
from harness.workspace.shelf import Shelf

Slot = tuple[str, int]
"""A subject's id and a round number."""


@dataclass(frozen=True, slots=True)
class RoundResult:
    name: str
    outcome: Outcome | None
    points: int | None
    count: int
    replies: int
    violations: int
    costs: Costs
    pause: Pause | None
    unanswered: Action | None


@dataclass
class RunResult:
    """One run's rounds, by slot."""

    header: Header
    """The first round's, for what the rounds share."""
    rounds: dict[Slot, RoundResult] = field(default_factory=dict)
    matches: Counter[str] = field(default_factory=Counter)
    """Answers by where they came from; `new` counts new rulings."""
    panels: set[str] = field(default_factory=set)
    pools: set[str] = field(default_factory=set)
    codes: set[str] = field(default_factory=set)
    expected_wrong: float = 0
    lost_calls: int = 0
    _plans: set[Plan] = field(default_factory=set)
    _targets: dict[str | None, str] = field(default_factory=dict)

    def add(self, played: Round) -> None:
        header = played.header
        outcome = recompute(played, header.edition)
        self.rounds[header.subject_id, header.number] = RoundResult(
            name=played.name,
            outcome=outcome,
            points=points(header.edition, outcome) if outcome else None,
            count=played.count,
            replies=len(played.replies),
            violations=played.violations,
            costs=round_costs(played),
            pause=played.pause,
            unanswered=played.unanswered if played.pause else None,
        )
        self.lost_calls += len(played.lost)
        self._plans.add(header.plan)
        self._targets[header.subject.target_id] = header.subject_id
        self.pools.update(filter(None, [header.pool]))
        self.codes.update(reply.code for reply in played.replies if reply.code)
        for _, _, ruling in played.ruled():
            reuse = ruling.reuse
            self.matches[reuse.match if reuse else "new"] += 1
            self.panels.update(filter(None, [ruling.panel]))
            self.pools.update(filter(None, [ruling.pool]))
            if reuse:
                self.panels.update(source.panel for source in reuse.sources)
                self.expected_wrong += 0 if reuse.confidence is None else 1 - reuse.confidence

    @property
    def planned(self) -> list[Slot]:
        """Imported plans name subjects by Deep20Bench's ids."""
        ids = {target: slug(name) for target, name in TARGETS.items()} | self._targets
        slots = {
            (ids.get(subject, subject), number)
            for plan in self._plans
            for subject, number in plan.rounds
        }
        return sorted(slots | self.rounds.keys())

    @property
    def settings(self) -> AnswerSettings | None:
        """As the run began, and with --goldens if a resume brought that in."""
        began = self.header.answers
        return (
            began.model_copy(update={"goldens": True})
            if began and self.matches["golden"]
            else began
        )

    def points(self, slot: Slot) -> int | None:
        return self.rounds[slot].points if slot in self.rounds else None

    def bounds(self, slot: Slot) -> Interval:
        """The best and the worst that a round can still score."""
        if (scored := self.points(slot)) is not None:
            return scored, scored
        resumable = slot in self.rounds and not self.header.origin
        return self.rounds[slot].count if resumable else 0, self.header.edition.failure_score


def by_subject(slots: Iterable[Slot], value: Callable[[Slot], float]) -> dict[str, list[float]]:
    strata = defaultdict(list)
    for slot in slots:
        strata[slot[0]].append(value(slot))
    return strata


def mean_bounds(slots: list[Slot], bounds: Callable[[Slot], Interval]) -> Interval:
    """The mean of subject means, at each end of the rounds' bounds."""
    low = by_subject(slots, lambda slot: bounds(slot)[0])
    high = by_subject(slots, lambda slot: bounds(slot)[1])
    return fmean(map(fmean, low.values())), fmean(map(fmean, high.values()))


def read_runs(
    shelf: Shelf, runs: Iterable[str], watch: Callable[[Round], None] = lambda played: None
) -> Iterator[RunResult]:
    """Each run that has a round. `watch` sees every round that counts."""
    for run in runs:
        result: RunResult | None = None
        for played in shelf.rounds(shelf.paths(run)):
            if played.header.kind == "ask":
                watch(played)
                continue
            begun = result or RunResult(played.header)
            try:
                begun.add(played)
            except Diverged as error:
                message = f"diverges at turn {error.divergence.turn}. See `harness replay {run}`."
                if played.header.origin:
                    message += " If its source was damaged, delete it and import a good copy."
                shelf.leave_out(shelf.path(played.name), message)
            else:
                result = begun
                watch(played)
        if result:
            yield result
