"""What an evaluation took from the recordings, and what it could not find there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from harness import files
from harness.answers.goldens import COLUMNS, Goldens
from harness.engine.estimate import StandInUse, live_command, stand_in_use
from harness.engine.session import Played, Session
from harness.engine.spec import RunSpec
from harness.errors import FileError
from harness.game.records import spelled
from harness.matching.actions import same_as
from harness.scoring.comparison import Comparison
from harness.store.recording import Round
from harness.workspace.sheets import read_sheet, write_sheet


@dataclass
class Missed:
    subject: str
    question: str
    rounds: list[str]


@dataclass
class Reused:
    """Sums over the rounds that it is shown."""

    avoided: float = 0
    """What the reused rulings cost when made. An estimate: imported costs are shares."""
    avoided_unknown: int = 0
    """Reused answers that are left out of that sum, having no recorded cost."""
    wrong_by_goldens: int = 0
    judged_by_goldens: int = 0
    goldens_error: str | None = None
    """Why goldens judged nothing. It stops no run that was played without them."""
    misses: list[Missed] = field(default_factory=list)
    misses_file: str | None = None
    misses_command: str | None = None
    """What sends that file to the panel."""


@dataclass(kw_only=True)
class Evaluated(Played):
    reuse: Reused
    stand_in: StandInUse | None = None
    comparison: Comparison | None = None
    """With `against`, which is its A. In a fork, A has the answer unchanged, and B changed."""


def summarise(session: Session, specs: Sequence[RunSpec], words: Sequence[str] | None) -> Evaluated:
    store, sources = session.store, session.sources_of(specs[0])
    rounds = list(store.rounds(path for spec in specs for path in store.paths(spec.name)))
    planned = sum(len(spec.plan.rounds) for spec in specs)
    stand_in = sources.stand_in
    use = stand_in_use(stand_in, sources.pools, rounds, words, planned) if stand_in else None
    reuse = reuse_in(session, specs, rounds)
    return Evaluated(**vars(session.played(specs)), reuse=reuse, stand_in=use)


def reuse_in(session: Session, specs: Sequence[RunSpec], rounds: Iterable[Round]) -> Reused:
    """Sum up what was reused, and write the misses as a sheet, the commonest first."""
    root, pools = session.workspace.root, session.sources_of(specs[0]).pools
    goldens, result = pools.goldens, Reused()
    try:
        goldens = goldens or Goldens(session.workspace)
    except FileError as error:
        result.goldens_error = str(error)
    missed: dict[tuple[str, str], Missed] = {}
    for played in rounds:
        _count(played, goldens, result)
        if played.pause and played.pause.reason == "miss" and (action := played.unanswered):
            subject = played.header.subject_id
            listed = missed.setdefault(
                (subject, same_as(action)), Missed(subject, spelled(action), [])
            )
            listed.rounds.append(played.name)
            if played.pause.spent:
                # Part of a ruling on this very wording is paid for.
                listed.question = spelled(action)
    result.misses = sorted(missed.values(), key=lambda one: -len(one.rounds))
    path = _unlabelled_path(root / "misses", specs[0].name)
    if result.misses:
        rows = [(m.subject, m.question, "", "", "", "", len(m.rounds)) for m in result.misses]
        write_sheet(path, [(*COLUMNS, "rounds"), *rows])
        result.misses_file = str(path)
        # `ask` would not hide a fork's answer under test, so it would not see the same misses.
        if not specs[0].fork:
            result.misses_command = live_command(pools, "ask", "--file", str(path))
    elif path.exists():
        files.remove(path, below=root)
    return result


def _count(played: Round, goldens: Goldens | None, result: Reused) -> None:
    for _, action, ruling in played.ruled():
        if ruling.reuse:
            result.avoided += ruling.reuse.avoided or 0
            result.avoided_unknown += ruling.reuse.avoided is None
        if goldens and (expected := goldens.expect(played.header.subject_id, action)):
            result.judged_by_goldens += 1
            result.wrong_by_goldens += expected.verdict(ruling.answer) == "wrong"


def _unlabelled_path(folder: Path, run: str) -> Path:
    """A sheet in which someone has begun to fill in answers is never overwritten."""
    names = (f"{run}.csv" if number == 1 else f"{run}.{number}.csv" for number in count(1))
    return next(folder / name for name in names if _is_spare(folder / name))


def _is_spare(path: Path) -> bool:
    try:
        rows = read_sheet(path, COLUMNS[:3]) if path.exists() else []
    except FileError:
        return False
    return not any(row[column] for row in rows for column in COLUMNS[2:])
