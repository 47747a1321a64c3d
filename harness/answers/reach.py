"""`coverage`: how much a new run could reuse, found by hiding one recorded run at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from harness.answers.answerer import Sourcing, fit_predictor
from harness.answers.pool import Found, Miss, Pool
from harness.answers.precedents import RecordedRuling, Recordings
from harness.errors import HarnessError, Problem
from harness.game.records import DIRECTION, Ask, Match
from harness.store.recording import Round
from harness.workspace.workspace import Workspace

Trial = tuple[RecordedRuling, Found | Miss]


@dataclass(frozen=True)
class Reach:
    asked: int
    answered: int
    coverage: float | None
    """Of those asked. The next two are of those answered."""
    agreement: float | None
    flips: float | None


@dataclass(frozen=True)
class Coverage(Reach):
    """The top-level figures are for questions."""

    edition: str
    pools: list[str]
    runs: int
    tiers: dict[str, Reach]
    guesses: Reach
    guess_tiers: dict[str, Reach]
    rounds: int
    rounds_offline: float | None
    """The share of rounds with an answer for every question and guess."""
    rounds_unchanged: float | None
    """The share in which every one of those answers is the recorded one."""
    notes: list[str]
    problems: list[Problem]


def coverage(workspace: Workspace, sourcing: Sourcing | None = None) -> Coverage:
    """Answer each run's questions from the other runs alone, with nothing fitted on that run."""
    sourcing = sourcing or Sourcing()
    edition, shelf = workspace.edition(sourcing.edition), workspace.shelf()
    games: set[str] = set()

    def noting_games() -> Iterator[Round]:
        for played in shelf.rounds():
            if played.is_game():
                games.add(played.name)
            yield played

    recordings = Recordings(noting_games(), edition.name, workspace.subjects)
    if not recordings.subjects:
        hint = workspace.editions_hint(edition.name)
        raise HarnessError(f"Edition {edition.name} has no rulings. {hint}")
    wanted = sourcing.answers_from or workspace.config.answers_from
    pools = {subject: recordings.pool(subject, wanted) for subject in recordings.subjects}
    notes: list[str] = []
    trials = list(_trials(recordings, pools, games, sourcing, notes))
    questions = [trial for trial in trials if isinstance(trial[0].action, Ask)]
    guesses = [trial for trial in trials if not isinstance(trial[0].action, Ask)]
    rounds = {ruling.round for ruling, _ in trials}
    missed = {ruling.round for ruling, found in trials if isinstance(found, Miss)}
    changed = {
        r.round for r, found in trials if isinstance(found, Found) and found.answer != r.answer
    }
    return Coverage(
        **vars(_reach(questions)),
        edition=edition.name,
        pools=sorted(set(filter(None, pools.values()))),
        runs=len({ruling.run for ruling, _ in trials}),
        tiers=_tiers(questions),
        guesses=_reach(guesses),
        guess_tiers=_tiers(guesses),
        rounds=len(rounds),
        rounds_offline=_share(len(rounds - missed), len(rounds)),
        rounds_unchanged=_share(len(rounds - missed - changed), len(rounds)),
        notes=list(dict.fromkeys(notes)),
        problems=shelf.problems,
    )


def _trials(
    recordings: Recordings,
    pools: dict[str, str | None],
    games: set[str],
    sourcing: Sourcing,
    notes: list[str],
) -> Iterator[Trial]:
    """Only whole games are tried. Fills were misses by design, so they would understate reuse."""
    hidden: dict[tuple[str | None, str], dict[str, list[RecordedRuling]]] = defaultdict(dict)
    for subject, pool in pools.items():
        for ruling in recordings.rulings(subject, pool):
            if ruling.round in games:
                hidden[pool, ruling.run].setdefault(subject, []).append(ruling)
    for (pool, run), by_subject in hidden.items():
        predictor = fit_predictor(recordings, pool, sourcing, run) if sourcing.predict else None
        notes += predictor.notes if predictor else ()
        for subject, rulings in by_subject.items():
            others = (ruling for ruling in recordings.rulings(subject, pool) if ruling.run != run)
            book = Pool(recordings.subjects[subject], others)
            for ruling in rulings:
                found = book.look_up(ruling.action)
                if predictor and found == Miss():
                    found = predictor.predict(subject, ruling.action) or found
                yield ruling, found


def _tiers(trials: list[Trial]) -> dict[str, Reach]:
    used = {found.match for _, found in trials if isinstance(found, Found)}
    return {match: _reach(trials, match) for match in get_args(Match) if match in used}


def _reach(trials: list[Trial], match: str | None = None) -> Reach:
    pairs = [
        (ruling.answer, found.answer)
        for ruling, found in trials
        if isinstance(found, Found) and match in (None, found.match)
    ]
    agreed = sum(recorded == given for recorded, given in pairs)
    flipped = sum(DIRECTION[recorded] * DIRECTION[given] < 0 for recorded, given in pairs)
    answered = len(pairs)
    shares = _share(answered, len(trials)), _share(agreed, answered), _share(flipped, answered)
    return Reach(len(trials), answered, *shares)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
