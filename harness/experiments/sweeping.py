"""These are a sweep's steps, from its grid of variants to its stored plan and its play."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

from harness.engine.planning import Evaluation
from harness.engine.run import Run
from harness.engine.session import Session
from harness.engine.spec import RunSpec, round_numbers
from harness.errors import HarnessError
from harness.experiments.confirming import ConfirmationTrial, in_random_order
from harness.experiments.plans import SweepPlan
from harness.experiments.sequential import Contest, Decision, RunScores, most_rounds
from harness.experiments.stages import play_in_stages, will_share_luck
from harness.experiments.standings import Standings, counts_tokens
from harness.game.canon import digest
from harness.guessers.guesser import GuesserSpec
from harness.guessers.params import without_numpy
from harness.phrases import some
from harness.scoring.sample import scores_of
from harness.scoring.scores import cut_at
from harness.store.plans import Plan
from harness.store.summaries import RunSummary
from harness.workspace.subjects import HELD_OUT
from harness.workspace.workspace import Workspace

MOST_VARIANTS = 64
NO_BASELINE = "A baseline cannot play new rounds, so give its Guesser as the first variant."
_ROUNDS_IN_ALL = 700
"""A variant plays about this many rounds by default. Real models show a gap of two in half."""
_MOST_IN_ALL = 900
"""Rounding up to whole rounds of each subject never takes the default past this."""


def rounds_to_choose_on(
    workspace: Workspace, plan: Plan, asked: list[str], rounds: int | None
) -> Plan:
    held = {
        subject for subject in plan.subjects if workspace.subjects.split_of(subject) == HELD_OUT
    }
    if held and (asked or held == set(plan.subjects)):
        raise HarnessError(
            f"A sweep never chooses on `{HELD_OUT}` subjects: {some(sorted(held))}. "
            "Sweep on others, and add --confirm to try the winner on these."
        )
    subjects = in_random_order(set(plan.subjects) - held)
    if rounds is None:
        subjects = subjects[:_ROUNDS_IN_ALL]
        rounds = min(most_rounds(len(subjects), _ROUNDS_IN_ALL), _MOST_IN_ALL // len(subjects))
    return Plan(subjects=subjects, numbers=round_numbers(rounds))


def open_sweep(
    session: Session, specs: list[RunSpec], labels: list[dict[str, Any]]
) -> tuple[SweepPlan, list[Run]]:
    """Open an equal stored sweep, whatever the order of its variants, or else a new one."""
    first, named = specs[0], [spec.newly_named() for spec in specs]
    new = SweepPlan(
        variants={spec.name: label for spec, label in zip(named, labels, strict=True)},
        subjects=first.plan.subjects,
        most=len(first.plan.numbers),
        against=first.against,
        cap=first.cap,
    )
    keys = sorted(spec.key for spec in specs)
    session.lock_choice(digest([new.design, keys, session.sources_of(first).described]))
    saved = SweepPlan.saved(session.store.root, session.store.problems)
    equal = {plan.name: plan for plan in saved if plan.design == new.design}

    def specs_of(plan: SweepPlan) -> list[RunSpec]:
        runs = {digest(label): run for run, label in plan.variants.items()}
        rounds = first.plan.model_copy(update={"subjects": plan.subjects})
        return [
            replace(spec, name=runs[digest(label)], experiment=plan.name, plan=rounds)
            for spec, label in zip(specs, labels, strict=True)
        ]

    if runs := session.find([specs_of(plan) for plan in equal.values()]):
        names = {run.name for run in runs}
        return next(plan for plan in equal.values() if plan.variants.keys() == names), runs
    runs = list(map(session.open, specs_of(new)))
    new.save(session.store.root)
    return new, runs


def play_sweep(
    session: Session, plan: SweepPlan, runs: list[Run], baseline: RunSummary | None
) -> None:
    tokens = counts_tokens(filter(None, map(session.store.summary, plan.variants)))
    shared = will_share_luck(session, runs, baseline, tokens)
    contest = Contest(plan.subjects, plan.most, runs[0].spec.rules.failure_score, shared)
    theirs = {baseline.header.run: scores_of(cut_at(baseline, plan.cap))} if baseline else {}

    def decide(own: RunScores) -> Decision:
        # A tie goes to the variant that came first, which is a matter of the stored order.
        return contest.decide({name: own[name] for name in plan.variants} | theirs, plan.against)

    play_in_stages(session, runs, decide, contest.stages)


def trial_of(session: Session, stood: Standings, runs: list[Run]) -> ConfirmationTrial | str:
    """Return the leader's trial against the first variant or the runner-up, or why it has none."""
    if stood.status == "playing":
        return "The sweep must finish before its winner can be confirmed."
    leader, *others = stood.variants
    if leader.baseline or not (others := [variant for variant in others if not variant.baseline]):
        return NO_BASELINE
    rival = next((variant for variant in others if variant.run == runs[0].name), others[0])
    fewest = min(leader, rival, key=lambda variant: variant.subjects * variant.rounds)
    subjects = runs[0].spec.plan.subjects[: fewest.subjects]
    sides = [
        (variant.label, next(r for r in runs if r.name == variant.run))
        for variant in (rival, leader)
    ]
    keys = Plan(subjects=subjects, numbers=round_numbers(fewest.rounds)).rounds
    trial = ConfirmationTrial(session, stood.sweep, sides[0], sides[1], keys)
    return trial if trial.claim.gap < 0 else "No variant is ahead, so there is nothing to confirm."


def grid_of(
    guessers: Sequence[GuesserSpec], params: Mapping[str, Any], against: str | None
) -> list[tuple[GuesserSpec, dict[str, Any]]]:
    values = {}
    for name, given in without_numpy(dict(params)).items():
        values[name] = list(given) if isinstance(given, list | range) else [given]
        if not values[name]:
            raise HarnessError(f"Parameter {name} has no values. Write it as {name}=V1,V2.")
    size = len(guessers) * prod(map(len, values.values()))
    if size > MOST_VARIANTS:
        raise HarnessError(
            f"This grid has {size:,} variants, and a sweep takes at most {MOST_VARIANTS}. "
            "Try fewer values, or one parameter at a time."
        )
    if size < (1 if against else 2):
        raise HarnessError(
            "A sweep needs two things to compare. Give --param NAME=V1,V2, "
            "a second --guesser, or --against RUN."
        )
    combinations = [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]
    grid = list(product(guessers, combinations))
    texts = list(map(repr, grid))
    if twice := next((variant for variant in grid if texts.count(repr(variant)) > 1), None):
        said = " ".join(f"{name}={value}" for name, value in twice[1].items()) or "A Guesser"
        raise HarnessError(f"{said} is in the sweep twice. Name each variant once.")
    return grid


def check_sweep(planned: Evaluation, cap: int | None) -> None:
    limit, baseline = planned.edition.rules.limit, planned.against
    if cap is not None and not 1 <= cap <= limit:
        raise HarnessError(f"--cap must be from 1 to {limit}, the edition's limit.")
    if not baseline:
        return
    name, theirs = baseline.header.run, baseline.header.cap
    keys = {*baseline.planned, *product(planned.plan.subjects, [1])}
    if open_ := sorted(key for key in keys if baseline.points(key) is None):
        subject, number = open_[0]
        raise HarnessError(
            f"A baseline must have finished its rounds, and {name} lacks {subject}/{number}. "
            "Finish it, or name another for --against."
        )
    if theirs and (cap or limit + 1) > theirs:
        raise HarnessError(f"{name} was played with --cap {theirs}. Give the same --cap.")


def labels_of(specs: Sequence[RunSpec], guessers: Sequence[GuesserSpec]) -> list[dict[str, Any]]:
    """Return what sets each run apart. Namesakes go by their paths, or else by their order."""
    if len(guessers) == 1:
        return [spec.guesser.setup.params for spec in specs]
    each = len(specs) // len(guessers)
    names = [spec.guesser.setup.name for spec in specs[::each]]
    apart = [
        name if names.count(name) == 1 else given if isinstance(given, str) else f"{name} #{n}"
        for n, (name, given) in enumerate(zip(names, guessers, strict=True), 1)
    ]
    return [
        {"guesser": apart[n // each], **spec.guesser.setup.params} for n, spec in enumerate(specs)
    ]
