"""Decides which recorded rulings a candidate can be asked about, and what it is told of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harness.audit.selection import Selected
from harness.game.records import Guess, Ruling, Vote
from harness.game.subjects import Subject
from harness.panel.described import SourceSubjects, as_described
from harness.store.opinions import OpinionRequest
from harness.workspace.subjects import Subjects

Defined = dict[str, tuple[Subject, Sequence[str]]]
"""Each subject as it is today, with the versions whose rulings hold for it."""


@dataclass(frozen=True)
class Retestable:
    recorded: Selected
    case: OpinionRequest

    @property
    def edition(self) -> str:
        return self.recorded.header.edition.name


def as_defined(subjects: Subjects) -> Defined:
    return {subject.id: (subject, sorted(subjects.versions(subject.id))) for subject in subjects}


def retestable(
    rulings: Iterable[Selected], today: Defined, sources: SourceSubjects, from_evidence: bool
) -> tuple[list[Retestable], dict[str, int]]:
    """Return the rulings that can be retested, and a count of the others by why they cannot."""
    found: list[Retestable] = []
    skipped: dict[str, int] = {}
    for chosen in rulings:
        header = chosen.header
        subject, versions = today.get(header.subject_id, (header.subject, header.versions()))
        if set(versions).isdisjoint(header.versions()):
            reason: str | None = "on a subject that has changed since (see `harness same-subject`)"
        else:
            reason = _why_no_review(chosen) if from_evidence else None
        if reason:
            skipped[reason] = skipped.get(reason, 0) + 1
            continue
        if header.origin and header.subject.description:
            subject = as_described(subject, header.subject)
        else:
            subject = sources.in_pool(subject, versions, chosen.ruling.pool or header.pool)
        given = _with_oracle_vote(chosen.ruling) if from_evidence else None
        found.append(Retestable(chosen, OpinionRequest(chosen.id, subject, chosen.action, given)))
    return found, skipped


def _why_no_review(chosen: Selected) -> str | None:
    ruling = chosen.ruling
    if isinstance(chosen.action, Guess):
        return "on guesses, which have no review"
    if _with_oracle_vote(ruling).votes[0].answer == "UNKNOWN":
        if ruling.votes:
            return "where the Oracle said UNKNOWN, which has no review"
        return "that ended UNKNOWN, with the Oracle's own answer not kept"
    # Only an edition with RATHER answers lets the Oracle answer from memory.
    if ruling.evidence_omitted or not (ruling.evidence or chosen.header.edition.qualified):
        return "whose evidence was not kept whole"
    return None


def _with_oracle_vote(ruling: Ruling) -> Ruling:
    """Give a ruling that kept no votes an Oracle's vote for its final answer.

    That vote is the real one unless a Judge overruled the Oracle.
    """
    if ruling.votes:
        return ruling
    vote = Vote(role="oracle", answer=ruling.answer, rationale=ruling.rationale, model=ruling.model)
    return ruling.model_copy(update={"votes": (vote,)})
