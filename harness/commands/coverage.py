"""`coverage`: how much a new run could reuse, found by hiding one recorded run at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness.answers.order import Sources
from harness.answers.source import Miss, Sourcing
from harness.answers.stand_in.fidelity import Fidelity
from harness.arguments import public
from harness.audit.own_run_hidden import Recorded, answer_from_other_runs, ask_blind
from harness.engine.limits import Limits
from harness.engine.session import Session
from harness.engine.spending import Spent
from harness.errors import HarnessError
from harness.game.canon import digest
from harness.game.records import RECORDED, Ruling, is_flip
from harness.matching.actions import same_as
from harness.phrases import new_spend, percent, plural
from harness.results import Block, Line, Table
from harness.store.rulings import RecordedRuling
from harness.workspace.workspace import Workspace

Trial = tuple[RecordedRuling, Ruling | Miss]


@dataclass
class Shares:
    asked: int
    answered: int
    coverage: float | None
    """Of those asked. The next two are of those answered."""
    agreement: float | None
    flips: float | None

    def cells(self, name: str) -> list[str]:
        shares = self.coverage, self.agreement, self.flips
        return [name, f"{self.answered:,}", *map(percent, shares)]


@dataclass(kw_only=True)
class Coverage(Spent, Shares):
    """The top-level figures are for questions."""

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
    """Over every question that it has been measured on, now or before."""
    unanswered: int
    """Misses that were drawn for the stand-in, and that it has not answered."""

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
    subjects = [one.id for one in workspace.subjects if pools.rulings(one.id, pools.name(one.id))]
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
    unanswered = _measure(session, sources, tried, sample) if sources.stand_in else 0
    trials = [(ruling, found) for (_, ruling), found in tried.items() if by_run]
    questions = [trial for trial in trials if trial[0].description is None]
    guesses = [trial for trial in trials if trial[0].description is not None]
    rounds = {ruling.round for ruling, _ in trials}
    missed = {ruling.round for ruling, found in trials if isinstance(found, Miss)}
    changed = {
        r.round for r, found in trials if isinstance(found, Ruling) and found.answer != r.answer
    }
    return Coverage(
        **vars(_shares(questions)),
        edition=edition.name,
        pools=sorted(set(filter(None, map(pools.name, subjects)))),
        runs=len({ruling.run for ruling, _ in trials}),
        tiers=_tiers(questions),
        guesses=_shares(guesses),
        guess_tiers=_tiers(guesses),
        rounds=len(rounds),
        rounds_offline=_share(len(rounds - missed), len(rounds)),
        rounds_unchanged=_share(len(rounds - missed - changed), len(rounds)),
        stand_in=sources.stand_in.fidelity if sources.stand_in else None,
        unanswered=unanswered,
        **vars(session.spent()),
    )


def _measure(
    session: Session, sources: Sources, tried: dict[Recorded, Ruling | Miss], sample: int | None
) -> int:
    """Fill in misses with the stand-in's answers. Returns how many it did not answer."""
    assert sources.stand_in
    missed: dict[str, list[Recorded]] = defaultdict(list)
    for subject, ruling in tried:
        if isinstance(tried[subject, ruling], Miss) and (not sample or ruling.description is None):
            missed[digest([subject, same_as(ruling.action)])].append((subject, ruling))
    # A digest orders them at random, and so that a larger sample holds the smaller ones.
    drawn = [missed[key] for key in sorted(missed)[:sample]]
    # By subject, so that the server can keep the start of the prompt.
    firsts = sorted((same[0] for same in drawn), key=lambda one: (one[0], one[1].run))
    answers = ask_blind(session, sources, firsts)
    for same in drawn:
        subject, first = same[0]
        if saved := answers.get(first.id):
            tried |= dict.fromkeys(same, saved.ruling())
            if first.description is None:
                sources.stand_in.stand_in.mark_measured(subject, first)
    return len(drawn) - len(answers)


def _match(found: Ruling | Miss) -> str | None:
    return found.reuse.match if isinstance(found, Ruling) and found.reuse else None


def _tiers(trials: list[Trial]) -> dict[str, Shares]:
    used = sorted(filter(None, {_match(found) for _, found in trials}))
    return {match: _shares(trials, match) for match in (*RECORDED, *used) if match in used}


def _shares(trials: list[Trial], match: str | None = None) -> Shares:
    pairs = [
        (ruling.answer, found.answer)
        for ruling, found in trials
        if isinstance(found, Ruling) and match in (None, _match(found))
    ]
    agreed = sum(recorded == given for recorded, given in pairs)
    flipped = sum(is_flip(recorded, given) for recorded, given in pairs)
    answered = len(pairs)
    shares = _share(answered, len(trials)), _share(agreed, answered), _share(flipped, answered)
    return Shares(len(trials), answered, *shares)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
