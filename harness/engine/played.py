"""How the runs of a start went. A result covers the rounds that were asked for, and no others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.engine.run import Run
from harness.engine.session import Session
from harness.engine.spent import Spent
from harness.phrases import plural
from harness.results import Block, Verbatim
from harness.scoring.leaderboard import all_scores, caveats, cost_table, part_scored, score_table
from harness.scoring.scores import RunScore
from harness.store.summaries import RunSummary


@dataclass(kw_only=True)
class Played(Spent):
    TABLE = "runs"

    runs: list[RunScore]
    resume_command: str | None = None
    """What goes on with an unfinished run, without asking its Guesser for its moves again."""

    @property
    def finished(self) -> bool:
        return bool(self.runs) and all(run.score is not None for run in self.runs)

    def blocks(self) -> Iterator[Block]:
        yield from self.score_blocks(costs=True)
        yield from self.spend_blocks()

    def score_blocks(self, *, costs: bool = False) -> Iterator[Block]:
        if self.runs:
            yield score_table(f"Edition {self.runs[0].edition} (lower is better)", self.runs)
            yield from [cost_table(self.runs)] * costs
        for run in self.runs:
            if run.format_compliance not in (None, 1):
                yield f"{run.run} has malformed replies, which cost turns. `harness show` says why."
        yield from caveats(self.runs)

    def spend_blocks(self) -> Iterator[Block]:
        yield from super().spend_blocks()
        if self.paused:
            yield "What was paid for is saved. The same command resumes."
        if self.paused and self.resume_command:
            yield "If the Guesser pays for its moves, or is random, resume with:"
            yield Verbatim(f"  {self.resume_command}")


def how_played(session: Session, runs: Sequence[Run]) -> Played:
    board = {one.run: one for one in all_scores(session.workspace, session.store, hidden=True)}
    scores, pauses = [], list[str]()
    for run in runs:
        whole = session.store.summary(run.name)
        if not (part := whole and whole.only(set(run.spec.plan.rounds) & set(whole.planned))):
            continue
        scores.append(board[run.name])
        pauses += _pauses(part)
        if whole and (others := len(whole.planned) - len(part.planned)):
            scores[-1] = part_scored(part, scores[-1])
            more = plural(others, "other round")
            session.notes.append(f"{run.name} has {more}, which `harness score` counts too.")
    may_pay = any(run.spec.guesser.may_pay for run in runs)
    command = session.limits.again(resume=True) if pauses and may_pay else None
    return Played(**vars(session.spent(pauses)), runs=scores, resume_command=command)


def _pauses(run: RunSummary) -> Iterator[str]:
    for key in run.planned:
        if not (one := run.rounds.get(key)):
            yield "not started"
        elif not one.outcome:
            pause = one.pause
            yield "cut off" if not pause else "a miss" if pause.reason == "miss" else pause.message
