"""One round in play: it drives the state machine, and writes each step before it takes the next."""

from collections.abc import Awaitable, Callable, Sequence

from harness.answers.source import AnswerSource, Miss, Query
from harness.errors import Paused
from harness.game.records import Ask, Guess, Turn
from harness.guessers.guesser import Guesser
from harness.models.budget import Budget
from harness.models.recorder import Recorder
from harness.store import playback
from harness.store.lines import End, Line
from harness.store.recording import Round


async def play(
    played: Round,
    recorder: Recorder,
    guesser: Guesser,
    source: AnswerSource,
    to_judge: Sequence[Turn] = (),
    first: Callable[[Recorder], Awaitable[None]] | None = None,
) -> Paused | None:
    """Carry on from the recorded turns to the end, or write down why not."""
    header = played.header

    async def to_the_end() -> None:
        if first:
            await first(recorder)
        await _judge(played, recorder, source, to_judge)
        if played.end:
            return
        state = playback.resume(played, header.edition)
        while not state.outcome:
            turn = played.next_turn
            if len(played.replies) < turn:
                recorder.budget.check()
                recorder.write(await guesser.reply(state.view(), recorder))
            event = state.submit(played.replies[-1])
            if isinstance(event, Ask | Guess):
                query = Query(header.subject_id, event, header.number, turn, recorder)
                if isinstance(found := await source.answer(query), Miss):
                    raise Paused("miss", f'"{event}": {found.reason}')
                event = state.apply(found)
            if isinstance(event, Turn):
                recorder.write(event)
        times = [reply.ms for reply in played.replies] + [r.ms for _, _, r in played.ruled()]
        recorder.write(End(outcome=state.outcome, ms=sum(ms or 0 for ms in times)))

    return await recorder.attempt(to_the_end)


async def _judge(
    played: Round, recorder: Recorder, source: AnswerSource, turns: Sequence[Turn]
) -> None:
    """Put earlier guesses to the source again. Another verdict undoes the turns that followed."""
    header = played.header
    for turn in turns:
        assert turn.action
        query = Query(header.subject_id, turn.action, header.number, turn.turn, recorder)
        if isinstance(found := await source.answer(query), Miss):
            continue
        before = turn.turn - 1
        earlier = Round(header, replies=played.replies[:before], turns=played.turns[:before])
        state = playback.resume(earlier, header.edition)
        state.submit(played.replies[before])
        recorder.write(state.apply(found))
        if found.answer != turn.answer:
            return


async def play_in_memory(
    guesser: Guesser, source: AnswerSource, played: Round
) -> tuple[list[Line], Paused | None]:
    """A cluster worker's part. It returns the new lines, because only the caller may write."""
    played, lines = played.copy(), []

    def append(line: Line) -> None:
        played.add(line)
        lines.append(line)

    return lines, await play(played, Recorder(played, Budget(), (), append), guesser, source)
