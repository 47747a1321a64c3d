"""`explain`: show what a Guesser's turns were spent on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from typing import TYPE_CHECKING

from harness.analysis.parts import DEAD_END, LISTING
from harness.analysis.spending import panel_warning
from harness.arguments import public
from harness.boards.leaderboard import all_scores, is_on_a_board
from harness.diagnosis.accounts import RunAccount, accounts_of, on_subjects, part_figures
from harness.engine.limits import Limits
from harness.errors import Problem
from harness.phrases import NO_RUNS, percent, plural
from harness.results import Block, Line, Result, Table, Verbatim
from harness.workspace.workspace import Workspace

if TYPE_CHECKING:
    from harness.diagnosis.contradictions import Contradictions

_LOSSES = 3
_MOST_IN_FULL = 3
"""Where there are more runs than this, each shows only its largest loss."""


@dataclass(frozen=True)
class Explanation(Result):
    TABLE = "runs"

    runs: list[RunAccount]
    problems: list[Problem]
    contradictions: "Contradictions | None" = None

    def blocks(self, by_subject: bool = False) -> Iterator[Block]:
        if not self.runs:
            yield NO_RUNS
            return
        for run in self.runs:
            yield from _losses(run, _LOSSES if len(self.runs) <= _MOST_IN_FULL else 1)
        yield from self._panel_warnings()
        yield ""
        for board in dict.fromkeys(run.board for run in self.runs):
            runs = [run for run in self.runs if run.board == board]
            labelled = any(run.patterns["misled"] for run in runs)
            yield f"{board}."
            title = "What the turns of an average round went on. These parts add up to the score"
            yield _table(title, {run.label: run.figures for run in runs})
            title = "Patterns among those same turns, and what a turn costs the Guesser"
            yield _table(title, {run.label: run.habits(labelled) for run in runs})
        yield (
            f'"Dead end" counts NO number {DEAD_END} and each later one, until a YES. '
            '"Narrow questions" is that count, less the NOs that even odds would give. '
            f'"Listing names" counts rejected guess number {LISTING} in a row and each later one.'
        )
        yield ""
        if by_subject:
            yield from map(_subject_table, self.runs)
        yield from self._caveats()
        if self.contradictions:
            yield from self.contradictions.blocks()
        yield "To read a turn that is named above: harness show ROUND#TURN"

    def _panel_warnings(self) -> Iterator[Block]:
        blamed = {run.run: fsum(run.blamed_on_panel.values()) for run in self.runs}
        shares = [
            f"{turns:.2f} turns a round" + (f" in {run}" if self.runs[1:] else "")
            for run, turns in blamed.items()
            if turns
        ]
        if shares:
            yield Line(f"{panel_warning(', '.join(shares))} See `harness audit`.", "caution")

    def _caveats(self) -> Iterator[Block]:
        for run in self.runs:
            if run.score is None:
                yield Line(
                    f"{run.run} is unfinished: {run.rounds:,} of {plural(run.planned, 'round')} "
                    "ended, so its score is shown as the lowest and highest that it can get. "
                    "Its parts cover the turns so far, and add up to the lowest. "
                    "Its patterns and losses are averaged over only the rounds that have begun.",
                    "caution",
                )
            elif run.estimate and run.unranked:
                yield Line(f"{run.run} is unranked: {run.unranked}.", "caution")


def _table(title: str, rows: Mapping[str, dict[str, str]]) -> Table:
    """Return a table of the rows. A single row is turned into a column, which reads better."""
    (name, first), *others = rows.items()
    if not others:
        return Table(title, ["", f">{name}"], list(first.items()))
    headings = (">" + "\n".join(heading.rsplit(" ", 1)) for heading in first)
    return Table(title, ["", *headings], [(name, *row.values()) for name, row in rows.items()])


def _subject_table(run: RunAccount) -> Table:
    total = "Score" if run.score is not None else "So far"
    rows = {
        subject: {total: f"{sum(own.values()):.2f}", **part_figures(own)}
        for subject, own in run.subjects.items()
    }
    return _table(f"{run.run}, by subject", rows)


def _losses(run: RunAccount, most: int) -> Iterator[Block]:
    if not run.losses:
        yield f"{run.run} spent no turn that plainly could have been saved."
        return
    yield Line(f"Where {run.run} loses most", "strong")
    for loss in run.losses[:most]:
        share = f" ({percent(loss.turns / run.score)} of the score)" if run.score else ""
        yield Line(f"{loss.sentence}{share}, in {plural(loss.rounds, 'round')}.", indent=2)
        yield from (
            Verbatim(f"    {example.turn}  {example.said}", "quiet") for example in loss.examples
        )


@public
def explain(
    workspace: Workspace,
    runs: Sequence[str] = (),
    *,
    subjects: Sequence[str] = (),
    split: str | None = None,
    stand_in: bool = False,
    limits: Limits | None = None,
) -> Explanation:
    """Split the scores of the named runs, or of all, by what their turns were spent on.

    `stand_in` also has that model judge whether each rejected guess ignored an earlier answer.
    """
    store, names = workspace.store(), set(map(workspace.run, runs))
    board = all_scores(workspace, store, hidden=bool(names))
    shown = [run for run in board if (run.run in names if names else is_on_a_board(run))]
    if only := sorted({workspace.subjects[name].id for name in workspace.chosen(subjects, split)}):
        shown = on_subjects(only, shown, store, named=bool(names))
    found = accounts_of(workspace, store, shown)
    problems = [p for p in store.problems if not names or p.file.split("/")[1] in names]
    judged = _contradictions(workspace, found, limits) if stand_in and found else None
    return Explanation(found, problems, judged)


def _contradictions(
    workspace: Workspace, runs: list[RunAccount], limits: Limits | None
) -> "Contradictions":
    # These imports take longer than all the rest of the command, so they wait until needed.
    from harness.diagnosis.contradictions import contradictions
    from harness.engine.session import Session

    with Session(workspace, limits) as session:
        store = session.store
        paths = {r.run: [p for s in r.subjects for p in store.paths(f"{r.run}/{s}")] for r in runs}
        return contradictions(session, {run: list(store.rounds(paths[run])) for run in paths})
