"""Works out the most that the known mistakes could have cost each run."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from harness.audit.facts import Facts
from harness.audit.tables import Row
from harness.game.records import DIRECTION, Answer
from harness.phrases import percent, plural, some
from harness.results import Block, Line, RunId, Table, Verbatim
from harness.scoring.scores import RunScore, mean_bounds, ranks
from harness.scoring.statistics import Interval
from harness.store.plans import RoundKey


@dataclass(frozen=True)
class Impact:
    run: str
    guesser: str | None
    title: str
    score: float | None
    best_score: float | None
    """The run's score if each round had been won right after its first wrong answer."""
    rank: int | None
    best_rank: int | None
    """The rank of `best_score` among the other runs' recorded scores."""
    could_pass: list[str]
    """The runs now ahead of this one, or level with it, that its best score beats."""
    could_tie: list[str]
    estimate: bool
    answers: int
    labelled_answers: int
    board: str

    def cells(self) -> list[object]:
        about = "≈" if self.estimate else ""
        scores = (
            "unfinished" if score is None else f"{about}{score:.2f}"
            for score in (self.score, self.best_score)
        )
        labelled = percent(self.labelled_answers / self.answers if self.answers else None)
        return [RunId(self.run), *scores, self.rank or "-", self.best_rank or "-", labelled]


@dataclass(frozen=True)
class Stake:
    """What a round's first wrong answer may have cost it."""

    round: str
    turn: int
    question: str
    answer: Answer
    score: int
    best_score: int
    command: str
    """The `fork` command that measures what the wrong answer really cost."""


def impact_blocks(runs: list[Impact], false_wins: Counter[str], filters: str) -> Iterator[Block]:
    """Yield the tables and sentences of `audit --impact`.

    `false_wins` counts by run the mistakes that helped, which no best score can show.
    """
    columns = ["Run", ">Score", ">At best", ">Rank", ">Best rank", ">Answers labelled"]
    for title, board in groupby(runs, lambda run: run.board):
        yield Table(title, columns, [run.cells() for run in board])
    yield "At best, each round is won right after its first wrong answer."
    yield "The best rank sets that against the others' recorded scores."
    yield "Mistakes that nobody has labelled are in neither.\n"
    changes = []
    for run in runs:
        moves = {"pass": run.could_pass, "draw level with": run.could_tie}
        if said := [f"{how} {some(others)}" for how, others in moves.items() if others]:
            changes.append(f"{run.run} could {' and '.join(said)}.")
        if count := false_wins[run.run]:
            changes.append(
                f"{run.run} won {plural(count, 'round')} on a guess that a golden rejects, "
                "so it may deserve a worse score and rank."
            )
    known = f"The known mistakes under {filters}" if filters else "The known mistakes"
    ranked = any(run.rank for run in runs)
    yield from changes or [f"{known} could change no rank." if ranked else "No run is ranked."]
    yield ""


def stake_blocks(stakes: list[Stake], limit: int) -> Iterator[Block]:
    if not (shown := stakes[:limit]):
        return
    yield Line(f"Most at stake, of {plural(len(stakes), 'round')}", "strong")
    for stake in shown:
        scores = f"scored {stake.score}, at best {stake.best_score}"
        yield Line(f"{stake.round}#{stake.turn}: {scores}", "bad", 2)
        yield Verbatim(f"{stake.question}  {stake.answer}", "strong", 4)
        yield from (Verbatim(f"    {stake.command}"), "")
    if any(stake.command.endswith(" GUESSER") for stake in shown):
        yield "For GUESSER, give that run's model a table under [guessers] in harness.toml."
    yield "A fork asks new questions, so add --stand-in or --live to let it finish.\n"


def impact_on_runs(facts: Facts) -> tuple[list[Impact], list[Stake]]:
    """Return each run's impact, by board, and the rounds with the most at stake first."""
    best: dict[str, dict[RoundKey, Interval]] = defaultdict(dict)
    for run, subject, number, score in facts.db.tuples(
        "SELECT rounds.run, rounds.subject, number, coalesce(best, rounds.score) "
        "FROM kept.rounds LEFT JOIN scope.touched USING (round)"
    ):
        best[run][subject, number] = score, score
    exposed = {row["run"]: row for row in facts.db.rows("exposure")}
    impacts = [
        _impact(run, best[run.run], board, title, exposed[run.run])
        for title, board in facts.leaderboard.boards().items()
        for run in board
        if run.run in exposed
    ]
    guessers = {run.run: _guesser(run, facts) for run in facts.scores}
    return impacts, [Stake(**row, command=_fork(row, guessers)) for row in facts.db.rows("stakes")]


def _impact(
    run: RunScore, rounds: dict[RoundKey, Interval], board: list[RunScore], title: str, met: Row
) -> Impact:
    scored = list(filter(run.covers, rounds))
    best = None if run.score is None else mean_bounds(scored, rounds.__getitem__)[0]
    places: dict[str, int] = {}
    if run.rank and best is not None:
        # A run can catch up only with those that are ahead of it, or level with it.
        ahead = (rival for rival in board if rival.rank and rival.rank <= run.rank)
        places = ranks({rival.run: rival.bounds[0] for rival in ahead} | {run.run: best})
    place = places.pop(run.run, 0)
    gains = best != run.bounds[0]
    return Impact(
        run=run.run,
        guesser=run.guesser,
        title=run.title,
        score=run.score,
        best_score=best,
        rank=run.rank,
        best_rank=place or None,
        could_pass=[name for name, other in places.items() if other > place],
        could_tie=[name for name, other in places.items() if other == place and gains],
        estimate=run.estimate,
        answers=met["answers"],
        labelled_answers=met["labelled_answers"],
        board=title,
    )


def _guesser(run: RunScore, facts: Facts) -> str | None:
    """Return the name that `--guesser` takes for the run's Guesser, if there is one.

    An imported run has such a name only if its model is configured.
    """
    configured = facts.workspace.config.guessers
    if run.kind == "import":
        return next(
            (name for name, table in configured.items() if run.guesser == table.model), None
        )
    summary = facts.store.summary(run.run)
    guesser = summary and summary.header.guesser
    return guesser.name if guesser and not guesser.params else None


def _fork(stake: Row, guessers: dict[str, str | None]) -> str:
    right = "NO" if DIRECTION[stake["answer"]] > 0 else "YES"
    guesser = guessers.get(stake["round"].partition("/")[0]) or "GUESSER"
    options = "--turn", str(stake["turn"]), "--answer", right, "--guesser", guesser
    return shlex.join(["harness", "fork", stake["round"], *options])
