"""What an evaluation took from the recordings, and what it could not find there."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from harness import files
from harness.answers.goldens import COLUMNS, Goldens
from harness.answers.stand_in.use import StandInUse, stand_in_use
from harness.boards.score_words import doubt_blocks, run_blocks
from harness.engine.run import Run
from harness.engine.session import Session
from harness.errors import FileError
from harness.game.records import spelled
from harness.game.state import points
from harness.matching.actions import same_as
from harness.outcomes.next_commands import live_command
from harness.outcomes.played import Played, how_played
from harness.phrases import ORIGINS, plural, shares
from harness.results import Block, Line, SubjectId, Table, Verbatim
from harness.scoring.comparison import Comparison
from harness.store.recording import Round
from harness.workspace.sheets import read_sheet, write_sheet

_LISTED_MISSES = 15


@dataclass
class Missed:
    subject: str
    question: str
    rounds: list[str]


@dataclass
class Reused:
    """What the rounds of a result took from the recordings, and what they missed there."""

    avoided: float = 0
    """An estimate of what the reused rulings cost when made, since imported costs are shares."""
    avoided_unknown: int = 0
    """How many reused answers are left out of `avoided`, because they have no recorded cost."""
    wrong_by_goldens: int = 0
    judged_by_goldens: int = 0
    goldens_error: str | None = None
    """Why the goldens could not be read. The error stops no run that was played without them."""
    misses: list[Missed] = field(default_factory=list)
    misses_file: str | None = None
    misses_command: str | None = None
    """The command that sends the file of misses to the panel."""

    def blocks(self) -> Iterator[Block]:
        if self.goldens_error:
            yield f"The answers were not checked against goldens. {self.goldens_error}"
        if self.wrong_by_goldens:
            judged = plural(self.judged_by_goldens, "answer")
            yield Line(
                f"Goldens say that {self.wrong_by_goldens:,} of the {judged} that they cover "
                "were wrong, so the score reflects the answers' mistakes too.",
                "caution",
            )

    def miss_blocks(self) -> Iterator[Block]:
        if not self.misses_file:
            return
        listed = self.misses[:_LISTED_MISSES]
        rows = [(SubjectId(miss.subject), miss.question, len(miss.rounds)) for miss in listed]
        yield ""
        yield Table(
            f"Misses ({len(listed)} of {len(self.misses)})",
            ["Subject", "Question", ">Rounds"],
            rows,
        )
        yield "To go on, add --stand-in for a cheap estimate, or --live for the panel's rulings."
        if self.misses_command:
            yield from ("Or rule on them first:", Verbatim(f"  {self.misses_command}"))
        yield Verbatim(f"Or fill in {self.misses_file}, move it to goldens/, and add --goldens.")


@dataclass(kw_only=True)
class Evaluated(Played):
    reuse: Reused
    stand_in: StandInUse | None = None
    comparison: Comparison | None = None
    """The comparison with `against`, as A. In a fork, A has the answer unchanged, and B changed."""
    scores: dict[str, int | None] = field(default_factory=dict)
    """Each round's score by the round's name, or None while the round is unfinished."""

    def blocks(self) -> Iterator[Block]:
        if found := self.comparison:
            yield from (*found.summary(), "")
        for run in self.runs:
            yield from run_blocks(run)
        yield from doubt_blocks(self.runs)
        yield from self.source_blocks()
        if found:
            yield Verbatim(f"In detail: harness compare {found.a} {found.b}")
        if self.stand_in:
            yield from self.stand_in.next_blocks()

    def source_blocks(self) -> Iterator[Block]:
        answers = sum((Counter(run.answers) for run in self.runs), Counter[str]())
        if answers:
            origins = {ORIGINS.get(match, match): count for match, count in answers.items()}
            yield f"Answers: {shares(origins)}."
        yield from self.reuse.blocks()
        if self.stand_in:
            yield from self.stand_in.blocks()
        yield from self.spend_blocks()
        yield from self.reuse.miss_blocks()


def evaluated(session: Session, runs: Sequence[Run], words: Sequence[str] = ()) -> Evaluated:
    """Return the result of these runs, and write their misses to a sheet.

    `words` are those of a command that plays the same rounds, without its sources.
    """
    store, sources = session.store, runs[0].sources
    names = [f"{run.name}/{subject}/{n}" for run in runs for subject, n in run.spec.plan.rounds]
    rounds = list(store.rounds(path for name in names if (path := store.path(name)).exists()))
    use = None
    if sources.stand_in:
        command = live_command(sources.pools, *words) if words else None
        use = stand_in_use(sources.stand_in, sources.pools, rounds, command, len(names))
    scores = {p.name: points(p.header.edition, p.end.outcome) if p.end else None for p in rounds}
    reuse = _reuse_in(session, runs[0], rounds)
    return Evaluated(**vars(how_played(session, runs)), reuse=reuse, stand_in=use, scores=scores)


def _reuse_in(session: Session, run: Run, rounds: Iterable[Round]) -> Reused:
    """Sum up what was reused, and write the misses as a sheet, the commonest first."""
    root, pools = session.workspace.root, run.sources.pools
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
            if played.is_half_ruled:
                # The saved calls hold this very wording.
                listed.question = spelled(action)
    result.misses = sorted(missed.values(), key=lambda miss: -len(miss.rounds))
    path = _unlabelled_path(root / "misses", run.name)
    if result.misses:
        readable = session.workspace.readable
        rows = [
            (readable(miss.subject), miss.question, "", "", "", "", len(miss.rounds))
            for miss in result.misses
        ]
        write_sheet(path, [(*COLUMNS, "rounds"), *rows])
        result.misses_file = str(path)
        # `ask` would not hide a fork's answer under test, so it would not see the same misses.
        if not run.spec.fork:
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
    """Return a path for the misses, passing over any sheet that someone has begun to fill in."""
    names = (f"{run}.csv" if number == 1 else f"{run}.{number}.csv" for number in count(1))
    return next(folder / name for name in names if _is_spare(folder / name))


def _is_spare(path: Path) -> bool:
    try:
        rows = read_sheet(path, COLUMNS[:3]) if path.exists() else []
    except FileError:
        return False
    return not any(row[column] for row in rows for column in COLUMNS[2:])
