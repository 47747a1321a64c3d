"""Questions that are asked outside a round. Each paid answer goes to a log, with its calls."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.answers.recorded import reused
from harness.answers.source import AnswerSource, Miss, Query
from harness.errors import Paused
from harness.game.records import Ruling
from harness.game.subjects import Subject
from harness.store.journal import Journal
from harness.store.lines import Begun, Entry
from harness.store.logs import LogWriter

if TYPE_CHECKING:
    from harness.engine.session import Session


class LoggedSource(AnswerSource):
    """A source that gives another a log to record in. A free answer leaves no line there."""

    def __init__(self, session: Session, logs: LogWriter, source: AnswerSource) -> None:
        self._session, self._logs, self._source = session, logs, source
        self.models = source.models
        self._left_open: dict[str, list[Journal]] = {}
        self.paid: dict[tuple[str, object], Ruling] = {}
        """The answers that were logged, by subject and action, as their sources gave them."""

    async def answer(self, query: Query) -> Ruling | Miss:
        self._count_lost_calls(query)
        return await self.ask(self._source, query, self._session.workspace.subjects[query.subject])

    async def ask(
        self, source: AnswerSource, query: Query, subject: Subject, about: str | None = None
    ) -> Ruling | Miss:
        """Ask a source, or raise `Paused`. `about` names a ruling that this gives an opinion on."""
        with self._logs.log(subject) as journal:
            log, recorder = journal.recording, self._session.recorder(journal, self.models)
            turn, action = log.next_turn, query.action
            journal.waiting = Begun(turn=turn, action=action, about=about)

            async def rule() -> Ruling | Miss:
                found = await source.answer(
                    Query(query.subject, action, turn, recorder, query.same_round)
                )
                # A reused answer for which nothing was written cost nothing.
                if isinstance(found, Miss) or (journal.waiting and found.reuse):
                    return found
                recorder.write(Entry(turn=turn, action=action, ruling=found, about=about))
                self.paid[query.subject, action] = found
                return reused(log.name, turn, action, found, action)

            if isinstance(found := await recorder.attempt(rule), Paused):
                raise found
        return found

    def _count_lost_calls(self, query: Query) -> None:
        if self._session.budget.cap is None or not self.models:
            return
        if query.subject not in self._left_open:
            self._left_open[query.subject] = self._logs.left_open(query.subject)
        logs = self._left_open[query.subject]
        for journal in [left for left in logs if left.recording.unanswered == query.action]:
            logs.remove(journal)
            self._session.count_lost(journal, self.models)
