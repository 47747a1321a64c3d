"""`explain`: where a Guesser's questions go."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import fsum

from harness.analysis.losses import Loss, losses
from harness.analysis.parts import PARTS, Part, account_of
from harness.commands.arguments import public
from harness.errors import Problem
from harness.phrases import NO_RUNS, plural, points
from harness.results import Block, Line, Result, RunId, Table, Verbatim
from harness.scoring.leaderboard import all_scores
from harness.store.store import Store
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Spending:
    parts: dict[Part, float]
    losses: list[Loss]


@dataclass(frozen=True)
class RunAccount(Spending):
    run: str
    score: float | None
    bounds: tuple[float, float]
    estimate: bool
    board: str


@dataclass(frozen=True)
class Explanation(Result):
    TABLE = "runs"

    runs: list[RunAccount]
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        yield from [NO_RUNS] * (not self.runs)
        boards = defaultdict(list)
        for run in self.runs:
            boards[run.board].append(run)
        for title, runs in boards.items():
            rows = [
                (
                    RunId(run.run),
                    points(run.score, run.bounds, run.estimate),
                    *(f"{count:.2f}" for count in run.parts.values()),
                )
                for run in runs
            ]
            yield Table(title, ["Run", ">Score", *(f">{one}" for one in PARTS.values())], rows)
        for run in self.runs:
            yield Line(run.run, "strong")
            for loss in run.losses[:3]:
                yield f"{loss.sentence}, in {plural(loss.rounds, 'round')}."
                yield from (Verbatim(f"  {one.turn}  {one.said}") for one in loss.examples)


@public
def explain(workspace: Workspace, runs: Sequence[str] = ()) -> Explanation:
    """Split the scores of the named runs, or of all, by what their turns were spent on."""
    store, names = workspace.store(), set(map(workspace.run, runs))
    board = all_scores(workspace, store, hidden=bool(names))
    shown = [run for run in board if (run.run in names if names else run.kind != "fork")]
    found = [
        RunAccount(
            **vars(store.derived(_spending, run.run)),
            **{n: getattr(run, n) for n in ("run", "score", "bounds", "estimate", "board")},
        )
        for run in shown
    ]
    return Explanation(found, store.problems)


def _spending(store: Store, name: str) -> Spending:
    run = store.summary(name)
    planned = Counter(subject for subject, _ in run.planned) if run else Counter()
    rounds = [
        (played, account_of(played), 1 / planned[played.header.subject_id] / len(planned))
        for played in store.rounds(store.paths(name))
    ]
    counts = [(account.parts(), weight) for _, account, weight in rounds]
    parts = {part: fsum(own[part] * weight for own, weight in counts) for part in PARTS}
    return Spending(parts, losses(rounds))
