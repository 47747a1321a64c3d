"""Paying for answers outside a saved round: the calls and the ruling go to a log."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from secrets import token_hex

from harness.answers.recorded import reused
from harness.answers.source import AnswerSource, Miss, Query
from harness.engine.spec import now
from harness.game.editions import Edition
from harness.game.records import Ruling
from harness.models.budget import Budget
from harness.models.recorder import Recorder
from harness.models.roles import ModelRole
from harness.store.cassette import Cassette
from harness.store.lines import FORMAT, LOGS, Begun, Entry, LogHeader
from harness.store.recording import Log
from harness.workspace.workspace import Workspace

ENTRIES_A_LOG = 50
"""An HTTP cassette is written whole after each call, so it must stay small."""


class Logged:
    """A log takes one question at a time, so questions asked at once go to different logs."""

    def __init__(
        self,
        workspace: Workspace,
        edition: Edition,
        source: AnswerSource,
        budget: Budget,
        models: Sequence[ModelRole],
    ) -> None:
        self._workspace, self._edition, self._source = workspace, edition, source
        self._budget, self._models = budget, models
        self._idle: dict[str, list[Cassette]] = defaultdict(list)
        self.paid: dict[Query, Ruling] = {}
        """The answers that were logged, as their sources gave them."""

    async def answer(self, query: Query) -> Ruling | Miss:
        found = await self._source.answer(replace(query, recorder=None))
        if isinstance(found, Ruling) or not self._models:
            return found
        self._budget.check()
        idle = self._idle[query.subject]
        cassette = idle.pop() if idle else self._new_log(query.subject)
        log, http_path = cassette.recording, cassette.path.with_suffix(".http.json")
        recorder = Recorder(log, self._budget, self._models, cassette.append, http_path)
        turn, action = log.next_turn, query.action

        async def rule() -> None:
            nonlocal found
            recorder.write(Begun(turn=turn, action=action))
            found = await self._source.answer(replace(query, turn=turn, recorder=recorder))
            if isinstance(found, Ruling):
                recorder.write(Entry(turn=turn, action=action, ruling=found))
                self.paid[query] = found
                found = reused(log.name, turn, action, found, action)
                idle.extend([cassette] if turn < ENTRIES_A_LOG else [])

        if pause := await recorder.attempt(rule):
            raise pause
        return found

    def _new_log(self, subject: str) -> Cassette:
        header = LogHeader(
            format=FORMAT,
            kind="ask",
            run=LOGS,
            subject_id=subject,
            writer=f"{now():%Y%m%d}-{token_hex(5)}",
            subject=self._workspace.subjects[subject],
            edition=self._edition,
            at=now(),
        )
        return self._workspace.store().create(Log(header))
