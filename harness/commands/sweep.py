"""`sweep`: which of several variants of a Guesser is better, for the least money."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import ceil, prod
from typing import Any

from harness.answers.source import Sourcing
from harness.commands.arguments import public
from harness.engine.confirming import Forecast, Trial, before_the_panel, in_random_order
from harness.engine.limits import Limits, Option
from harness.engine.planning import Evaluation
from harness.engine.reuse import Evaluated, evaluated
from harness.engine.run import Run
from harness.engine.session import Session
from harness.engine.spec import RunSpec, round_numbers, run_name
from harness.engine.stages import play_in_stages, will_share_luck
from harness.errors import HarnessError
from harness.game.canon import digest
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.guessers.params import without_numpy
from harness.phrases import some
from harness.results import Block, Line, Verbatim
from harness.scoring.confirmation import Confirmation
from harness.scoring.doubts import runs_by_doubt
from harness.scoring.sample import scores_of
from harness.scoring.scores import cut_at
from harness.scoring.sequential import Contest, Decision, RunScores, most_rounds
from harness.scoring.standings import Standings, standings
from harness.store.marks import checked_note
from harness.store.plans import Plan
from harness.store.summaries import RunSummary
from harness.store.sweeps import SweepPlan
from harness.usercode.importing import Importer
from harness.workspace.subjects import HELD_OUT
from harness.workspace.workspace import Workspace

MOST_VARIANTS = 64
_NO_BASELINE = "A baseline cannot play new rounds, so give its Guesser as the first variant."
_ROUNDS_IN_ALL = 700
"""For each variant, by default. A gap of two questions between real models needs about half."""
_MOST_IN_ALL = 900
"""Rounding up to whole rounds of each subject never takes the default past this."""


@dataclass(kw_only=True)
class Swept(Standings, Evaluated):
    TABLE = "variants"

    confirmation: Confirmation | None = None
    """With `confirm`."""
    confirm_command: str | None = None
    confirm_forecast: Forecast | None = None
    """Without `confirm`, where one variant is ahead of another."""

    @property
    def finished(self) -> bool:
        return self.status != "playing" and (not self.confirmation or self.confirmation.finished)

    def blocks(self) -> Iterator[Block]:
        if self.confirmation:
            yield from self.confirmation.blocks()
            yield from ("", "The sweep that came before this confirmation:")
            yield from self.standing_blocks()
            yield from self.spend_blocks()
            yield from self.reuse.miss_blocks()
            return
        yield from self.standing_blocks()
        labels = {variant.run: variant.label for variant in self.variants}
        for doubt, runs in runs_by_doubt(self.runs).items():
            # The table and its verdict have already said how far the scores can be trusted.
            if doubt.badge not in ("unranked", "has extra rounds", "stand-in", "no interval"):
                who = some(labels.get(run, run) for run in runs)
                who = "Every variant" if set(runs) == labels.keys() else who
                yield Line(f"{who}: {doubt.sentence}", "caution")
        yield from self.source_blocks()
        if self.confirm_command:
            yield from ("", f"To confirm the lead {self.confirm_forecast}:")
            yield Verbatim(f"  {self.confirm_command}")


@public
def sweep(
    workspace: Workspace,
    guessers: Sequence[GuesserSpec],
    params: Mapping[str, Any] | None = None,
    *,
    subjects: Sequence[str] = (),
    split: str | None = None,
    rounds: int | None = None,
    against: str | None = None,
    cap: int | None = None,
    prompt_from: str | None = None,
    note: str | None = None,
    resume: bool = False,
    confirm: bool = False,
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Swept:
    """Play each Guesser with each combination of `params`, in stages, until the best is known.

    `params` maps a name to a list of values. `rounds` is the most to play of each subject. No
    `test` subject is played until `confirm` tries the leader against the first variant.
    """
    note = checked_note(note, workspace.config.key_variables)
    grid = _grid(guessers, params or {}, against)
    planned = Evaluation.of(workspace, subjects, split, 1, against, sourcing)
    asked = workspace.chosen(subjects, split, planned.edition)
    planned = replace(planned, plan=_to_choose_on(workspace, planned.plan, asked, rounds))
    _check(planned, cap)
    if confirm and not grid[1:]:
        raise HarnessError(f"--confirm needs two variants. {_NO_BASELINE}")
    rules, importer = planned.edition.rules, Importer(workspace.root)
    loaded = [load_guesser(workspace, g, rules, prompt_from, own, importer) for g, own in grid]
    specs = [
        planned.spec(run_name(None, one.setup, "sweep"), one, cap=cap, resume=resume, note=note)
        for one in loaded
    ]
    with Session(workspace, limits) as session:
        planned.check_edition(session)
        if confirm:
            # A panel that cannot be used should stop the command before the sweep spends.
            session.sources(rules, before_the_panel(workspace, planned.sourcing))
        plan, runs = _open(session, specs, _labels(specs, guessers))
        _play(session, plan, runs, planned.against)
        return _concluded(session, standings(plan, session.store), runs, confirm)


def _to_choose_on(workspace: Workspace, plan: Plan, asked: list[str], rounds: int | None) -> Plan:
    held = {one for one in plan.subjects if workspace.subjects.split_of(one) == HELD_OUT}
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


def _open(
    session: Session, specs: list[RunSpec], labels: list[dict[str, Any]]
) -> tuple[SweepPlan, list[Run]]:
    """An equal sweep that is stored, in whatever order it had its variants, or else a new one."""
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


def _play(session: Session, plan: SweepPlan, runs: list[Run], baseline: RunSummary | None) -> None:
    shared = will_share_luck(session, runs, baseline)
    contest = Contest(plan.subjects, plan.most, runs[0].spec.rules.failure_score, shared)
    theirs = {baseline.header.run: scores_of(cut_at(baseline, plan.cap))} if baseline else {}

    def decide(own: RunScores) -> Decision:
        # A tie goes to the variant that came first, which is a matter of the stored order.
        return contest.decide({name: own[name] for name in plan.variants} | theirs, plan.against)

    play_in_stages(session, runs, decide, contest.stages)


def _concluded(session: Session, stood: Standings, runs: list[Run], confirm: bool) -> Swept:
    trial = _trial(session, stood, runs)
    if confirm:
        if isinstance(trial, str):
            found, more = Confirmation(unconfirmed=[trial]), list[Run]()
        else:
            found, more = trial.play()
        return Swept(**vars(stood), **vars(evaluated(session, runs + more)), confirmation=found)
    result = Swept(**vars(stood), **vars(evaluated(session, runs)))
    if isinstance(trial, Trial):
        most = result.confirm_forecast = trial.forecast()
        options: dict[str, Option] = {"resume": True} if result.omits_guesser else {}
        budget = session.budget
        if budget.cap and (need := budget.earlier + budget.spent + (most.cost or 0)) > budget.cap:
            options["max_cost"] = ceil(100 * need) / 100
        command = result.confirm_command = session.limits.again(**options, confirm=True)
        if result.stand_in:
            result.stand_in = replace(
                result.stand_in,
                confirm_command=command,
                confirm_rulings=most.rulings,
                confirm_cost=most.cost,
            )
    return result


def _trial(session: Session, stood: Standings, runs: list[Run]) -> Trial | str:
    """The leader against the first variant, or else the runner-up. Otherwise it says why not."""
    if stood.status == "playing":
        return "The sweep must finish before its winner can be confirmed."
    leader, *others = stood.variants
    if leader.baseline or not (others := [one for one in others if not one.baseline]):
        return _NO_BASELINE
    rival = next((one for one in others if one.run == runs[0].name), others[0])
    fewest = min(leader, rival, key=lambda one: one.subjects * one.rounds)
    subjects = runs[0].spec.plan.subjects[: fewest.subjects]
    sides = [(one.label, next(r for r in runs if r.name == one.run)) for one in (rival, leader)]
    keys = Plan(subjects=subjects, numbers=round_numbers(fewest.rounds)).rounds
    trial = Trial(session, stood.sweep, sides[0], sides[1], keys)
    return trial if trial.claim.gap < 0 else "No variant is ahead, so there is nothing to confirm."


def _grid(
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
    combinations = [dict(zip(values, one, strict=True)) for one in product(*values.values())]
    grid = list(product(guessers, combinations))
    texts = list(map(repr, grid))
    if twice := next((one for one in grid if texts.count(repr(one)) > 1), None):
        said = " ".join(f"{name}={value}" for name, value in twice[1].items()) or "A Guesser"
        raise HarnessError(f"{said} is in the sweep twice. Name each variant once.")
    return grid


def _check(planned: Evaluation, cap: int | None) -> None:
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


def _labels(specs: Sequence[RunSpec], guessers: Sequence[GuesserSpec]) -> list[dict[str, Any]]:
    """What sets each run apart. Namesakes go by their paths, or else by their order."""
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
