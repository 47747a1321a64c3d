"""`compare`: two runs, paired by subject and round number."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from statistics import fmean

from harness.answers.pool import exact_text
from harness.errors import HarnessError, Problem
from harness.phrases import plural, span
from harness.runs.results import RunResult, Slot, by_subject, mean_bounds, read_runs
from harness.scoring.statistics import Interval, stratified_mean
from harness.store.recording import Round
from harness.workspace.workspace import Workspace

_SIZE = {"subjects", "rounds"}

Moves = list[tuple[str, str]]
"""For each reply, what was said and how it was answered."""


@dataclass(frozen=True)
class Pair:
    subject: str
    number: int
    a: int | None
    b: int | None
    parts_at: int | None
    """The first turn that differs, among those that both rounds have played."""
    parts_on: str | None
    """`move` or `answer`."""


@dataclass(frozen=True)
class SubjectRow:
    subject: str
    a: float | None
    b: float | None
    difference: float | None
    bounds: Interval


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    edition: str
    difference: float | None
    """B minus A, so below zero means that B is better."""
    ci: Interval | None
    bounds: Interval
    within_noise: bool | None
    estimate: bool
    subjects: list[SubjectRow]
    pairs: list[Pair]
    caveats: list[str]
    problems: list[Problem]

    @property
    def headline(self) -> str:
        about = "≈" if self.estimate else ""
        if self.difference is None:
            return f"lies within {about}[{span(self.bounds, '+.2f')}]"
        return f"is {about}{self.difference:+.2f} (95% interval {span(self.ci, '+.2f')})"

    @property
    def verdict(self) -> str:
        if self.difference is None:
            low, high = self.bounds
            lead = self.b if high < 0 else self.a if low > 0 else None
            ahead = f" However they end, {lead} scores better on these rounds." if lead else ""
            return f"Some rounds are unfinished, so there are only bounds.{ahead}"
        if self.within_noise is None:
            return "An interval needs two rounds of each subject, so this may be noise."
        if self.within_noise:
            return "The difference is within noise."
        better = self.b if self.difference < 0 else self.a
        if self.bounds == self.ci:
            return f"{better} is better. Each subject's rounds all gave the same difference."
        return f"{better} is better, by more than noise."


def compare(workspace: Workspace, a: str, b: str) -> Comparison:
    """The mean over subjects of B's score minus A's, with a stratified Welch interval."""
    shelf = workspace.shelf()
    moves: dict[str, Moves] = {}

    def keep(played: Round) -> None:
        moves[played.name] = moves_of(played)

    runs = [next(read_runs(shelf, [workspace.run(name)], keep), None) for name in (a, b)]
    if not runs[0] or not runs[1]:
        cause = f" {shelf.problems[0]}" if shelf.problems else " Name another run."
        raise HarnessError(f"{b if runs[0] else a} has no rounds to compare.{cause}")
    return paired(runs[0], runs[1], moves, shelf.problems)


def moves_of(played: Round) -> Moves:
    said = [
        (exact_text(turn.action) if turn.action else str(turn.violation), str(turn.answer))
        for turn in played.turns
    ]
    waiting = played.unanswered
    return [*said, (exact_text(waiting), "")] if waiting and not played.end else said


def paired(
    a: RunResult, b: RunResult, moves: dict[str, Moves], problems: list[Problem]
) -> Comparison:
    first, second = a.header, b.header
    if first.edition.model_dump(exclude=_SIZE) != second.edition.model_dump(exclude=_SIZE):
        raise HarnessError(
            f"{first.run} was played under edition {first.edition.name} (limit "
            f"{first.edition.limit}) and {second.run} under {second.edition.name} (limit "
            f"{second.edition.limit}). Compare runs of one edition."
        )
    if not (slots := sorted(set(a.planned) & set(b.planned))):
        raise HarnessError(f"{first.run} and {second.run} share no subject and round number.")

    def gap(slot: Slot) -> Interval:
        if first.run == second.run:
            return 0, 0
        return b.bounds(slot)[0] - a.bounds(slot)[1], b.bounds(slot)[1] - a.bounds(slot)[0]

    complete = all(run.points(slot) is not None for run in (a, b) for slot in slots)
    gaps = by_subject(slots, lambda slot: gap(slot)[0])
    estimate = stratified_mean(gaps.values()) if complete else None
    ci = estimate.ci if estimate else None
    rows = []
    for subject in gaps:
        own = [slot for slot in slots if slot[0] == subject]
        means = _mean(a, own), _mean(b, own)
        difference = None if None in means else fmean(gaps[subject])
        rows.append(SubjectRow(subject, *means, difference, mean_bounds(own, gap)))
    return Comparison(
        a=first.run,
        b=second.run,
        edition=first.edition.name,
        difference=estimate.value if estimate else None,
        ci=ci,
        bounds=mean_bounds(slots, gap),
        within_noise=ci[0] <= 0 <= ci[1] if ci else None,
        estimate="predicted" in a.matches + b.matches,
        subjects=rows,
        pairs=[_pair(slot, a, b, moves) for slot in slots],
        caveats=list(_caveats(a, b, len(slots))),
        problems=problems,
    )


def _mean(run: RunResult, slots: list[Slot]) -> float | None:
    scores = [points for slot in slots if (points := run.points(slot)) is not None]
    return fmean(scores) if len(scores) == len(slots) else None


def _pair(slot: Slot, a: RunResult, b: RunResult, moves: dict[str, Moves]) -> Pair:
    results = [run.rounds.get(slot) for run in (a, b)]
    left, right = (moves.get(result.name, []) if result else [] for result in results)
    ended = all(result and result.outcome for result in results)
    for turn, (one, other) in enumerate(zip_longest(left, right), 1):
        if not (one and other) and not ended:
            break
        if not (one and other) or one[0] != other[0]:
            return Pair(*slot, a.points(slot), b.points(slot), turn, "move")
        if one[1] and other[1] and one[1] != other[1]:
            return Pair(*slot, a.points(slot), b.points(slot), turn, "answer")
    return Pair(*slot, a.points(slot), b.points(slot), None, None)


def _caveats(a: RunResult, b: RunResult, shared: int) -> Iterator[str]:
    """Ways in which the runs differ other than by their Guessers."""
    if a.panels != b.panels:
        names = (", ".join(sorted(run.panels)) or "none" for run in (a, b))
        yield "The panels differ: {} against {}.".format(*names)
    if _settings(a) != _settings(b):
        yield f"The answers differ in kind: {_settings(a)} against {_settings(b)}."
    if a.header.base_seed != b.header.base_seed:
        yield f"The base seeds differ: {a.header.base_seed} against {b.header.base_seed}."
    if max(len(a.planned), len(b.planned)) > shared:
        yield f"Only the {shared} rounds that both runs planned are compared."
    for run in (a, b):
        if by_name := run.matches["name_only"]:
            yield f"{run.header.run} has {plural(by_name, 'win')} decided by name alone."
        if len(run.codes) > 1:
            yield f"The code of {run.header.run}'s Guesser changed during the run."
        if run.matches["predicted"]:
            yield f"{run.header.run} is an estimate: it rests on predicted answers."


def _settings(run: RunResult) -> str:
    if not (settings := run.settings):
        return "new rulings"
    options = {
        f" --against {settings.against}": settings.against,
        " --goldens": settings.goldens,
        f" --predict {settings.predict or ''}".rstrip(): settings.predict
        or run.matches["predicted"],
    }
    return "recordings" + "".join(option for option, used in options.items() if used)
