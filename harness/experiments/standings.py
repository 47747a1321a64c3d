"""Where a sweep stands, from its runs as they are on disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from harness.experiments.plans import SweepPlan
from harness.experiments.sequential import Contest, RunScores, Status, has_played
from harness.phrases import one_line, plural, span
from harness.results import Block, Line, Table
from harness.scoring.comparing import StoppingRule
from harness.scoring.comparison import Undecided
from harness.scoring.doubts import SHARED_LUCK
from harness.scoring.other_names import OtherNames
from harness.scoring.sample import Sample, scores_of, shares_luck
from harness.scoring.scores import MAY_DISAGREE, ON_SHARED_TOKENS, ON_STAND_IN, cut_at, hedge_of
from harness.scoring.statistics import Interval
from harness.store import earlier
from harness.store.plans import Plan
from harness.store.store import Store
from harness.store.summaries import RunSummary

State = Literal["winner", "level", "dropped"]


@dataclass(frozen=True)
class Variant:
    params: dict[str, JsonValue]
    run: str
    score: float | None
    """On the last stage that it finished. It is None until it has finished one."""
    ci: Interval | None
    rounds: int
    """Of each subject, in that stage."""
    subjects: int
    turns: int
    """In that stage. Rounds that were begun early are left out, since they depend on timing."""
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
    guesser: str | None
    at: datetime | None
    """When the first round of its newest run began."""
    variants: list[Variant]
    """Those still in come first, the best at the top."""
    winner: dict[str, JsonValue] | None
    status: Status
    stage: int
    """Rounds of each subject that those still in have reached, or must reach next."""
    subjects: tuple[str, ...]
    """Those of that stage."""
    most: int
    cap: int | None
    on_stand_in: bool
    hedge: str | None
    """Such as "on the stand-in", where a lead is not one panel's verdict."""
    shares_luck: bool
    """Each round number counted as one observation."""
    other_names: OtherNames | None
    gap: float | None
    """The first variant's score minus the second's, on the rounds that both were judged on."""
    undecided: Undecided | None
    """For the best two, while there is no winner."""

    @property
    def verdict(self) -> str:
        if self.winner is not None:
            label, runner_up = (variant.label for variant in self.variants[:2])
            ahead = f"ahead of {runner_up} by {abs(self.gap or 0):.2f} questions"
            if self.variants[0].baseline:
                doubt = f" {MAY_DISAGREE[self.hedge]}" if self.hedge else ""
                return f"No variant beats the baseline, which is {ahead}.{doubt}"
            if self.hedge:
                return f"{label} leads {self.hedge}, {ahead}. {MAY_DISAGREE[self.hedge]}"
            return f"The winner on these subjects is {label}. It is {ahead}."
        level = "; ".join(one.label for one in self.variants if one.state == "level")
        rounds = f"{plural(self.most, 'round')} of each subject"
        why = {
            "playing": "The sweep is unfinished, so there is no winner yet",
            "hopeless": f"No winner, and none is likely within {rounds}",
            "maximum": f"No winner after {plural(self.stage, 'round')} of each subject",
        }
        return f"{why[self.status]}. Still level: {level}."

    def standing_blocks(self) -> Iterator[Block]:
        rows = [
            (
                f"{one.label}\n  {one.run}",
                "unfinished" if one.score is None else f"{'≈' * one.estimate}{one.score:.2f}",
                span(one.ci),
                f"{one.subjects} × {one.rounds}",
                "leads" if one.state == "winner" and self.hedge else one.state,
            )
            for one in self.variants
        ]
        interval = f">Range {ON_STAND_IN}" if self.on_stand_in else ">95% interval"
        columns = ["Variant and its run", ">Score", interval, ">Subjects × rounds", ""]
        yield from (Line(self.verdict, "strong"), "")
        yield Table("Questions needed (lower is better)", columns, rows)
        if self.undecided:
            yield str(self.undecided)
        if self.on_stand_in and any(one.baseline and not one.estimate for one in self.variants):
            yield Line("The baseline never met the stand-in, whose mistakes cost turns.", "caution")
        if self.shares_luck and self.winner is None:
            yield Line(SHARED_LUCK.sentence, "caution")
        if self.other_names:
            yield Line(str(self.other_names), "caution")
        if self.cap:
            yield f"Rounds were ended at turn {self.cap}, so full rounds would score higher."


def counts_tokens(variants: Iterable[RunSummary]) -> bool:
    """A sweep of an earlier release stopped by a rule that ignored shared tokens, and keeps it."""
    headers = (played.header for run in variants for played in run.rounds.values())
    return all(map(earlier.counts_shared_tokens, headers))


def judged_rounds(store: Store, name: str, plan: SweepPlan) -> dict[str, Plan]:
    """The rounds that make each variant's score, once it plays no more. Others were spare."""
    _, scores, contest = _contested(plan, store)
    decision = contest.decide(scores, plan.against)
    playing = decision.level if decision.status == "playing" else ()
    done = plan.variants.keys() - playing
    return {run: stage for run, stage in decision.reached.items() if run in done}


def _contested(plan: SweepPlan, store: Store) -> tuple[dict[str, RunSummary], RunScores, Contest]:
    names = [*plan.variants, *filter(None, [plan.against])]
    runs = {name: cut_at(run, plan.cap) for name in names if (run := store.summary(name))}
    scores = {name: scores_of(runs[name]) if name in runs else {} for name in names}
    worst = max((run.header.edition.failure_score for run in runs.values()), default=0)
    tokens = counts_tokens(runs[name] for name in plan.variants if name in runs)
    shared = any(shares_luck(run, tokens=tokens) for run in runs.values())
    return runs, scores, Contest(plan.subjects, plan.most, worst, shared)


def sweep_rule(plan: SweepPlan, store: Store, a: str, b: str) -> StoppingRule | None:
    """The sweep's last look at two of its runs, if it has taken one."""
    _, scores, contest = _contested(plan, store)
    decision = contest.decide(scores, plan.against)
    stage = _shared_stage(decision.reached.get(a), decision.reached.get(b))
    if plan.against in (a, b):
        met = contest.baseline_stage(scores, plan.against)
        stage = met if has_played(scores, (a, b), met) else stage
        runs, is_baseline = len(scores), True
    else:
        runs, is_baseline = len(plan.variants), False
    if not (stage and has_played(scores, (a, b), stage)):
        return None
    tail = contest.tail_between(stage, runs, baseline=is_baseline)
    return StoppingRule("sweep", stage, tail, contest.shares_luck)


def standings(plan: SweepPlan, store: Store) -> Standings:
    params = dict(plan.variants)
    if plan.against:
        params[plan.against] = {"against": plan.against}
    runs, scores, contest = _contested(plan, store)
    decision = contest.decide(scores, plan.against)
    reached = decision.reached

    def variant(name: str) -> Variant:
        run, stage, sample = runs.get(name), reached.get(name), None
        if stage:
            own = {key: scores[name][key] for key in stage.rounds}
            sample = Sample.of_scores(own, contest.worst, contest.shares_luck)
        is_in = name in decision.level or name not in reached
        return Variant(
            params=params[name],
            run=name,
            score=sample.mean if sample else None,
            ci=sample.score_interval() if sample else None,
            rounds=len(stage.numbers) if stage else 0,
            subjects=len(stage.subjects) if stage else 0,
            turns=sum(run.rounds[key].replies for key in stage.rounds) if run and stage else 0,
            estimate=bool(plan.cap or (run and run.estimates)),
            state="winner" if name == decision.winner else "level" if is_in else "dropped",
            baseline=name == plan.against,
        )

    others = [variant(name) for name in params if name not in decision.level]
    others.sort(key=lambda v: (v.state == "dropped", -v.rounds * v.subjects, v.score or 0))
    variants = [*map(variant, decision.level), *others]
    best, second = (one.run for one in variants[:2])
    both = _shared_stage(reached.get(best), reached.get(second))
    undecided = None
    if could := decision.resolution:
        pair = [runs[best], runs[second]]
        undecided = Undecided.of(could, pair, len(plan.subjects), variants[0].label)
    headers = [runs[name].header for name in plan.variants if name in runs]
    is_shared = len(plan.subjects) > 1 and any(map(shares_luck, runs.values()))
    ignored_tokens = is_shared and not contest.shares_luck
    return Standings(
        sweep=plan.name,
        guesser=", ".join(dict.fromkeys(one.guesser.name or "" for one in headers)) or None,
        at=max((one.at for one in headers if one.at), default=None),
        variants=variants,
        winner=params[decision.winner] if decision.winner else None,
        status=decision.status,
        stage=len(decision.stage.numbers),
        subjects=decision.stage.subjects,
        most=plan.most,
        cap=plan.cap,
        on_stand_in=any(run.on_stand_in for run in runs.values()),
        hedge=hedge_of(runs.values()) or (ON_SHARED_TOKENS if ignored_tokens else None),
        shares_luck=is_shared and not ignored_tokens,
        other_names=OtherNames.of(*runs.values()),
        gap=contest.gaps(scores[second], scores[best], both).mean if both else None,
        undecided=undecided,
    )


def _shared_stage(a: Plan | None, b: Plan | None) -> Plan | None:
    """Stages only grow, so the smaller one lies within the other."""
    return min(a, b, key=lambda stage: len(stage.rounds)) if a and b else None
