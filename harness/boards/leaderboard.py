"""The leaderboard: which runs may be set side by side, and which of them have a rank."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from harness.boards.edition_rounds import EditionRounds, rounds_of_editions, scored_parts
from harness.boards.official import replaced_runs
from harness.boards.score_words import (
    doubt_blocks,
    paid_blocks,
    run_blocks,
    score_table,
    unranked_line,
)
from harness.errors import Problem
from harness.experiments.plans import SweepPlan
from harness.experiments.standings import judged_rounds
from harness.game.canon import digest
from harness.game.editions import Edition
from harness.phrases import BOUNDS, NO_RUNS, SUPERSEDED, plural
from harness.results import Block, Line, Result
from harness.scoring.named_subjects import subjects_named_in
from harness.scoring.scores import RunScore, ranks, score_run
from harness.store.marks import read_marks
from harness.store.plans import Plan
from harness.store.store import Store
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Leaderboard(Result):
    TABLE = "runs"

    runs: list[RunScore]
    problems: list[Problem]

    def boards(self) -> dict[str, list[RunScore]]:
        """Runs that may be set side by side, under their title."""
        boards = defaultdict(list)
        for run in self.runs:
            boards[run.board].append(run)
        return dict(boards)

    def credits(self) -> list[str]:
        return sorted({run.credit for run in self.runs if run.credit})

    def blocks(self) -> Iterator[Block]:
        if not self.runs:
            yield NO_RUNS
        elif len(self.runs) == 1:
            yield from run_blocks(self.runs[0])
            yield from paid_blocks(self.runs)
            yield from doubt_blocks(self.runs)
        else:
            yield from self._board_blocks()
        if credits := self.credits():
            yield SUPERSEDED
            yield from (f"Imported data: {credit}" for credit in credits)

    def _board_blocks(self) -> Iterator[Block]:
        """A table for each board that ranks a run, or else for the first. Other runs get a line."""
        tabled: list[RunScore] = []
        listed: list[RunScore] = []
        any_rank = any(run.rank for run in self.runs)
        for title, runs in self.boards().items():
            if any(run.rank for run in runs) or not (tabled or any_rank):
                yield score_table(title, runs)
                tabled += runs
            else:
                listed += runs
        if listed:
            yield Line("Runs without a rank (`harness score RUN` gives one in full)", "strong")
            yield from map(unranked_line, listed)
            yield ""
        yield from paid_blocks([run for run in self.runs if run.kind != "import"])
        if any(run.score is None for run in tabled):
            yield BOUNDS
        yield from doubt_blocks(self.runs, explained=listed)


@dataclass(frozen=True)
class _Scored:
    """A run's score, and what its rank depends on in the workspace."""

    score: RunScore
    rules: str
    rounds: dict[str, int | None]
    """How many of each subject it planned. None if their numbers do not run from 1."""
    versions: list[tuple[str, tuple[str, ...]]]
    was_whole: bool


def leaderboard(workspace: Workspace, store: Store, names: Collection[str] = ()) -> Leaderboard:
    """The named runs, or else those of all boards. A run may be on several, such as two splits'."""
    found = (run for _, run in _placed(workspace, store, hidden=bool(names)))
    shown = [run for run in found if (run.run in names if names else is_on_a_board(run))]
    problems = [p for p in store.problems if not names or p.file.split("/")[1] in names]
    return Leaderboard(shown, problems)


def is_on_a_board(run: RunScore) -> bool:
    return run.kind != "fork" and not run.experiment


def all_scores(workspace: Workspace, store: Store, hidden: bool = False) -> list[RunScore]:
    """Every run once, as its main board scores it."""
    return [run for is_main, run in _placed(workspace, store, hidden) if is_main]


def score_asked(workspace: Workspace, store: Store, parts: list[RunSummary]) -> list[RunScore]:
    """The scores of the rounds that a command asked for. Only a board's rounds have a rank."""
    needs_ranks = not all(part.header.experiment for part in parts)
    only = () if needs_ranks else [part.header.run for part in parts]
    boards = defaultdict(list)
    for _, run in _placed(workspace, store, hidden=True, only=only):
        boards[run.run].append(run)
    found = []
    for part in parts:
        own, asked = boards[part.header.run], set(part.planned)
        same = (run for run in own if run.planned == len(asked) and all(map(run.covers, asked)))
        is_judged = own[0].experiment and own[0].extras
        found.append(own[0] if is_judged else next(same, None) or part_scored(part, own[0]))
    return found


def _placed(
    workspace: Workspace, store: Store, hidden: bool, only: Sequence[str] = ()
) -> list[tuple[bool, RunScore]]:
    """Each run's score and rank on each of its boards, and whether that is its main one."""
    found, editions, judged = [], rounds_of_editions(workspace), dict[str, Plan]()
    for plan in SweepPlan.saved(store.root, []):
        if not only or plan.variants.keys() & only:
            judged |= store.derived(judged_rounds, plan.name, plan)
    replaced = {} if only else replaced_runs(store, set(store.runs()) - store.hidden())
    for name in only or store.runs():
        marks = read_marks(store.folder / name)
        if marks.hidden and not hidden:
            continue
        for number, part in enumerate(store.derived(_scored, name, editions, judged.get(name))):
            unranked = "hidden" if marks.hidden else part.score.unranked
            unranked = unranked or _unranked(part, workspace)
            if name in replaced:
                unranked = f"its model has a later official run, {replaced[name]}"
            known = {"unranked": unranked, "board": _board(part, workspace), **marks._asdict()}
            found.append((number == 0, replace(part.score, **known)))
    found.sort(key=lambda pair: _order(pair[1]))
    places = {
        title: ranks({run.run: run.bounds[0] for run in runs if not run.unranked})
        for title, runs in Leaderboard([run for _, run in found], []).boards().items()
    }
    return [(main, replace(run, rank=places[run.board].get(run.run))) for main, run in found]


def _order(run: RunScore) -> tuple[object, ...]:
    return run.board, bool(run.unranked), run.bounds[::-1], run.run


def part_scored(part: RunSummary, whole: RunScore) -> RunScore:
    """The score of some of a run's rounds, other than a board's."""
    found = score_run(part)
    unranked = found.unranked or "these are not the rounds that its board scores"
    kept = ("hidden", "note", "names_subjects", "experiment")
    return replace(found, unranked=unranked, **{name: getattr(whole, name) for name in kept})


def _scored(
    store: Store, name: str, editions: dict[str, EditionRounds], judged: Plan | None
) -> list[_Scored]:
    """A sweep's run is scored on the rounds that the sweep `judged` it on."""
    if not (run := store.summary(name)):
        return []
    parts = scored_parts(run, editions.get(run.header.edition.name))
    if judged and run.header.experiment:
        parts = [run.only(judged.rounds) or run]
    return [_scored_part(store, part, len(run.planned) - len(part.planned)) for part in parts]


def _scored_part(store: Store, run: RunSummary, extras: int) -> _Scored:
    numbers = defaultdict(list)
    for subject, number in run.planned:
        numbers[subject].append(number)
    rounds = {
        subject: len(own) if own[-1] == len(own) else None for subject, own in numbers.items()
    }
    versions = {(key[0], one.versions) for key, one in run.rounds.items() if not one.header.origin}
    score = replace(score_run(run), names_subjects=subjects_named_in(store, run), extras=extras)
    if owner := run.header.experiment:
        score = replace(score, experiment=owner, unranked=f"it belongs to {owner}")
    was_whole = any(plan.whole and len(plan.rounds) == len(run.planned) for plan in run.plans)
    return _Scored(score, run.header.edition.key, rounds, sorted(versions), was_whole)


def _unranked(one: _Scored, workspace: Workspace) -> str | None:
    for subject, versions in one.versions:
        if not workspace.subjects.holds(subject, versions):
            return f"{subject} has changed since (see `harness same-subject --help`)"
    if not (today := workspace.editions.get(one.score.edition)):
        return None if one.was_whole else "not the edition's full set of rounds"
    if today.rules.key != one.rules:
        return "its edition has since been redefined"
    counts = set(one.rounds.values())
    if _part_played(one, today, workspace) is None or None in counts or len(counts) > 1:
        return "not the edition's full set of rounds"
    if counts != {today.rounds}:
        played = plural(counts.pop() or 0, "round")
        return f"it has {played} of each subject, and its edition has {today.rounds}"
    return None


def _part_played(one: _Scored, edition: Edition, workspace: Workspace) -> str | None:
    """Empty for all of the edition's subjects, a split's name for all of that, and else None."""
    played, subjects = one.rounds.keys(), workspace.subjects
    if played == set(edition.subjects):
        return ""
    split = subjects.split_of(first) if (first := next(iter(played))) in subjects else None
    return split if split and played == set(workspace.chosen((), split, edition)) else None


def _board(one: _Scored, workspace: Workspace) -> str:
    run, today = one.score, workspace.editions.get(one.score.edition)
    title = f"Edition {run.edition}, rulings by {', '.join(run.pools) or 'no panel'}"
    if part := _part_played(one, today, workspace) if today else None:
        title += f", on the {part} split"
    elif part is None and len(played := sorted(one.rounds)) <= 3:
        title += f", on {', '.join(played)}"
    elif part is None:
        title += f", on {len(played):,} subjects (set {digest(played, 4)})"
    if run.published is False:
        title += ": imported, but not published"
    return f"{title}: Guessers that name their subjects" if run.names_subjects else title
