"""Live rulings on misses outside any game, kept on open-ended cassettes by subject."""

from datetime import UTC, datetime
from typing import NamedTuple

from harness.answers.answerer import Answerer
from harness.answers.pool import Miss
from harness.game.records import Action, Reply, Ruling, Turn
from harness.runs import spending
from harness.runs.concurrency import run_all
from harness.runs.desk import RecordedDesk
from harness.runs.live import LivePanel
from harness.runs.seat import Seat, Venue
from harness.runs.sitting import Limits
from harness.store.cassette import Cassette
from harness.store.lines import ASKED_RUN, FORMAT, Header, Plan
from harness.store.recording import Round
from harness.workspace.workspace import Workspace

RULINGS_A_CASSETTE = 50

Question = tuple[str, Action]
"""A subject's id, and what is asked or guessed."""


class Filled(NamedTuple):
    round: str
    turn: int
    ruling: Ruling


class Filler:
    def __init__(
        self, workspace: Workspace, answerer: Answerer, panel: LivePanel, venue: Venue
    ) -> None:
        self.workspace, self.answerer, self.panel, self.venue = workspace, answerer, panel, venue
        self.desk = RecordedDesk(answerer, {}, panel)
        self.filled: dict[Question, Filled] = {}
        self.pauses: dict[str, None] = {}

    def fill(self, misses: dict[Question, Miss], limits: Limits) -> None:
        budget = self.venue.budget

        async def fill_subject(subject: str) -> None:
            shelf = self.workspace.shelf()
            cassettes = [shelf.load(path) for path in shelf.paths(f"{ASKED_RUN}/{subject}")]
            for (about, action), miss in misses.items():
                if about == subject and not budget.halt:
                    await self._fill(self._cassette(subject, action, cassettes), action, miss)
                    limits.progress(len(self.filled), len(misses), budget.known_spend)

        subjects = dict.fromkeys(subject for subject, _ in misses)
        run_all(subjects, fill_subject, limits.jobs or self.workspace.config.jobs, budget)
        spending.refuse_if_unenforceable(budget)
        if budget.halt:
            self.pauses[budget.halt.message] = None

    def _cassette(self, subject_id: str, action: Action, cassettes: list[Cassette]) -> Cassette:
        """The one on which this ruling was begun, else one that has room, else a new one."""
        subject, edition = self.workspace.subjects[subject_id], self.answerer.edition
        ours = [
            cassette
            for cassette in cassettes
            if (cassette.round.header.subject, cassette.round.header.edition) == (subject, edition)
            and all(panel.id == self.panel.id for panel in cassette.round.panels)
        ]
        begun = [cassette for cassette in ours if cassette.round.unanswered == action]
        idle = [c for c in ours if len(c.round.replies) == len(c.round.turns) < RULINGS_A_CASSETTE]
        if begun or idle:
            return (begun or idle)[0]
        number = max((cassette.round.header.number for cassette in cassettes), default=0) + 1
        header = Header(
            format=FORMAT,
            kind="ask",
            run=ASKED_RUN,
            subject_id=subject_id,
            number=number,
            subject=subject,
            edition=edition,
            plan=Plan(subjects=(subject_id,), numbers=(number,)),
            at=datetime.now(UTC).replace(microsecond=0),
        )
        cassettes.append(Cassette.create(self.workspace.shelf().path(header.round), Round(header)))
        return cassettes[-1]

    async def _fill(self, cassette: Cassette, action: Action, miss: Miss) -> None:
        played = cassette.round
        seat = Seat(played, cassette.append, self.venue, spending.tape_path(cassette.path))
        question, turn = (played.header.subject_id, action), len(played.turns) + 1

        async def rule() -> None:
            if not played.unanswered:
                cassette.append(Reply(turn=turn, text=None, reported=action, cost=0))
            ruling = await self.desk.fill(seat, turn, action, miss)
            cassette.append(Turn(turn=turn, action=action, count=0, ruling=ruling))
            self.filled[question] = Filled(played.name, turn, ruling)

        if pause := await seat.attempt(rule):
            self.pauses[pause.message] = None
