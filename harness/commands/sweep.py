"""`sweep`: which of several variants of a Guesser is better, for the least money."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

from harness.answers.source import Sourcing
from harness.commands.arguments import public
from harness.engine.limits import Limits
from harness.engine.planning import Evaluation
from harness.engine.reuse import Evaluated, evaluated
from harness.engine.run import Run
from harness.engine.session import Session
from harness.engine.spec import RunSpec, round_numbers, run_name
from harness.errors import HarnessError
from harness.guessers.guesser import GuesserSpec
from harness.guessers.importing import Importer
from harness.guessers.loading import load_guesser
from harness.guessers.params import without_numpy
from harness.results import Block, Line
from harness.scoring.sequential import MOST_ROUNDS, stages
from harness.scoring.standings import Standings, standings
from harness.store.marks import checked_note
from harness.store.plans import Plan
from harness.store.sweeps import SweepPlan, save_sweep
from harness.workspace.workspace import Workspace

MOST_VARIANTS = 64


@dataclass(kw_only=True)
class Swept(Standings, Evaluated):
    """`stand_in` is about the best variant alone, in at most the usual number of rounds."""

    TABLE = "variants"

    @property
    def finished(self) -> bool:
        return self.status != "playing"

    def blocks(self) -> Iterator[Block]:
        yield Line(self.verdict, "strong")
        yield from self.source_blocks()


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
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Swept:
    """Play each Guesser with each combination of `params`, in stages, until the best is known.

    `params` maps a name to a list of values. `rounds` is the most to play of each subject.
    """
    note = checked_note(note, workspace.config.key_variables)
    grid = _grid(guessers, params or {}, against)
    most = MOST_ROUNDS if rounds is None else rounds
    planned = Evaluation.of(workspace, subjects, split, most, against, sourcing)
    _check(planned, cap)
    rules, importer = planned.edition.rules, Importer(workspace.root)
    loaded = [load_guesser(workspace, g, rules, prompt_from, own, importer) for g, own in grid]
    specs = [
        planned.spec(run_name(None, one.setup, "sweep"), one, cap=cap, resume=resume, note=note)
        for one in loaded
    ]
    with Session(workspace, limits) as session:
        planned.check_edition(session)
        runs = [session.open(spec) for spec in _told_apart(specs)]
        plan = SweepPlan(
            variants=_labels([run.spec for run in runs], guessers),
            subjects=planned.plan.subjects,
            most=most,
            against=specs[0].against,
            cap=cap,
        )
        save_sweep(workspace.root, plan)
        stood = _play_on(session, plan, runs)
        return Swept(**vars(stood), **vars(evaluated(session, runs)))


def _play_on(session: Session, plan: SweepPlan, runs: list[Run]) -> Standings:
    tried: dict[str, int] = {}
    session.play(
        runs,
        Plan(
            subjects=plan.subjects, numbers=round_numbers(stages(len(plan.subjects), plan.most)[0])
        ),
    )
    while True:
        stood = standings(plan, session.store)
        level = {one.run for one in stood.variants if one.state == "level"}
        due = [run for run in runs if run.name in level and tried.get(run.name, 0) < stood.stage]
        # A stage that was tried and is still open waits for an answer, or for money.
        if stood.status != "playing" or session.budget.halt or not due:
            return stood
        session.play(due, Plan(subjects=plan.subjects, numbers=round_numbers(stood.stage)))
        tried |= {run.name: stood.stage for run in due}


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
    return list(product(guessers, combinations))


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


def _told_apart(specs: list[RunSpec]) -> list[RunSpec]:
    """Functions can share a name and a file, and differ in what they hold."""
    seen: list[RunSpec] = []
    for spec in specs:
        taken = sum(other.name.startswith(spec.name) for other in seen)
        seen.append(replace(spec, name=f"{spec.name}-v{taken + 1}") if taken else spec)
    return seen


def _labels(specs: Sequence[RunSpec], guessers: Sequence[GuesserSpec]) -> dict[str, dict[str, Any]]:
    """What sets each run apart. Namesakes go by their paths, or else by their order."""
    if len(guessers) == 1:
        return {spec.name: spec.guesser.setup.params for spec in specs}
    each = len(specs) // len(guessers)
    names = [spec.guesser.setup.name for spec in specs[::each]]
    apart = [
        name if names.count(name) == 1 else given if isinstance(given, str) else f"{name} #{n}"
        for n, (name, given) in enumerate(zip(names, guessers, strict=True), 1)
    ]
    return {
        spec.name: {"guesser": apart[n // each], **spec.guesser.setup.params}
        for n, spec in enumerate(specs)
    }
