"""A recorded round as the Guesser, the source of rulings and the referee of its own replay."""

from dataclasses import dataclass

from harness.game import loop
from harness.game.briefing import begin_message
from harness.game.editions import Edition
from harness.game.records import Action, Outcome, Reply, Ruling, Turn
from harness.game.view import View
from harness.store.recording import Round


@dataclass(frozen=True)
class Divergence:
    round: str
    turn: int
    """0 is the round's set-up."""
    expected: str
    got: str
    role: str | None = None
    diff: str | None = None


class Diverged(Exception):
    def __init__(self, divergence: Divergence) -> None:
        self.divergence = divergence


class _RecordingStops(Exception):
    """An unfinished round has been replayed as far as it goes."""


class Playback:
    """Feeds the loop from a cassette, and compares what the loop makes of it with the record."""

    def __init__(self, played: Round, edition: Edition) -> None:
        self.played = played
        self.edition = edition
        self._replies = 0

    async def run(self) -> Outcome | None:
        """The recomputed outcome, or None for an unfinished round. Raises `Diverged`."""
        played, opening = self.played, self.played.opening
        begin = begin_message(opening.category, opening.token)
        recorded = played.header.guesser.begin
        if recorded and played.header.base_seed is not None and recorded != begin:
            raise self.diverged(0, recorded, begin)
        try:
            outcome = await loop.play(self.edition, opening, self.reply, self.ruling, self._check)
        except _RecordingStops:
            return None
        except loop.Paused as pause:
            raise self.diverged(self._replies, self._recorded(self._replies), pause) from None
        if self._replies < len(played.replies):
            raise self.diverged(self._replies, "the round goes on", outcome)
        if not played.end:
            return None
        stored = played.end.outcome
        if (stored.reason, stored.count) != (outcome.reason, outcome.count) or (
            stored.code not in (None, outcome.code)
        ):
            raise self.diverged(self._replies, stored, outcome)
        return outcome

    async def reply(self, view: View) -> Reply:
        number = view.turn
        if number > len(self.played.replies):
            if not self.played.end:
                raise _RecordingStops
            raise self.diverged(number - 1, self.played.end.outcome, "the round goes on")
        reply = self.played.replies[number - 1]
        if reply.turn != number:
            raise self.diverged(number, f"turn {number}", f"turn {reply.turn}")
        return reply

    async def ruling(self, number: int, action: Action) -> Ruling:
        turn = self._turn(number, action)
        if turn.action != action or not turn.ruling:
            raise self.diverged(number, turn, action)
        if turn.ruling.answer not in self.edition.answers:
            raise self.diverged(number, turn, "an answer that the edition lacks")
        return turn.ruling

    def _check(self, event: Reply | Turn) -> None:
        if type(event) is Turn:
            stored = self._turn(event.turn, event)
            if (stored.violation, stored.answer) != (event.violation, event.answer):
                raise self.diverged(event.turn, stored, event)
            if stored.count != event.count:
                raise self.diverged(event.turn, f"count {stored.count}", f"count {event.count}")
        else:
            self._replies += 1

    def _turn(self, number: int, got: object) -> Turn:
        if number > len(self.played.turns) and not self.played.end:
            raise _RecordingStops
        if number > len(self.played.turns):
            raise self.diverged(number, self._recorded(number), got)
        return self.played.turns[number - 1]

    def _recorded(self, number: int) -> object:
        turns, end = self.played.turns, self.played.end
        return turns[number - 1] if number <= len(turns) else end and end.outcome

    def diverged(
        self, turn: int, expected: object, got: object, role: str | None = None
    ) -> Diverged:
        return Diverged(Divergence(self.played.name, turn, str(expected), str(got), role))


def recompute(played: Round, edition: Edition) -> Outcome | None:
    """The outcome that the rules give today. Rulings made outside a game have none."""
    return None if played.header.kind == "ask" else loop.at_once(Playback(played, edition).run())
