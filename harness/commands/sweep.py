"""`sweep`: find which of several variants of a Guesser is best, for the least money."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from harness.answers.source import Sourcing
from harness.arguments import public
from harness.engine.limits import Limits, Option
from harness.engine.planning import Evaluation
from harness.engine.run import Run
from harness.engine.session import Session
from harness.engine.spec import run_name
from harness.errors import HarnessError
from harness.experiments.confirmation import Confirmation
from harness.experiments.confirming import ConfirmationTrial, Forecast, before_the_panel
from harness.experiments.standings import Standings, standings
from harness.experiments.sweeping import (
    NO_BASELINE,
    check_sweep,
    grid_of,
    labels_of,
    open_sweep,
    play_sweep,
    rounds_to_choose_on,
    trial_of,
)
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.outcomes.evaluated import Evaluated, evaluated
from harness.phrases import some
from harness.results import Block, Line, Verbatim
from harness.scoring.doubts import doubts_about_play, runs_by_doubt
from harness.store.marks import checked_note
from harness.usercode.importing import Importer
from harness.workspace.workspace import Workspace


@dataclass(kw_only=True)
class Swept(Standings, Evaluated):
    TABLE = "variants"

    confirmation: Confirmation | None = None
    """The result of `confirm`, if that was asked for."""
    confirm_command: str | None = None
    confirm_forecast: Forecast | None = None
    """The command and its forecast are set where a variant leads, and `confirm` was not given."""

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
        # The table and its verdict have already said how far the scores can be trusted.
        for doubt, runs in runs_by_doubt(self.runs, doubts_about_play).items():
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
    grid = grid_of(guessers, params or {}, against)
    planned = Evaluation.of(workspace, subjects, split, 1, against, sourcing)
    asked = workspace.chosen(subjects, split, planned.edition)
    planned = replace(planned, plan=rounds_to_choose_on(workspace, planned.plan, asked, rounds))
    check_sweep(planned, cap)
    if confirm and not grid[1:]:
        raise HarnessError(f"--confirm needs two variants. {NO_BASELINE}")
    rules, importer = planned.edition.rules, Importer(workspace.root)
    loaded = [load_guesser(workspace, g, rules, prompt_from, own, importer) for g, own in grid]
    specs = [
        planned.spec(
            run_name(None, variant.setup, "sweep"), variant, cap=cap, resume=resume, note=note
        )
        for variant in loaded
    ]
    with Session(workspace, limits) as session:
        planned.check_edition(session)
        if confirm:
            # A panel that cannot be used should stop the command before the sweep spends.
            session.sources(rules, before_the_panel(workspace, planned.sourcing))
        plan, runs = open_sweep(session, specs, labels_of(specs, guessers))
        play_sweep(session, plan, runs, planned.against)
        return _conclude(session, standings(plan, session.store), runs, confirm)


def _conclude(session: Session, stood: Standings, runs: list[Run], confirm: bool) -> Swept:
    trial = trial_of(session, stood, runs)
    if confirm:
        if isinstance(trial, str):
            found, more = Confirmation(unconfirmed=[trial]), list[Run]()
        else:
            found, more = trial.play()
        return Swept(**vars(stood), **vars(evaluated(session, runs + more)), confirmation=found)
    result = Swept(**vars(stood), **vars(evaluated(session, runs)))
    if isinstance(trial, ConfirmationTrial):
        most = result.confirm_forecast = trial.forecast()
        options: dict[str, Option] = {"resume": True} if result.omits_guesser else {}
        budget = session.budget
        if budget.cap and (need := budget.earlier + budget.spent + (most.cost or 0)) > budget.cap:
            options["max_cost"] = ceil(100 * need) / 100
        command = result.confirm_command = session.limits.repeat_with(**options, confirm=True)
        if result.stand_in:
            result.stand_in = replace(
                result.stand_in,
                confirm_command=command,
                confirm_rulings=most.rulings,
                confirm_cost=most.cost,
            )
    return result
