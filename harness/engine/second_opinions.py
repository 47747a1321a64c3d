"""Paying a candidate panel for second opinions."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.answers.source import InOrder, Query
from harness.engine.logged import Logged
from harness.engine.session import Session
from harness.errors import Paused
from harness.game.records import Ruling
from harness.game.rules import Rules
from harness.panel.panel import Configs, LivePanel
from harness.store.logs import LogWriter
from harness.store.opinions import Candidate, Case

FAILURES_IN_A_ROW = 5
"""A server that is down would otherwise be tried, with every retry, for each ruling."""


class LiveCandidate:
    def __init__(
        self, session: Session, candidate: Candidate, edition: Rules, configs: Configs
    ) -> None:
        self._session, self._failures = session, 0
        self._panel = LivePanel(session.workspace, session.store, edition, configs)
        # Its rulings must never pass for a pool's, even where the roles are the same.
        self._panel.id = candidate.id
        logs = LogWriter(session.store, "retest", edition, candidate.name)
        models, budget = list(self._panel.models.values()), session.budget
        budget.require_prices(models)
        self._logged = Logged(session.workspace.subjects, logs, InOrder([]), budget, models)

    async def ask(self, case: Case, begun: Sequence[tuple[str, int]]) -> None:
        """Log an opinion, or raise `Paused`. `begun` names logs that hold some of its calls."""
        session, source = self._session, _Asking(self._panel, case, begun)
        query = Query(case.subject.id, case.action)
        try:
            await self._logged.pay(query, case.subject, case.about, source)
        except Paused as pause:
            self._failures += 1
            if self._failures >= FAILURES_IN_A_ROW:
                session.budget.stop(pause)
            raise
        self._failures = 0


@dataclass(frozen=True)
class _Asking:
    panel: LivePanel
    case: Case
    begun: Sequence[tuple[str, int]]

    async def answer(self, query: Query) -> Ruling:
        recorder, turn = query.recorder, query.turn
        assert recorder
        if not (given := self.case.given):
            return await self.panel.rule(recorder, turn, query.action, self.begun)
        kept = given.votes[0], given.evidence
        return await self.panel.review(recorder, turn, str(query.action), *kept, self.begun)
