"""Asks a candidate panel for second opinions, which costs money, and logs them."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.answers.live import Afresh
from harness.answers.source import AnswerSource, Query
from harness.engine.logged_source import LoggedSource
from harness.engine.session import Session
from harness.errors import Paused
from harness.game.records import Ruling
from harness.game.rules import Rules
from harness.panel.panel import Configs, LivePanel
from harness.store.logs import LogWriter
from harness.store.opinions import CandidatePanel, OpinionRequest

FAILURES_IN_A_ROW = 5
"""A retest stops after this many failures, or a dead server would be tried for every ruling."""


class LiveCandidate:
    def __init__(
        self, session: Session, candidate: CandidatePanel, edition: Rules, configs: Configs
    ) -> None:
        self._session, self._failures = session, 0
        self._panel = LivePanel(session.workspace, session.store, edition, configs)
        # A candidate's rulings must never pass for a pool's, even where the roles are the same.
        self._panel.id = candidate.id
        logs = LogWriter(session.store, "retest", edition, candidate.name)
        self._logged = LoggedSource(session, logs, Afresh(self._panel))
        session.expect_models(self._logged.models)

    async def ask(self, case: OpinionRequest, begun: Sequence[tuple[str, int]]) -> None:
        """Log an opinion, or raise `Paused`. `begun` names logs that hold some of its calls."""
        session, source = self._session, _FromCandidate(self._panel, case, begun)
        query = Query(case.subject.id, case.action)
        try:
            session.budget.check()
            await self._logged.ask(source, query, case.subject, case.about)
        except Paused as pause:
            self._failures += 1
            if self._failures >= FAILURES_IN_A_ROW:
                session.budget.stop(pause)
            raise
        self._failures = 0


@dataclass(frozen=True)
class _FromCandidate(AnswerSource):
    panel: LivePanel
    case: OpinionRequest
    begun: Sequence[tuple[str, int]]

    async def answer(self, query: Query) -> Ruling:
        recorder, turn = query.recorder, query.turn
        assert recorder
        if not (given := self.case.given):
            return await self.panel.rule(recorder, turn, query.action, self.begun)
        kept = given.votes[0], given.evidence
        adjudication = self.panel.adjudication(recorder, turn, self.begun)
        return await adjudication.review(str(query.action), *kept)
