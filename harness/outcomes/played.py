"""How the runs of a start went. A result covers the rounds that were asked for, and no others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from harness.boards.leaderboard import score_asked
from harness.boards.score_words import doubt_blocks, paid_blocks, run_blocks
from harness.engine.run import Run
from harness.engine.session import Session
from harness.engine.spending import Spent
from harness.phrases import plural
from harness.results import Block, Verbatim
from harness.scoring.scores import RunScore
from harness.store.summaries import RunSummary

_MISS = "a miss"


@dataclass(kw_only=True)
class Played(Spent):
    TABLE = "runs"

    runs: list[RunScore]
    resume_command: str | None = None
    """The command that resumes an unfinished run without asking its Guesser for its moves again."""
    higher_cap_command: str | None = None
    """The command that resumes, under a higher cap, a run that its cap has stopped."""
    calls_taken: int = 0
    """How many Guesser calls other runs paid for. They count in its cost, but not in `spent`."""
    oldest_taken: datetime | None = None

    @property
    def finished(self) -> bool:
        return bool(self.runs) and all(run.score is not None for run in self.runs)

    def blocks(self) -> Iterator[Block]:
        for run in self.runs:
            yield from run_blocks(run)
        yield from paid_blocks(self.runs)
        yield from doubt_blocks(self.runs)
        yield from self.spend_blocks()

    def spend_blocks(self) -> Iterator[Block]:
        yield from super().spend_blocks()
        if self.calls_taken:
            taken = plural(self.calls_taken, "Guesser call")
            oldest = f", the oldest from {self.oldest_taken:%Y-%m-%d}" if self.oldest_taken else ""
            yield f"Took over {taken} that other runs had paid for{oldest}."
        if self.paused and self.higher_cap_command:
            yield "What was paid for is saved. To go on, raise the budget:"
            yield Verbatim(f"  {self.higher_cap_command}")
        elif self.paused.keys() - {_MISS}:
            yield "What was paid for is saved. The same command resumes."
        if self.paused and self.resume_command:
            yield "If the Guesser pays for its moves, or is random, resume with:"
            yield Verbatim(f"  {self.resume_command}")


def how_played(session: Session, runs: Sequence[Run]) -> Played:
    parts = []
    for run in runs:
        whole = session.store.summary(run.name)
        if whole and (part := whole.only(set(run.spec.plan.rounds) & set(whole.planned))):
            parts.append(part)
    pauses = [why for part in parts for why in _pauses(part)]
    rounds = [played for part in parts for played in part.rounds.values()]
    spent, limits, cap = session.spent(pauses), session.limits, session.cap_to_go_on
    return Played(
        **vars(spent),
        runs=score_asked(session.workspace, session.store, parts),
        resume_command=limits.repeat_with(**cap, resume=True)
        if pauses and spent.omits_guesser
        else None,
        higher_cap_command=limits.repeat_with(**cap) if cap else None,
        calls_taken=sum(played.taken for played in rounds),
        oldest_taken=min((r.oldest_taken for r in rounds if r.oldest_taken), default=None),
    )


def _pauses(run: RunSummary) -> Iterator[str]:
    for key in run.planned:
        if not (played := run.rounds.get(key)):
            yield "not started"
        elif played.outcome:
            continue
        elif not played.pause:
            yield "cut off"
        else:
            yield _MISS if played.pause.reason == "miss" else played.pause.message
