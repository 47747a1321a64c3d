"""Checking whether a function or a program still makes the moves that a run has recorded."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.engine import scheduling
from harness.errors import Paused
from harness.game import replies
from harness.game.records import Reply
from harness.game.view import View
from harness.guessers.guesser import Replier
from harness.models.failures import NotRecorded
from harness.models.recorder import Recorder
from harness.store.recording import Round

if TYPE_CHECKING:
    from harness.engine.session import Session

_DIFF_LINES = 12


@dataclass(frozen=True)
class Change:
    """The first place at which a Guesser departs from its recorded rounds."""

    words: str
    diff: str | None = None
    """How the Guesser's request differs from the saved one, if it made one that was never saved."""
    never_repeats: bool = False
    """Whether the Guesser made different requests when it was asked twice for that move."""

    def __str__(self) -> str:
        lines = (line[:200] for line in (self.diff or "").splitlines()[:_DIFF_LINES])
        return "\n  ".join([f"{self.words}.", *lines])


class Moves:
    """A `Replier` that asks for no move twice in one start, since a move may cost its maker money.

    The moves that one check has had serve for the next check, and then for play.
    """

    def __init__(self, session: Session, reply: Replier) -> None:
        self._session, self._reply = session, reply
        self._made: dict[tuple[str, int, int], list[tuple[View, Reply]]] = defaultdict(list)

    async def __call__(self, view: View, recorder: Recorder) -> Reply:
        made = self._made.get(_place(view, recorder), ())
        known = next((reply for seen, reply in made if seen == view), None)
        return known or await self._reply(view, recorder)

    def first_change(self, rounds: Sequence[Round]) -> Change | Paused | None:
        """Return where the Guesser first moves otherwise, or why it cannot. No call is sent."""
        session, found = self._session, list[Change | Paused]()

        async def check(played: Round) -> None:
            recorder = session.replaying(played)
            for view, recorded in played.positions():
                if found:
                    return
                if not recorded.inherited and (
                    other := await self._change_at(view, recorder, recorded)
                ):
                    found.append(other)

        scheduling.run(
            scheduling.each(rounds, check, session.jobs, session.budget, True), session.budget
        )
        return next(iter(found), None)

    async def _change_at(
        self, view: View, recorder: Recorder, recorded: Reply
    ) -> Change | Paused | None:
        self._session.budget.check()
        place = f"{recorder.recording.name}#{view.turn}"
        try:
            reply = await self(view, recorder)
        except Paused as pause:
            return pause
        except NotRecorded as unsaved:
            words = f"{place} now makes a request that was never saved"
            return Change(words, unsaved.diff or "", await self._never_repeats(view, recorder))
        # A move that made calls is free to make again, and must be, to copy them into its round.
        if not reply.calls:
            self._made[_place(view, recorder)].append((view, reply))
        if reply.text != recorded.text and replies.read(reply) != replies.read(recorded):
            was, now = replies.read(recorded), replies.read(reply)
            return Change(f'{place} was "{was}", and is now "{now}"')
        if reply.memory != recorded.memory:
            return Change(f"{place} now keeps another memory")
        if reply.calls != recorded.calls:
            return Change(f"{place} now makes other model calls")
        return None

    async def _never_repeats(self, view: View, recorder: Recorder) -> bool:
        first = recorder.caller.unsaved
        recorder.caller.unsaved = set()
        # A prompt may hold the time to the second.
        await asyncio.sleep(1)
        try:
            await self._reply(view, recorder)
        except NotRecorded:
            return first.isdisjoint(recorder.caller.unsaved)
        except Paused:
            pass
        return False


def _place(view: View, recorder: Recorder) -> tuple[str, int, int]:
    return recorder.recording.header.subject_id, view.opening.number, view.turn
