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
        """Return each board's runs under its title."""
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
        """Yield a table for each board with a rank, or else the first. Other runs get a line."""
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
    """The rounds planned of each subject, or None where their numbers do not run from 1."""
    versions: list[tuple[str, tuple[str, ...]]]
    was_whole: bool


def leaderboard(workspace: Workspace, store: Store, names: Collection[str] = ()) -> Leaderboard:
    """Score the named runs, or those of all boards. A run may be on several boards."""
    found = (run for _, run in _placed(workspace, store, hidden=bool(names)))
    shown = [run for run in found if (run.run in names if names else is_on_a_board(run))]
    problems = [p for p in store.problems if not names or p.file.split("/")[1] in names]
    return Leaderboard(shown, problems)


def is_on_a_board(run: RunScore) -> bool:
    return run.kind != "fork" and not run.experiment


def all_scores(workspace: Workspace, store: Store, hidden: bool = False) -> list[RunScore]:
    """Return every run once, as its main board scores it."""
    return [run for is_main, run in _placed(workspace, store, hidden) if is_main]


def score_asked(workspace: Workspace, store: Store, parts: list[RunSummary]) -> list[RunScore]:
    """Score the rounds that a command asked for. Only a board's rounds have a rank."""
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
    """Return each run's score and rank on each board, with whether that is its main board."""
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
            today = editions.get(part.score.edition)
            split = today.split_of(part.rounds) if today else None
            unranked = "hidden" if marks.hidden else part.score.unranked
            unranked = unranked or _why_unranked(part, split, workspace)
            if name in replaced:
                unranked = f"its model has a later official run, {replaced[name]}"
            known = {"unranked": unranked, "board": _board_title(part, split), **marks._asdict()}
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
    """Score a part of a run that is not the part that a board scores."""
    found = score_run(part)
    unranked = found.unranked or "these are not the rounds that its board scores"
    kept = ("hidden", "note", "names_subjects", "experiment")
    return replace(found, unranked=unranked, **{name: getattr(whole, name) for name in kept})


def _scored(
    store: Store, name: str, editions: dict[str, EditionRounds], judged: Plan | None
) -> list[_Scored]:
    """Score a run for each of its boards. A sweep's run counts only the rounds in `judged`."""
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
    versions = {
        (key[0], played.versions) for key, played in run.rounds.items() if not played.header.origin
    }
    score = replace(score_run(run), names_subjects=subjects_named_in(store, run), extras=extras)
    if owner := run.header.experiment:
        score = replace(score, experiment=owner, unranked=f"it belongs to {owner}")
    was_whole = any(plan.whole and len(plan.rounds) == len(run.planned) for plan in run.plans)
    return _Scored(score, run.header.edition.key, rounds, sorted(versions), was_whole)


def _why_unranked(part: _Scored, split: str | None, workspace: Workspace) -> str | None:
    for subject, versions in part.versions:
        if not workspace.subjects.holds(subject, versions):
            return f"{subject} has changed since (see `harness same-subject --help`)"
    if not (today := workspace.editions.get(part.score.edition)):
        return None if part.was_whole else "not the edition's full set of rounds"
    if today.rules.key != part.rules:
        return "its edition has since been redefined"
    counts = set(part.rounds.values())
    if split is None or None in counts or len(counts) > 1:
        return "not the edition's full set of rounds"
    if counts != {today.rounds}:
        played = plural(counts.pop() or 0, "round")
        return f"it has {played} of each subject, and its edition has {today.rounds}"
    return None


def _board_title(part: _Scored, split: str | None) -> str:
    run = part.score
    title = f"Edition {run.edition}, rulings by {', '.join(run.pools) or 'no panel'}"
    if split:
        title += f", on the {split} split"
    elif split is None and len(played := sorted(part.rounds)) <= 3:
        title += f", on {', '.join(played)}"
    elif split is None:
        title += f", on {len(played):,} subjects (set {digest(played, 4)})"
    if run.published is False:
        title += ": imported, but not published"
    if run.names_subjects:
        title += ": Guessers with subjects' names in their code"
    return title
