"""`ask`: what the recordings say about some questions, and with `live`, rulings for the rest."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from harness.answers.answerer import Answerer, Sourcing
from harness.answers.book import Miss
from harness.answers.goldens import question_of
from harness.answers.own import as_reused
from harness.answers.wording import LONGEST_QUESTION
from harness.cassette.lines import FORMAT, Header, Plan
from harness.cassette.round import Round
from harness.cassette.storage import Cassette
from harness.errors import HarnessError, Problem
from harness.game.records import Action, Answer, Evidence, Reply, Ruling, Source, Turn, action_from
from harness.runs import spending
from harness.runs.concurrency import run_all
from harness.runs.desk import RecordedDesk
from harness.runs.live import LivePanel
from harness.runs.planning import ASKED_RUN
from harness.runs.seat import Seat, Venue
from harness.runs.sitting import Limits
from harness.workspace.sheets import read_sheet
from harness.workspace.workspace import Workspace

RULINGS_A_CASSETTE = 50

Question = tuple[str, Action]
"""A subject's id, and what is asked or guessed."""


@dataclass(frozen=True)
class Said:
    subject: str
    question: str
    answer: Answer | None
    match: str | None
    """The tier, or `live` for a ruling made just now."""
    sources: Sequence[Source]
    panels: list[str]
    confidence: float | None = None
    note: str | None = None
    evidence: Sequence[Evidence] = ()
    nearest: Sequence[Source] = ()


@dataclass(frozen=True)
class Asked:
    edition: str
    answers: list[Said]
    spent: float | None
    calls: int
    notes: list[str]
    problems: list[Problem]


def read_questions(workspace: Workspace, file: str | PathLike[str]) -> list[tuple[str, str]]:
    """The `subject` and `question` columns of a CSV file."""
    rows = (question_of(row, workspace) for row in read_sheet(Path(file), ("subject", "question")))
    return [(subject, str(action)) for subject, action in rows]


def ask(
    workspace: Workspace,
    questions: Sequence[tuple[str, str]],
    sourcing: Sourcing | None = None,
    limits: Limits | None = None,
) -> Asked:
    """Answer `(subject, question)` pairs in order. `Guess: NAME | DESCRIPTION` is a guess."""
    sourcing, limits = sourcing or Sourcing(), limits or Limits()
    if any(not 0 < len(text.strip()) <= LONGEST_QUESTION for _, text in questions):
        raise HarnessError(f"A question has from 1 to {LONGEST_QUESTION:,} characters.")
    asked = [(workspace.subjects[subject].id, action_from(text)) for subject, text in questions]
    edition = workspace.edition(sourcing.edition)
    panel = LivePanel(workspace, edition) if sourcing.live else None
    venue = spending.open_venue(panel.players.values() if panel else (), limits.max_cost)
    with workspace.lock(f"run-{ASKED_RUN}") if panel else nullcontext():
        answerer = Answerer(workspace, edition, dict.fromkeys(s for s, _ in asked), sourcing)
        found = {question: answerer.answer(*question) for question in asked}
        said = {question: _said(question, found[question], answerer) for question in found}
        notes = answerer.elsewhere + answerer.notes
        if panel:
            misses = {question: miss for question, miss in found.items() if isinstance(miss, Miss)}
            filler = _Filler(workspace, answerer, panel, venue)
            filler.fill(misses, limits)
            said |= filler.said
            notes += list(filler.pauses)
    answers, budget = [said[question] for question in asked], venue.budget
    return Asked(edition.name, answers, budget.known_spend, budget.calls, notes, answerer.problems)


def _said(question: Question, found: Ruling | Miss, answerer: Answerer) -> Said:
    subject, action = question
    if isinstance(found, Miss):
        near = [p.source() for p in answerer.nearest(subject, action, found)]
        return Said(subject, str(action), None, None, (), [], note=found.reason, nearest=near)
    assert found.reuse
    reuse = found.reuse
    panels = sorted({source.panel for source in reuse.sources})
    details = reuse.sources, panels, reuse.confidence, reuse.note
    return Said(subject, str(action), found.answer, reuse.match, *details)


class _Filler:
    """Sends misses to the panel, and keeps each subject's rulings on an open-ended cassette."""

    def __init__(
        self, workspace: Workspace, answerer: Answerer, panel: LivePanel, venue: Venue
    ) -> None:
        self.workspace, self.answerer, self.panel, self.venue = workspace, answerer, panel, venue
        self.desk = RecordedDesk(answerer, {}, panel)
        self.said: dict[Question, Said] = {}
        self.pauses: dict[str, None] = {}

    def fill(self, misses: dict[Question, Miss], limits: Limits) -> None:
        budget = self.venue.budget

        async def fill_subject(subject: str) -> None:
            shelf = self.workspace.shelf()
            cassettes = [shelf.load(path) for path in shelf.paths(f"{ASKED_RUN}/{subject}")]
            for (about, action), miss in misses.items():
                if about == subject and not budget.halt:
                    await self._fill(self._cassette(subject, action, cassettes), action, miss)
                    limits.progress(len(self.said), len(misses), budget.known_spend)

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
            said = _said(question, as_reused(played.name, turn, action, ruling), self.answerer)
            fresh = replace(said, match="live", note=ruling.rationale, evidence=ruling.evidence)
            self.said[question] = said if ruling.reuse else fresh

        if pause := await seat.attempt(rule):
            self.pauses[pause.message] = None
