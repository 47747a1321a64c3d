"""Where a sweep stands, from its runs as they are on disk."""

from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from harness.phrases import one_line
from harness.scoring.comparison import Undecided
from harness.scoring.scores import cut_at
from harness.scoring.sequential import Status, decide, decide_against
from harness.scoring.statistics import Interval, stratified_mean
from harness.store.store import Store
from harness.store.summaries import RunSummary
from harness.store.sweeps import SweepPlan

State = Literal["winner", "level", "dropped"]


@dataclass(frozen=True)
class Variant:
    params: dict[str, JsonValue]
    run: str
    score: float | None
    """Over the first `rounds` rounds of each subject. None while any that it began is open."""
    ci: Interval | None
    rounds: int
    turns: int
    estimate: bool
    state: State
    baseline: bool

    @property
    def label(self) -> str:
        said = one_line(" ".join(f"{name}={value}" for name, value in self.params.items()))
        return "the baseline" if self.baseline else said or "the Guesser"


@dataclass(kw_only=True)
class Standings:
    sweep: str
    variants: list[Variant]
    """Those still in come first, the best at the top."""
    winner: dict[str, JsonValue] | None
    status: Status
    stage: int
    """Rounds of each subject that those still in have reached, or must reach next."""
    most: int
    cap: int | None
    undecided: Undecided | None
    """For the best two, while there is no winner."""

    @property
    def verdict(self) -> str:
        if self.winner is not None:
            return f"The winner on these subjects is {self.variants[0].label}."
        level = "; ".join(one.label for one in self.variants if one.state == "level")
        why = {
            "playing": "The sweep is unfinished, so there is no winner yet",
            "hopeless": f"No winner, and none is likely within {self.most} rounds of each subject",
            "maximum": f"No winner after {self.stage} rounds of each subject",
        }
        return f"{why[self.status]}. Still level: {level}."


def standings(plan: SweepPlan, store: Store) -> Standings:
    params = dict(plan.variants)
    if plan.against:
        params[plan.against] = {"against": plan.against}
    runs = {name: cut_at(run, plan.cap) for name in params if (run := store.summary(name))}
    scores = {name: _scores(runs.get(name), plan) for name in params}
    failure = max((run.header.edition.failure_score for run in runs.values()), default=0)
    if plan.against:
        decision = decide_against(scores, plan.against, plan.subjects, failure, plan.most)
    else:
        decision = decide(scores, plan.subjects, failure, plan.most)

    def variant(name: str) -> Variant:
        rounds, run = min(map(len, scores[name].values())), runs.get(name)
        rounds = min(rounds, plan.most)
        # Another sweep may have left the run with open rounds that are no part of this one.
        begun = run.rounds.items() if run else ()
        own = (one for (subject, n), one in begun if subject in plan.subjects and n <= plan.most)
        whole = rounds and all(one.outcome for one in own)
        strata = [list(scores[name][subject].values())[:rounds] for subject in plan.subjects]
        mean = stratified_mean(strata) if whole else None
        state: State = "dropped" if name in decision.dropped else "level"
        return Variant(
            params=params[name],
            run=name,
            score=mean.value if mean else None,
            ci=mean.ci if mean else None,
            rounds=rounds,
            turns=sum(one.replies for one in run.rounds.values()) if run else 0,
            estimate=bool(plan.cap or (run and run.estimates)),
            state="winner" if name == decision.winner else state,
            baseline=name == plan.against,
        )

    others = [variant(name) for name in params if name not in decision.level]
    others.sort(key=lambda one: (one.state == "dropped", -one.rounds, one.score or 0))
    best = [runs[name] for name in decision.level[:2] if name in runs]
    undecided = None
    if could := decision.resolution:
        undecided = Undecided.of(could.detectable, decision.more_rounds, best, len(plan.subjects))
    return Standings(
        sweep=plan.name,
        variants=[*map(variant, decision.level), *others],
        winner=params[decision.winner] if decision.winner else None,
        status=decision.status,
        stage=decision.rounds,
        most=plan.most,
        cap=plan.cap,
        undecided=undecided,
    )


def _scores(run: RunSummary | None, plan: SweepPlan) -> dict[str, dict[int, float]]:
    """Each subject's rounds up to the first open one."""
    found: dict[str, dict[int, float]] = {subject: {} for subject in plan.subjects}
    for subject, scores in found.items():
        while run and (points := run.points((subject, len(scores) + 1))) is not None:
            scores[len(scores) + 1] = points
    return found
