"""Paying for answers outside a saved round: the calls and the ruling go to a log."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.answers.recorded import reused
from harness.answers.source import AnswerSource, Miss, Query
from harness.game.records import Ruling
from harness.game.subjects import Subject
from harness.models.budget import Budget
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole
from harness.store.cassette import Cassette
from harness.store.lines import Begun, Entry
from harness.store.logs import LogWriter, has_room
from harness.store.recording import Log
from harness.workspace.subjects import Subjects


class Logged:
    """A source whose calls, and what they come to, are saved in logs."""

    def __init__(
        self,
        subjects: Subjects,
        logs: LogWriter,
        source: AnswerSource,
        budget: Budget,
        models: Sequence[ModelRole],
    ) -> None:
        self._subjects, self._logs, self._source = subjects, logs, source
        self._budget, self._models = budget, models
        self._left_open: dict[str, list[tuple[Log, Path]]] = {}
        self._recorders: dict[str, Recorder] = {}
        """Of the logs that wait for another question. Each holds its log's calls in memory."""
        self.paid: dict[Query, Ruling] = {}
        """The answers that were logged, as their sources gave them."""

    async def answer(self, query: Query) -> Ruling | Miss:
        found = await self._source.answer(replace(query, recorder=None))
        if isinstance(found, Ruling) or not self._models:
            return found
        self._recall_lost_calls(query)
        return await self.pay(query, self._subjects[query.subject])

    async def pay(
        self,
        query: Query,
        subject: Subject,
        about: str | None = None,
        source: AnswerSource | None = None,
    ) -> Ruling | Miss:
        """`about` is the id of a ruling that this is a second opinion on. Raises `Paused`."""
        self._budget.check()
        found: Ruling | Miss = query.miss
        with self._logs.log(subject) as cassette:
            log = cassette.recording
            recorder = self._recorders.pop(log.name, None) or self._recorder(cassette)
            turn, action = log.next_turn, query.action

            async def rule() -> None:
                nonlocal found
                recorder.write(Begun(turn=turn, action=action, about=about))
                asked = replace(query, turn=turn, recorder=recorder)
                found = await (source or self._source).answer(asked)
                if isinstance(found, Ruling):
                    recorder.write(Entry(turn=turn, action=action, ruling=found, about=about))
                    self.paid[query] = found
                    found = reused(log.name, turn, action, found, action)

            if pause := await recorder.attempt(rule):
                raise pause
            if has_room(cassette):
                self._recorders[log.name] = recorder
        return found

    def _recorder(self, cassette: Cassette) -> Recorder:
        http_path = cassette.path.with_suffix(".http.json")
        return Recorder(cassette.recording, self._budget, self._models, cassette.append, http_path)

    def _recall_lost_calls(self, query: Query) -> None:
        """Or repeating a command whose calls get lost would pass its cap again each time."""
        if self._budget.cap is None:
            return
        if query.subject not in self._left_open:
            self._left_open[query.subject] = self._logs.left_open(query.subject)
        logs = self._left_open[query.subject]
        for found in [one for one in logs if one[0].unanswered == query.action]:
            logs.remove(found)
            self._budget.recall(*found, self._models, paid=False)
