"""Where one round's or log's lines go, and the calls that it pays for."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from harness import files
from harness.errors import FileError, Paused
from harness.game.records import Role, Turn
from harness.models.budget import Budget
from harness.models.roles import ModelRole
from harness.store.lines import Entry, Line, Lost, Pause
from harness.store.recording import Recording, Round

if TYPE_CHECKING:
    from harness.models.caller import Caller


class Recorder:
    """Without `append` and `http_path`, everything stays in memory."""

    def __init__(
        self,
        recording: Recording,
        budget: Budget,
        models: Iterable[ModelRole] = (),
        append: Callable[[Line], None] | None = None,
        http_path: Path | None = None,
    ) -> None:
        self.recording, self.budget = recording, budget
        self.claims = ExitStack()
        """Held until the answer, or the pause, is on disk for the next payer to find."""
        self._models = {model.role: model for model in models}
        self._append, self._http_path = append or recording.add, http_path
        self._caller: Caller | None = None

    def write(self, line: Line) -> None:
        self._append(line)
        if isinstance(line, Turn | Entry):
            self.claims.close()

    @property
    def caller(self) -> Caller:
        """Made on first use, because offline rounds should not pay for importing the SDK."""
        if not self._caller:
            from harness.models.caller import Caller
            from harness.models.http_cassette import HttpCassette

            secrets = {model.key for model in self._models.values() if model.key}
            self._caller = Caller(HttpCassette(self._http_path), self.budget, secrets, self._lose)
        return self._caller

    def _lose(self, place: tuple[int, Role]) -> None:
        self.write(Lost(turn=place[0], role=place[1], cap=self.budget.cap))

    async def attempt(self, work: Callable[[], Awaitable[None]]) -> Paused | None:
        """Do the work, or write down why not."""
        held = self.recording
        try:
            if held.unanswered and not held.pause and self._unbooked():
                # A kill left no pause to hold these costs, and the ruling may never be finished.
                self._pause(Paused("interrupted", "cut off"))
            await work()
        except Paused as pause:
            self._pause(pause)
            return pause
        except asyncio.CancelledError:
            self._pause(Paused("interrupted", "interrupted"))
            raise
        finally:
            self.claims.close()
            if self._caller:
                self._caller.release()
        return None

    def _pause(self, why: Paused) -> None:
        turn = self.recording.next_turn
        said = {"reason": why.reason, "message": why.message, "role": why.role}
        pause = Pause.model_validate({"turn": turn, "spent": self._unbooked(), **said})
        if pause != self.recording.pause:
            self.write(pause)

    def _unbooked(self) -> dict[Role, float | None]:
        """Saved calls of this turn whose cost no line holds yet."""
        held, turn = self.recording, self.recording.next_turn
        spent = dict(held.pause.spent) if held.pause else {}
        saved = self.caller.cassette.calls if self._http_path and self._http_path.exists() else {}
        for role in [role for (number, role), calls in saved.items() if number == turn and calls]:
            # Without its model there are no prices, so an earlier figure is the better one.
            if role in self._models or role not in spent:
                spent[role] = self.caller.spent(self._models.get(role), (turn, role))
        if isinstance(held, Round) and len(held.replies) == turn:
            spent.pop("guesser", None)
        if any(call.turn == turn for call in held.stand_in):
            spent.pop("stand_in", None)
        return spent


def recorder_of_calls(
    recording: Recording, budget: Budget, models: Sequence[ModelRole], http_path: Path
) -> Recorder:
    """For calls whose round is not saved, as in a probe. Earlier starts count toward the cap.

    Lost calls have no line to go to, so they are listed beside the HTTP cassette.
    """
    path = http_path.with_suffix("").with_suffix(".lost.jsonl")
    try:
        for text in files.read_text(path).splitlines() if path.exists() else ():
            recording.add(Lost.model_validate_json(text))
    except ValidationError:
        raise FileError(path, "is not a list of lost calls. Restore or delete it.") from None

    def append(line: Line) -> None:
        recording.add(line)
        if isinstance(line, Lost):
            listed = "".join(f"{lost.model_dump_json()}\n" for lost in recording.lost)
            files.replace(path, listed.encode())

    budget.recall(recording, http_path, models)
    return Recorder(recording, budget, models, append, http_path)
