"""A sweep's standings are worked out from its runs as they are on disk."""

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
    """The score is on the variant's last finished stage, and is None until there is one."""
    ci: Interval | None
    rounds: int
    """That stage has this many rounds of each subject."""
    subjects: int
    turns: int
    """The turns are that stage's alone, since rounds that were begun early depend on timing."""
    estimate: bool
    state: State
    baseline: bool

    @property
    def shown(self) -> str:
        about = "≈" if self.estimate else ""
        return "unfinished" if self.score is None else f"{about}{self.score:.2f}"

    @property
    def label(self) -> str:
        said = one_line(" ".join(f"{name}={value}" for name, value in self.params.items()))
        return "the baseline" if self.baseline else said or "the Guesser"


@dataclass(kw_only=True)
class Standings:
    sweep: str
    guesser: str | None
    at: datetime | None
    """The first round of the sweep's newest run began at this time."""
    variants: list[Variant]
    """The variants that are still in come first, with the best at the top."""
    winner: dict[str, JsonValue] | None
    status: Status
    stage: int
    """The variants still in have reached this many rounds of each subject, or must do so next."""
    subjects: tuple[str, ...]
    """That stage has these subjects."""
    most: int
    cap: int | None
    on_stand_in: bool
    hedge: str | None
    """A hedge, such as "on the stand-in", is set where a lead is not one panel's verdict."""
    shares_luck: bool
    """Each round number was counted as one observation."""
    other_names: OtherNames | None
    gap: float | None
    """The gap is the first variant's score minus the second's, on the rounds that judged both."""
    undecided: Undecided | None
    """While there is no winner, this field says what would part the best two."""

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
        level = "; ".join(variant.label for variant in self.variants if variant.state == "level")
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
                f"{variant.label}\n  {variant.run}",
                variant.shown,
                span(variant.ci),
                f"{variant.subjects} × {variant.rounds}",
                "leads" if variant.state == "winner" and self.hedge else variant.state,
            )
            for variant in self.variants
        ]
        interval = f">Range {ON_STAND_IN}" if self.on_stand_in else ">95% interval"
        columns = ["Variant and its run", ">Score", interval, ">Subjects × rounds", ""]
        yield from (Line(self.verdict, "strong"), "")
        yield Table("Questions needed (lower is better)", columns, rows)
        if self.undecided:
            yield str(self.undecided)
        if self.on_stand_in and any(
            variant.baseline and not variant.estimate for variant in self.variants
        ):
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
    """Return the rounds that make each finished variant's score. Its other rounds were spare."""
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
    """Return the sweep's last look at two of its runs, if it has taken one."""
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
    best, second = (entry.run for entry in variants[:2])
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
        guesser=", ".join(dict.fromkeys(header.guesser.name or "" for header in headers)) or None,
        at=max((header.at for header in headers if header.at), default=None),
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
