"""Answers outside a saved round. What is paid for goes to a log, with its calls."""

from harness.answers.recorded import reused
from harness.answers.source import AnswerSource, Miss, Query
from harness.errors import Paused
from harness.game.records import Ruling
from harness.game.subjects import Subject
from harness.models.budget import Budget
from harness.models.recorder import Recorder
from harness.store.journal import Journal
from harness.store.lines import Begun, Entry
from harness.store.logs import LogWriter
from harness.workspace.subjects import Subjects


class Logged(AnswerSource):
    """It gives its source a log to record in. An answer that cost nothing leaves no line there."""

    def __init__(
        self, subjects: Subjects, logs: LogWriter, source: AnswerSource, budget: Budget
    ) -> None:
        self._subjects, self._logs, self._source, self._budget = subjects, logs, source, budget
        self.models = source.models
        self._left_open: dict[str, list[Journal]] = {}
        self.paid: dict[tuple[str, object], Ruling] = {}
        """The answers that were logged, by subject and action, as their sources gave them."""

    async def answer(self, query: Query) -> Ruling | Miss:
        self._recall_lost_calls(query)
        return await self.ask(self._source, query, self._subjects[query.subject])

    async def ask(
        self, source: AnswerSource, query: Query, subject: Subject, about: str | None = None
    ) -> Ruling | Miss:
        """`about` is the id of a ruling that this is a second opinion on. It raises `Paused`."""
        with self._logs.log(subject) as journal:
            log, recorder = journal.recording, Recorder(journal, self._budget, self.models)
            turn, action = log.next_turn, query.action
            journal.waiting = Begun(turn=turn, action=action, about=about)

            async def rule() -> Ruling | Miss:
                found = await source.answer(
                    Query(query.subject, action, turn, recorder, query.same_round)
                )
                if isinstance(found, Miss) or (journal.waiting and found.reuse):
                    return found
                recorder.write(Entry(turn=turn, action=action, ruling=found, about=about))
                self.paid[query.subject, action] = found
                return reused(log.name, turn, action, found, action)

            if isinstance(found := await recorder.attempt(rule), Paused):
                raise found
        return found

    def _recall_lost_calls(self, query: Query) -> None:
        """Otherwise a command whose calls get lost would pass its cap again at each repeat."""
        if self._budget.cap is None or not self.models:
            return
        if query.subject not in self._left_open:
            self._left_open[query.subject] = self._logs.left_open(query.subject)
        logs = self._left_open[query.subject]
        for journal in [one for one in logs if one.recording.unanswered == query.action]:
            logs.remove(journal)
            Recorder(journal, self._budget, self.models).recall(paid=False)
