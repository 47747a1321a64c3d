"""Whether a function or a program still makes the moves that a run has recorded."""

from collections import defaultdict
from collections.abc import Sequence

from harness.engine import loop
from harness.errors import Paused
from harness.game import replies
from harness.game.records import Reply
from harness.game.view import View
from harness.guessers.guesser import Replier
from harness.models.budget import Budget
from harness.models.recorder import Recorder
from harness.store.journal import Journal
from harness.store.recording import Round


class Moves:
    """A move may cost its maker money, so none is asked for twice in one start.

    Those that a check has had serve for the next run's check, and then for play.
    """

    def __init__(self, reply: Replier, budget: Budget) -> None:
        self._reply, self._budget = reply, budget
        self._made: dict[tuple[str, int, int], list[tuple[View, Reply]]] = defaultdict(list)

    async def __call__(self, view: View, recorder: Recorder) -> Reply:
        made = self._made.get(_place(view, recorder), ())
        known = next((reply for seen, reply in made if seen == view), None)
        return known or await self._reply(view, recorder)

    def first_change(self, rounds: Sequence[Round], jobs: int) -> str | Paused | None:
        """Where the Guesser first moves otherwise, in words, or why it could not move."""
        changes: list[str | Paused] = []

        async def check(played: Round) -> None:
            recorder = Recorder(Journal(played), self._budget)
            for view, recorded in played.positions():
                if changes:
                    return
                if not recorded.inherited and (now := await self._other(view, recorder, recorded)):
                    was = f'{played.name}#{view.turn} was "{replies.read(recorded)}"'
                    changes.append(now if isinstance(now, Paused) else f"{was}, {now}")

        loop.run(loop.each(rounds, check, jobs, self._budget, until_halted=True), self._budget)
        return next(iter(changes), None)

    async def _other(self, view: View, recorder: Recorder, recorded: Reply) -> str | Paused | None:
        self._budget.check()
        try:
            reply = await self(view, recorder)
        except Paused as pause:
            return pause
        self._made[_place(view, recorder)].append((view, reply))
        if reply.text == recorded.text or (move := replies.read(reply)) == replies.read(recorded):
            return None
        return f'and is now "{move}"'


def _place(view: View, recorder: Recorder) -> tuple[str, int, int]:
    return recorder.recording.header.subject_id, view.opening.number, view.turn
