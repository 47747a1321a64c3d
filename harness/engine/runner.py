"""Playing one round: driving the state machine, and writing each step before the next."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from harness.answers.source import AnswerSource, Miss, Query
from harness.errors import Paused
from harness.game.records import Action, Ask, Guess, Ruling, Turn
from harness.game.state import RoundState
from harness.guessers.guesser import Replier
from harness.models.recorder import Recorder
from harness.store import playback
from harness.store.lines import End
from harness.store.recording import Round


@dataclass
class Runner:
    played: Round
    recorder: Recorder
    source: AnswerSource
    same_round: Round | None = None
    """A recorded round whose own answers come first."""

    async def play(
        self,
        reply: Replier,
        to_judge: Sequence[Turn] = (),
        first: Callable[[Recorder], Awaitable[None]] | None = None,
    ) -> Paused | None:
        """Carry on from the recorded turns to the end, or write down why not."""
        played, recorder = self.played, self.recorder

        async def to_the_end() -> None:
            if first:
                await first(recorder)
            await self._judge(to_judge)
            state = playback.resume(played, played.header.edition)
            while not played.end:
                if len(played.replies) < played.next_turn and not state.outcome:
                    recorder.budget.check()
                    recorder.write(await reply(state.view(), recorder))
                await self.take_turn(state)

        return await recorder.attempt(to_the_end)

    async def take_turn(self, state: RoundState) -> None:
        """Play the round's last reply, and write the end if it ends the round. Raise `Paused`."""
        played = self.played
        event = state.outcome or state.submit(played.replies[-1])
        if isinstance(event, Ask | Guess):
            if isinstance(found := await self._answer(event, played.next_turn), Miss):
                raise Paused("miss", f'"{event}": {found.reason}')
            event = state.apply(found)
        if isinstance(event, Turn):
            self.recorder.write(event)
        if state.outcome:
            times = [reply.ms for reply in played.replies] + [r.ms for _, _, r in played.ruled()]
            self.recorder.write(End(outcome=state.outcome, ms=sum(ms or 0 for ms in times)))

    def _answer(self, action: Action, turn: int) -> Awaitable[Ruling | Miss]:
        subject = self.played.header.subject_id
        return self.source.answer(Query(subject, action, turn, self.recorder, self.same_round))

    async def _judge(self, turns: Sequence[Turn]) -> None:
        """Put earlier guesses to the source again. Another verdict undoes the later turns."""
        for turn in turns:
            assert turn.action
            if isinstance(found := await self._answer(turn.action, turn.turn), Miss):
                continue
            self.recorder.write(turn_with_ruling(self.played, turn.turn, found))
            if found.answer != turn.answer:
                return


def turn_with_ruling(played: Round, turn: int, ruling: Ruling) -> Turn:
    """Return the turn that the rules would have made, had it got this ruling."""
    earlier = Round(played.header, played.replies[: turn - 1], played.turns[: turn - 1])
    state = playback.resume(earlier, played.header.edition)
    state.submit(played.replies[turn - 1])
    return state.apply(ruling)
