"""The leaderboard: which runs may be set side by side, and which of them have a rank."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from harness.errors import FileError, Problem
from harness.game.canon import digest
from harness.game.editions import Edition
from harness.matching.naming import named_in
from harness.phrases import (
    BOUNDS,
    NO_RUNS,
    SUPERSEDED,
    dollars,
    percent,
    plural,
    points,
    some,
    span,
)
from harness.results import Block, Line, Result, RunId, Table
from harness.scoring.scores import ON_STAND_IN, RunScore, ranks, score_run
from harness.store.marks import read_marks
from harness.store.sources import built_in_source, kept_sources
from harness.store.store import Store
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace

INTERVALS = (
    "The 95% intervals are for more rounds of these subjects, and for other subjects like them."
)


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
        yield from [NO_RUNS] * (not self.runs)
        for title, runs in self.boards().items():
            yield score_table(f"{title} (lower is better)", runs)
            yield cost_table(runs)
            if said := list(caveats(runs)):
                yield from (*said, "")
        yield from (f"Imported data: {credit}" for credit in self.credits())
        yield from [SUPERSEDED] * bool(self.credits())


def score_table(title: str, runs: Sequence[RunScore]) -> Table:
    intervals = ">These subjects", ">Others like them"
    columns = [">#", "Run", ">Rounds", ">Score", *intervals, ">Solved", ">Format"]
    rows = [
        (
            run.rank or "-",
            run.run if run.guesser in (None, run.run) else f"{run.run}\n  {run.guesser}",
            run.rounds if run.rounds == run.planned else f"{run.rounds}/{run.planned}",
            points(run.score, run.bounds, run.estimate),
            *(span(ci) + "*" * run.on_stand_in for ci in (run.ci, run.ci_across_subjects)),
            percent(run.solve_rate),
            percent(run.format_compliance),
        )
        for run in runs
    ]
    return Table(title, columns, rows)


def cost_table(runs: Sequence[RunScore]) -> Table:
    """The three roles that rule on questions are one column where a source lumps them."""
    lumped = any(run.cost.oracle is None for run in runs)
    apart = {role: role.title() for role in ("oracle", "reviewer", "judge")}
    roles = {"guesser": "Guesser", **({"questions": "Oracle + review"} if lumped else apart)}
    roles["validator"] = "Validator"
    if any(run.cost.stand_in != 0 and run.kind != "import" for run in runs):
        roles["stand_in"] = "Stand-in"
    roles["total"] = "Total"

    def cell(run: RunScore, role: str) -> str:
        is_unused = (run.kind, role) == ("import", "stand_in")
        return dollars(0 if is_unused else getattr(run.cost, role), run.lost_calls > 0)

    rows = [(RunId(run.run), *(cell(run, role) for role in roles)) for run in runs]
    return Table("", ["Cost", *(f">{name}" for name in roles.values())], rows)


def caveats(runs: Sequence[RunScore]) -> Iterator[Block]:
    """How to read these scores, and what is doubtful about them."""
    if any(run.ci and not run.on_stand_in for run in runs):
        yield INTERVALS
    if any(run.on_stand_in for run in runs):
        yield f"* A range {ON_STAND_IN}. The score before the panel often lies outside it."
    yield from [BOUNDS] * any(run.score is None for run in runs)
    yield from (block for run in runs for block in run_caveats(run))


def run_caveats(run: RunScore) -> Iterator[Block]:
    if run.unranked:
        yield f"{run.run} is unranked: {run.unranked}."
    if run.interval_note:
        what = f"range {ON_STAND_IN}" if run.on_stand_in else "interval"
        yield f"{run.run}'s {what} may be too narrow: {run.interval_note}."
    if run.names_subjects:
        named = some(run.names_subjects, 6)
        yield Line(f"{run.run}'s Guesser names subjects that it played: {named}.", "caution")
    if run.cost_note:
        yield f"{run.run} may have cost more: {run.cost_note}."
    for role, names in run.backends.items():
        if len(names) > 1:
            spread = f"{run.run}'s {role.title()} was spread over {', '.join(names)}."
            yield f"{spread} These may differ; `backend` in harness.toml pins one."
    if run.expected_wrong:
        yield f"About {run.expected_wrong:.1f} predictions in {run.run} should be wrong."


@dataclass(frozen=True)
class _Scored:
    """A run's score, and what its rank depends on in the workspace."""

    score: RunScore
    rules: str
    rounds: dict[str, int | None]
    """How many of each subject it planned. None if their numbers do not run from 1."""
    versions: list[tuple[str, tuple[str, ...]]]
    was_whole: bool


def all_scores(workspace: Workspace, store: Store, hidden: bool = False) -> list[RunScore]:
    """Every run, with its place on the whole of its board. A hidden run has none."""
    found = []
    for name in store.runs():
        marks = read_marks(store.folder / name)
        if (hidden or not marks.hidden) and (one := store.derived(_scored, name)):
            unranked = "hidden" if marks.hidden else one.score.unranked or _unranked(one, workspace)
            known = {"unranked": unranked, "board": _board(one, workspace), **marks._asdict()}
            found.append(replace(one.score, **known))
    found.sort(key=lambda run: (run.board, bool(run.unranked), run.bounds[::-1], run.run))
    places: dict[str, int] = {}
    for runs in Leaderboard(found, []).boards().values():
        places |= ranks({run.run: run.bounds[0] for run in runs if not run.unranked})
    return [replace(run, rank=places.get(run.run)) for run in found]


def part_scored(part: RunSummary, whole: RunScore) -> RunScore:
    """The score of some of a run's rounds."""
    found = score_run(part)
    unranked = found.unranked or "these are only some of its rounds"
    kept = {name: getattr(whole, name) for name in ("hidden", "note", "names_subjects")}
    return replace(found, unranked=unranked, **kept)


def _scored(store: Store, name: str) -> _Scored | None:
    if not (run := store.summary(name)):
        return None
    numbers = defaultdict(list)
    for subject, number in run.planned:
        numbers[subject].append(number)
    rounds = {
        subject: len(own) if own[-1] == len(own) else None for subject, own in numbers.items()
    }
    versions = {(key[0], one.versions) for key, one in run.rounds.items() if not one.header.origin}
    score = replace(score_run(run), names_subjects=_named(store, run))
    was_whole = any(plan.whole and len(plan.rounds) == len(run.planned) for plan in run.plans)
    return _Scored(score, run.header.edition.key, rounds, sorted(versions), was_whole)


def subjects_named(store: Store, run: str) -> list[str]:
    """Those that a run played, and that its prompt, parameters or own file name."""
    scored = store.derived(_scored, run)
    return scored.score.names_subjects if scored else []


def _named(store: Store, run: RunSummary) -> list[str]:
    setup = store.round(run.header.name).header.guesser
    try:
        kept = (
            [built_in_source()]
            if setup.is_built_in
            else kept_sources(store.folder / run.header.run)
        )
    except FileError as error:
        store.leave_out(Path(error.problem.file), error.problem.message)
        kept = []
    texts = [text for source in kept for text in source.files.values()]
    texts += [setup.prompt or ""] * (setup.has_own_prompt or bool(run.header.origin))
    texts += [setup.name or ""] * (setup.name or "").startswith("cmd:")
    texts.append(orjson.dumps(list(setup.params.values())).decode().replace("\\n", "\n"))
    return named_in("\n".join(texts), {one.header.subject for one in run.rounds.values()})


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
