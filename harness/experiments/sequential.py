"""These rules say when a staged sweep drops a variant or stops. Lower scores are better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, sqrt
from typing import Literal

from harness.scoring.sample import Resolution, Sample, Scores
from harness.scoring.statistics import z_score
from harness.store.plans import Plan

MOST_ROUNDS = 50
"""A contest plays at most this many rounds of each subject, unless the user asks for more."""
_FIRST_SUBJECTS = 16
_FEWEST_ROUNDS = 12
"""A look at fewer rounds could decide next to nothing, and would use up some of the risk."""
_GROWTH = 1.4
_FALSE_WINNERS = 0.05
_DROP_TAIL = 0.005
"""A drop takes a looser test than a win, because dropping one variant makes no other the winner."""
HOPE = 0.01
"""A sweep is hopeless once no variant has this chance of winning by its last stage."""

RunScores = Mapping[str, Scores]
"""Each run's name maps to the scores of its finished rounds."""
Status = Literal["playing", "decided", "hopeless", "maximum"]


@dataclass(frozen=True)
class Decision:
    status: Status
    stage: Plan
    """The runs in `level` must play this stage next, or have played it if the sweep has ended."""
    level: tuple[str, ...]
    """These runs are still in, and the best comes first."""
    reached: Mapping[str, Plan] = field(default_factory=dict)
    """Each run's name maps to the last stage on which it was judged."""
    resolution: Resolution | None = None
    """The resolution is for the best two runs. A winner, or too few rounds, leaves it None."""

    @property
    def winner(self) -> str | None:
        return self.level[0] if self.status == "decided" else None


def most_rounds(subjects: int, in_all: int) -> int:
    """Return the rounds of each subject that make about `in_all`."""
    return min(MOST_ROUNDS, ceil(in_all / subjects))


@dataclass(frozen=True)
class Contest:
    """In a contest, runs play the same rounds in stages, with a look at the scores after each."""

    subjects: tuple[str, ...]
    most: int
    """A run plays at most this many rounds of each subject."""
    worst: float
    """A lost round has this score."""
    shares_luck: bool = False

    @cached_property
    def stages(self) -> list[Plan]:
        """Stages add subjects before they add rounds, so that a verdict is about many."""
        sizes, subjects, rounds = [], _FIRST_SUBJECTS, 1
        while subjects < len(self.subjects) / sqrt(_GROWTH):
            sizes.append((subjects, 1))
            subjects = ceil(_GROWTH * subjects)
        while rounds < self.most:
            if rounds * len(self.subjects) >= _FEWEST_ROUNDS:
                sizes.append((len(self.subjects), rounds))
            rounds = ceil(_GROWTH * rounds)
        return [self.stage(*size) for size in (*sizes, (len(self.subjects), self.most))]

    def stage(self, subjects: int, rounds: int) -> Plan:
        return Plan(subjects=self.subjects[:subjects], numbers=tuple(range(1, rounds + 1)))

    def tail(self, stage: Plan, risk: float) -> float:
        """Return one look's share of a risk. The last look gets half of it."""
        if not (earlier := len(self.stages) - 1):
            return risk
        return risk / 2 if stage == self.stages[-1] else risk / 2 / earlier

    def gaps(self, a: Scores, b: Scores, stage: Plan) -> Sample:
        """Return B minus A, on that stage's rounds alone."""
        keys = stage.rounds
        first, second = ({key: scores[key] for key in keys} for scores in (a, b))
        return Sample.of_gaps(first, second, self.worst, self.shares_luck)

    def tail_between(self, stage: Plan, runs: int, *, baseline: bool = False) -> float:
        """Return the risk that a sweep takes on one gap. A baseline gets a single look."""
        risk = _FALSE_WINNERS / runs
        return risk if baseline else self.tail(stage, risk)

    def decide(self, scores: RunScores, baseline: str | None = None) -> Decision:
        """Decide what to play next, or how the sweep ended.

        Every look is taken again from the first, each on its own rounds only, so that neither an
        interruption nor rounds played beyond a stage can change a decision.
        """
        if baseline:
            return self._decide_against(scores, baseline)
        decision = Decision("playing", self.stages[0], tuple(scores))
        for stage in self.stages:
            decision = replace(decision, stage=stage)
            if not has_played(scores, decision.level, stage):
                break
            if (decision := self._look(scores, decision)).status != "playing":
                break
        return decision

    def baseline_stage(self, scores: RunScores, baseline: str) -> Plan:
        """Return the rounds on which variants meet a baseline, which are those it has played."""
        plans = (self.stage(len(self.subjects), n) for n in range(self.most, 0, -1))
        return next((p for p in plans if has_played(scores, [baseline], p)), self.stages[0])

    def _decide_against(self, scores: RunScores, baseline: str) -> Decision:
        """Decide a sweep in which one run is a baseline, which cannot be played further.

        The variants are first set against each other. Those left then meet the baseline in one
        look, on its rounds. A winner must pass both tests, so false winners are no more frequent.
        """
        variants = {name: own for name, own in scores.items() if name != baseline}
        shared = self.baseline_stage(scores, baseline)
        among = Decision("decided", shared, tuple(variants))
        among = self.decide(variants) if len(variants) > 1 else among
        if among.status == "playing":
            return among
        if not has_played(scores, (*among.level, baseline), shared):
            return replace(among, status="playing", stage=shared)
        met = dict.fromkeys((*among.level, baseline), shared)
        among = replace(among, reached={**met, **among.reached})
        tail = self.tail_between(shared, len(scores), baseline=True)
        best = self.gaps(scores[baseline], scores[among.level[0]], shared)
        if _is_gain(best, tail):
            return among
        if all(_is_gain(self.gaps(scores[n], scores[baseline], shared), tail) for n in among.level):
            return replace(among, status="decided", level=(baseline,), resolution=None)
        level = (*among.level, baseline)
        if not among.winner:
            return replace(among, level=level)
        return Decision("maximum", shared, level, among.reached, best.resolution(tail))

    def _look(self, scores: RunScores, before: Decision) -> Decision:
        stage = before.stage
        keys, tail = stage.rounds, self.tail_between(stage, len(scores))
        # Totals are exact, so equal variants tie, and the one that was given first then leads.
        leader, *rivals = sorted(before.level, key=lambda n: sum(scores[n][key] for key in keys))
        leads = {name: self.gaps(scores[name], scores[leader], stage) for name in rivals}
        unbeaten = [name for name in rivals if not _is_gain(leads[name], tail)]
        # The best rival stays until it is beaten outright, so that nobody wins by drops alone.
        kept = [name for name in unbeaten[1:] if not _is_gain(leads[name], _DROP_TAIL)]
        level = leader, *unbeaten[:1], *kept
        reached = {**before.reached, **dict.fromkeys(before.level, stage)}
        if not unbeaten:
            return Decision("decided", stage, level, reached)
        status: Status = "maximum"
        if stage != self.stages[-1]:
            status = "playing" if self._has_hope(leads[level[1]], len(scores)) else "hopeless"
        return Decision(status, stage, level, reached, leads[level[1]].resolution(tail))

    def _has_hope(self, lead: Sample, runs: int) -> bool:
        """Tell whether luck in the remaining rounds could part the best two by the last look."""
        done = len(lead.values) / (len(self.subjects) * self.most)
        lucky = abs(lead.mean) + z_score(HOPE) * lead.error() * sqrt(1 - done)
        return lucky > lead.least_gap(self.tail_between(self.stages[-1], runs), 1 / done)


def has_played(scores: RunScores, names: Sequence[str], stage: Plan) -> bool:
    return all(key in scores[name] for key in stage.rounds for name in names)


def _is_gain(gaps: Sample, tail: float) -> bool:
    """Tell whether B is better than A, by more than noise."""
    return gaps.mean < 0 and bool((found := gaps.interval(tail)) and found[1] < 0)
