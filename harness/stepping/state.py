"""The state of a round that a caller drives, and what the caller may see of it."""

from dataclasses import dataclass, replace

from harness.game.records import Answer, Ending, Reply, Turn
from harness.game.state import RoundState, points
from harness.game.view import View
from harness.store.lines import End, Paid
from harness.store.recording import Round


@dataclass(frozen=True)
class Stepped:
    """What a move came to. Like a `View`, it never holds the subject."""

    view: View
    done: bool = False
    score: int | None = None
    """The round's score, once it is done. Lower is better, and each miss adds one."""
    ending: Ending | None = None
    answer: Answer | None = None
    match: str | None = None
    """The answer's source."""
    miss: str | None = None
    """Why the move got no answer. The view is then as it was."""
    violation: str | None = None
    estimate: bool = False
    """Whether the round had a miss, or an answer that is not from the pool's own panel."""


@dataclass(frozen=True)
class EnvState:
    """A round's position. It is never changed, so that copies of an Env can share it."""

    played: Round
    state: RoundState
    is_numbered: bool
    """Whether the caller chose the round's number."""
    estimate: bool = False
    failed: tuple[str | None, ...] = ()
    """The moves whose calls have just failed, one after another."""
    missed: Reply | None = None
    """This turn's last move, if that was a miss. The move that replaces it takes over its cost."""

    @property
    def score(self) -> int | None:
        return points(self.state.rules, self.state.outcome) if self.state.outcome else None

    def stepped(self, turn: Turn | None = None, miss: str | None = None) -> Stepped:
        outcome, reuse = self.state.outcome, turn.ruling.reuse if turn and turn.ruling else None
        return Stepped(
            view=self.state.view(),
            done=(score := self.score) is not None,
            score=score,
            ending=outcome.reason if outcome else None,
            answer=turn.answer if turn else None,
            match=reuse.match if reuse else None,
            miss=miss,
            violation=turn.violation if turn else None,
            estimate=self.estimate or self.state.misses > 0,
        )


def ended_if_used_up(position: EnvState) -> EnvState:
    """Give an end to a round that misses have lost, or a saved run would lack its worst rounds."""
    state = position.state
    state.count_misses(state.misses)
    if position.played.end or not state.outcome:
        return position
    played = position.played.copy()
    if position.missed:
        played.add(Paid(turn=played.next_turn, role="guesser", cost=position.missed.cost))
    played.add(End(outcome=state.outcome))
    return replace(position, played=played)
