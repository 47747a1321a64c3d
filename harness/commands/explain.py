"""`explain`: where a Guesser's questions go."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from math import fsum
from pathlib import Path
from typing import TYPE_CHECKING

from harness import files
from harness.analysis.parts import DEAD_END, LISTING, PARTS, PATTERNS, Part, mistaken_turns
from harness.analysis.spending import Spending, panel_warning, spending_of
from harness.arguments import public
from harness.boards.leaderboard import all_scores, is_on_a_board, part_scored
from harness.engine.limits import Limits
from harness.errors import FileError, HarnessError, Problem
from harness.game.records import Action, Answer
from harness.phrases import NO_RUNS, dollars, percent, plural, points
from harness.results import Block, Line, Result, Table, Verbatim
from harness.scoring.scores import RunScore
from harness.store.recording import Round
from harness.store.store import Store
from harness.workspace.folders import visible_files
from harness.workspace.workspace import Workspace

if TYPE_CHECKING:
    from harness.answers.goldens import Goldens
    from harness.diagnosis.contradictions import Contradictions

_LOSSES = 3
_MOST_IN_FULL = 3
"""Of more runs than this, each shows only its largest loss."""


@dataclass(frozen=True)
class RunAccount(Spending):
    run: str
    guesser: str | None
    board: str
    score: float | None
    bounds: tuple[float, float]
    estimate: bool
    rounds: int
    """Finished rounds."""
    planned: int
    unranked: str | None

    @property
    def label(self) -> str:
        return self.run if self.guesser in (None, self.run) else f"{self.run}\n  {self.guesser}"

    @property
    def figures(self) -> dict[str, str]:
        return {"Score": points(self.score, self.bounds, self.estimate), **_figures(self.parts)}

    def habits(self, labelled: bool) -> dict[str, str]:
        """Without goldens, nothing is known of wrong answers."""
        turn, patterns = self.for_a_turn, self.patterns.items()
        tokens = [f"{n:,.0f}" for n in (turn.input_tokens, turn.output_tokens) if n is not None]
        return {
            **{PATTERNS[one]: f"{n:.2f}" for one, n in patterns if labelled or one != "misled"},
            "First guess right": f"{self.first_guess_right:,} of {self.guessed:,}",
            "Tokens in/out": "/".join(tokens) if len(tokens) == 2 else "unknown",
            "Calls a turn": "unknown" if turn.calls is None else f"{turn.calls:.1f}",
            "Cost a turn": dollars(turn.cost),
        }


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
            f"A dead end is {DEAD_END} NOs with no YES between, and listing names is {LISTING} "
            "rejected guesses in a row. Each counts from the last of those on."
        )
        yield ""
        for run in self.runs if by_subject else ():
            total = "Score" if run.score is not None else "So far"
            rows = {
                subject: {total: f"{sum(own.values()):.2f}", **_figures(own)}
                for subject, own in run.subjects.items()
            }
            yield _table(f"{run.run}, by subject", rows)
        yield from self._caveats()
        yield from self.contradictions.blocks() if self.contradictions else ()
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


def _figures(parts: Mapping[Part, float]) -> dict[str, str]:
    return {PARTS[part]: f"{count:.2f}" for part, count in parts.items()}


def _table(title: str, rows: Mapping[str, dict[str, str]]) -> Table:
    """A single row reads better as a column."""
    (name, first), *others = rows.items()
    if not others:
        return Table(title, ["", f">{name}"], list(first.items()))
    headings = (">" + "\n".join(heading.rsplit(" ", 1)) for heading in first)
    return Table(title, ["", *headings], [(name, *row.values()) for name, row in rows.items()])


def _losses(run: RunAccount, most: int) -> Iterator[Block]:
    if not run.losses:
        yield f"{run.run} spent no turn that plainly could have been saved."
        return
    yield Line(f"Where {run.run} loses most", "strong")
    for loss in run.losses[:most]:
        share = f" ({percent(loss.turns / run.score)} of the score)" if run.score else ""
        yield Line(f"{loss.sentence}{share}, in {plural(loss.rounds, 'round')}.", indent=2)
        yield from (Verbatim(f"    {one.turn}  {one.said}", "quiet") for one in loss.examples)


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

    With `stand_in`, that model also judges whether each rejected guess ignored an earlier answer.
    """
    store, names = workspace.store(), set(map(workspace.run, runs))
    board = all_scores(workspace, store, hidden=bool(names))
    shown = [run for run in board if (run.run in names if names else is_on_a_board(run))]
    if only := sorted({workspace.subjects[one].id for one in workspace.chosen(subjects, split)}):
        shown = _on(only, shown, store, named=bool(names))
    labels, found = _labels(workspace.root), []
    for run in shown:
        spent = store.derived(_spending, run.run, list(run.subjects), run.rounds_of_each, labels)
        scored = vars(run).keys() & RunAccount.__annotations__.keys()
        found.append(RunAccount(**vars(spent), **{name: getattr(run, name) for name in scored}))
    problems = [p for p in store.problems if not names or p.file.split("/")[1] in names]
    judged = _contradictions(workspace, found, limits) if stand_in and found else None
    return Explanation(found, problems, judged)


def _contradictions(
    workspace: Workspace, runs: list[RunAccount], limits: Limits | None
) -> "Contradictions":
    """These imports would take longer than all the rest of the command."""
    from harness.diagnosis.contradictions import contradictions
    from harness.engine.session import Session

    with Session(workspace, limits) as session:
        store = session.store
        paths = {r.run: [p for s in r.subjects for p in store.paths(f"{r.run}/{s}")] for r in runs}
        return contradictions(session, {run: list(store.rounds(paths[run])) for run in paths})


def _on(subjects: list[str], runs: list[RunScore], store: Store, named: bool) -> list[RunScore]:
    """The runs as if they had played only these subjects."""
    found = []
    for run in runs:
        whole = store.summary(run.run)
        if whole and (part := whole.only([key for key in whole.planned if key[0] in subjects])):
            scored = part_scored(part, run)
            board = f"{run.board}, only {plural(len(scored.subjects), 'subject')}"
            found.append(replace(scored, board=board))
        elif named:
            raise HarnessError(f"{run.run} played none of these subjects.")
    if runs and not found:
        raise HarnessError("No run played any of these subjects.")
    return found


def _labels(root: Path) -> list[tuple[str, str]]:
    """What the goldens are made from, which is much quicker to read than they are."""
    if not (sheets := list(visible_files(root / "goldens"))):
        return []
    found = dict.fromkeys([*sheets, *visible_files(root / "subjects")], "")
    for path in found:
        # Whether a file that cannot be read matters is for `Goldens` to say.
        with suppress(FileError):
            found[path] = sha256(files.read_bytes(path)).hexdigest()
    return [(ascii(path), content) for path, content in found.items()]


@lru_cache(maxsize=1)
def _goldens(root: Path, *labels: tuple[str, str]) -> "Goldens":
    from harness.answers.goldens import Goldens

    return Goldens(Workspace(root))


def _spending(
    store: Store, run: str, subjects: list[str], each: int | None, labels: list[tuple[str, str]]
) -> Spending:
    goldens = _goldens(store.root, *labels)

    def wrong(played: Round) -> list[int]:
        def verdict(action: Action, answer: Answer) -> str | None:
            expected = goldens.expect(played.header.subject_id, action)
            return expected.verdict(answer) if expected else None

        return mistaken_turns(played, verdict)

    return spending_of(store, run, subjects, wrong, each)
