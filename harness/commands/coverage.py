"""`coverage`: how much a new run could reuse, found by hiding one recorded run at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness.answers.source import Miss, Sourcing
from harness.answers.stand_in.fidelity import Fidelity
from harness.arguments import public
from harness.audit.coverage import (
    Shares,
    fraction,
    measure_stand_in,
    shares_by_tier,
    shares_of,
)
from harness.audit.own_run_hidden import Recorded, answer_from_other_runs
from harness.engine.limits import Limits
from harness.engine.session import Session
from harness.engine.spending import Spent
from harness.errors import HarnessError
from harness.game.records import Ruling
from harness.phrases import new_spend, percent, plural
from harness.results import Block, Line, Table
from harness.workspace.workspace import Workspace


@dataclass(kw_only=True)
class Coverage(Spent, Shares):
    """The figures of `Shares` are for questions here. Guesses have their own, in `guesses`."""

    edition: str
    pools: list[str]
    runs: int
    tiers: dict[str, Shares]
    guesses: Shares
    guess_tiers: dict[str, Shares]
    rounds: int
    rounds_offline: float | None
    """The share of rounds with an answer for every question and guess."""
    rounds_unchanged: float | None
    """The share in which every one of those answers is the recorded one."""
    stand_in: Fidelity | None
    """The stand-in's fidelity over every question that it was measured on, now or before."""
    unanswered: int
    """The number of misses that were drawn for the stand-in, and that it has not answered."""

    def blocks(self) -> Iterator[Block]:
        title = (
            f"Leaving out each of {plural(self.runs, 'run')} in turn "
            f"(edition {self.edition}, rulings by {', '.join(self.pools)})"
        )
        rows = [
            self.cells(f"{self.asked:,} questions"),
            *(tier.cells(f"  {name}") for name, tier in self.tiers.items()),
            self.guesses.cells(f"{self.guesses.asked:,} guesses"),
            *(tier.cells(f"  {name}") for name, tier in self.guess_tiers.items()),
        ]
        if not self.runs:
            yield "Coverage is unknown, since no run was imported or played with `record`."
        else:
            yield Table(title, ["", ">Answered", ">Coverage", ">Agreement", ">Flips"], rows)
            yield (
                f"Of {plural(self.rounds, 'round')}, {percent(self.rounds_offline)} would finish "
                f"offline, and {percent(self.rounds_unchanged)} with every answer as recorded."
            )
        if self.stand_in:
            yield from ("", *self.stand_in.blocks())
        if self.calls or self.lost_calls:
            yield new_spend(self.spent, self.calls, self.lost_calls, self.cached_share)
        if self.unanswered:
            yield f"{self.unanswered:,} of the sample are unanswered. The same command goes on."
        yield from (Line(note, "caution") for note in self.notes)


@public
def coverage(
    workspace: Workspace,
    sourcing: Sourcing | None = None,
    *,
    sample: int | None = None,
    limits: Limits | None = None,
) -> Coverage:
    """Answer each run's questions from the other runs alone, with nothing fitted on that run.

    A stand-in is asked all that they miss, or only `sample` of the missed questions.
    """
    sourcing = replace(sourcing or Sourcing(), live=False)
    if sample is not None and not (sourcing.stand_in and sample > 0):
        raise HarnessError("--sample goes with --stand-in, and is at least 1.")
    session, edition = Session(workspace, limits), workspace.rules(sourcing.edition)
    sources = session.sources(edition, sourcing)
    pools = session.sources(edition, replace(sourcing, stand_in=False)).pools
    subjects = [
        subject.id
        for subject in workspace.subjects
        if pools.rulings(subject.id, pools.name(subject.id))
    ]
    if not subjects:
        hint = workspace.editions_hint(edition.name)
        if sourcing.stand_in:
            hint = f"To measure a stand-in, first play a few subjects with `eval --live`. {hint}"
        raise HarnessError(f"Edition {edition.name} has no rulings. {hint}")
    # Only whole games are tried. Fills were misses by design, so they would understate reuse.
    by_run: dict[str, list[Recorded]] = defaultdict(list)
    fills: dict[Recorded, Ruling | Miss] = {}
    for subject in subjects:
        for ruling in pools.rulings(subject, pools.name(subject)):
            if ruling.scope.in_game:
                by_run[ruling.run].append((subject, ruling))
            elif not ruling.is_guest:
                fills[subject, ruling] = Miss()
    # With no whole game, as where all rulings came through --live, fills measure the stand-in.
    tried = answer_from_other_runs(pools, by_run, session.budget) or fills
    unanswered = measure_stand_in(session, sources, tried, sample) if sources.stand_in else 0
    lookups = [(ruling, found) for (_, ruling), found in tried.items() if by_run]
    questions = [lookup for lookup in lookups if lookup[0].description is None]
    guesses = [lookup for lookup in lookups if lookup[0].description is not None]
    rounds = {ruling.round for ruling, _ in lookups}
    missed = {ruling.round for ruling, found in lookups if isinstance(found, Miss)}
    changed = {
        r.round for r, found in lookups if isinstance(found, Ruling) and found.answer != r.answer
    }
    return Coverage(
        **vars(shares_of(questions)),
        edition=edition.name,
        pools=sorted(set(filter(None, map(pools.name, subjects)))),
        runs=len({ruling.run for ruling, _ in lookups}),
        tiers=shares_by_tier(questions),
        guesses=shares_of(guesses),
        guess_tiers=shares_by_tier(guesses),
        rounds=len(rounds),
        rounds_offline=fraction(len(rounds - missed), len(rounds)),
        rounds_unchanged=fraction(len(rounds - missed - changed), len(rounds)),
        stand_in=sources.stand_in.fidelity if sources.stand_in else None,
        unanswered=unanswered,
        **vars(session.spent()),
    )
