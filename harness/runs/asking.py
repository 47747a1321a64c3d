"""`ask`: what the recordings say about some questions, and with `live`, rulings for the rest."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from harness.answers.answerer import Answerer, Sourcing
from harness.answers.goldens import question_of
from harness.answers.own import as_reused
from harness.answers.pool import Miss
from harness.errors import HarnessError, Problem
from harness.game.records import Answer, Evidence, Ruling, Source, action_from, spelled
from harness.matching.wording import LONGEST_QUESTION
from harness.runs import spending
from harness.runs.filling import Filled, Filler, Question
from harness.runs.live import LivePanel
from harness.runs.sitting import Limits
from harness.store.lines import ASKED_RUN
from harness.workspace.sheets import read_sheet
from harness.workspace.workspace import Workspace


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
    lost_calls: int
    notes: list[str]
    problems: list[Problem]


def read_questions(workspace: Workspace, file: str | PathLike[str]) -> list[tuple[str, str]]:
    """The `subject` and `question` columns of a CSV file."""
    rows = (question_of(row, workspace) for row in read_sheet(Path(file), ("subject", "question")))
    return [(subject, spelled(action)) for subject, action in rows]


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
            filler = Filler(workspace, answerer, panel, venue)
            filler.fill(misses, limits)
            said |= {q: _said_live(q, filled, answerer) for q, filled in filler.filled.items()}
            notes += list(filler.pauses)
    answers, budget = [said[question] for question in asked], venue.budget
    spend = budget.known_spend, budget.calls, budget.lost.total()
    return Asked(edition.name, answers, *spend, notes, answerer.problems)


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


def _said_live(question: Question, filled: Filled, answerer: Answerer) -> Said:
    ruling = filled.ruling
    said = _said(question, as_reused(filled.round, filled.turn, question[1], ruling), answerer)
    if ruling.reuse:
        return said
    return replace(said, match="live", note=ruling.rationale, evidence=ruling.evidence)
