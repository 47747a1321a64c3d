"""`coverage`: how much a new run could reuse, found by hiding one recorded run at a time."""

from collections import defaultdict
from dataclasses import dataclass, replace

from harness.answers.order import answer_order
from harness.answers.source import Miss, Query, Sourcing
from harness.commands.arguments import public
from harness.engine.session import Session
from harness.errors import HarnessError, Problem
from harness.game.records import DIRECTION, RECORDED, Ask, Ruling
from harness.results import Result
from harness.store.rulings import RecordedRuling
from harness.workspace.workspace import Workspace

Trial = tuple[RecordedRuling, Ruling | Miss]


@dataclass(frozen=True)
class Shares:
    asked: int
    answered: int
    coverage: float | None
    """Of those asked. The next two are of those answered."""
    agreement: float | None
    flips: float | None


@dataclass(frozen=True)
class Coverage(Shares, Result):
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
    notes: list[str]
    problems: list[Problem]


@public
def coverage(workspace: Workspace, sourcing: Sourcing | None = None) -> Coverage:
    """Answer each run's questions from the other runs alone, with nothing fitted on that run."""
    sourcing = sourcing or Sourcing()
    session, edition = Session(workspace), workspace.edition(sourcing.edition)
    pools = session.sources(edition, replace(sourcing, live=False)).pools
    subjects = [one.id for one in workspace.subjects if pools.rulings(one.id, pools.name(one.id))]
    if not subjects:
        hint = workspace.editions_hint(edition.name)
        raise HarnessError(f"Edition {edition.name} has no rulings. {hint}")
    # Only whole games are tried. Fills were misses by design, so they would understate reuse.
    by_run: dict[str, list[tuple[str, RecordedRuling]]] = defaultdict(list)
    for subject in subjects:
        for ruling in pools.rulings(subject, pools.name(subject)):
            if ruling.scope.in_game:
                by_run[ruling.run].append((subject, ruling))
    trials: list[Trial] = []

    async def hide(run: str) -> None:
        source = answer_order(pools.without(run))
        trials.extend([(r, await source.answer(Query(s, r.action))) for s, r in by_run[run]])

    session.each(by_run, hide)
    questions = [trial for trial in trials if isinstance(trial[0].action, Ask)]
    guesses = [trial for trial in trials if not isinstance(trial[0].action, Ask)]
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
        notes=session.spent().notes,
        problems=session.store.problems,
    )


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
    flipped = sum(DIRECTION[recorded] * DIRECTION[given] < 0 for recorded, given in pairs)
    answered = len(pairs)
    shares = _share(answered, len(trials)), _share(agreed, answered), _share(flipped, answered)
    return Shares(len(trials), answered, *shares)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
