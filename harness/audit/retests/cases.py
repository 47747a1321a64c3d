"""Which recorded rulings a candidate can be asked about, and what it is told of each."""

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
    return {one.id: (one, sorted(subjects.versions(one.id))) for one in subjects}


def retestable(
    rulings: Iterable[Selected], today: Defined, sources: SourceSubjects, from_evidence: bool
) -> tuple[list[Retestable], dict[str, int]]:
    """With the number of the others, by the reason that they are left out."""
    found: list[Retestable] = []
    skipped: dict[str, int] = {}
    for one in rulings:
        header = one.header
        subject, versions = today.get(header.subject_id, (header.subject, header.versions()))
        if set(versions).isdisjoint(header.versions()):
            reason: str | None = "on a subject that has changed since (see `harness same-subject`)"
        else:
            reason = _why_no_review(one) if from_evidence else None
        if reason:
            skipped[reason] = skipped.get(reason, 0) + 1
            continue
        if header.origin and header.subject.description:
            subject = as_described(subject, header.subject)
        else:
            subject = sources.in_pool(subject, versions, one.ruling.pool or header.pool)
        given = _with_oracle_vote(one.ruling) if from_evidence else None
        found.append(Retestable(one, OpinionRequest(one.id, subject, one.action, given)))
    return found, skipped


def _why_no_review(one: Selected) -> str | None:
    ruling = one.ruling
    if isinstance(one.action, Guess):
        return "on guesses, which have no review"
    if _with_oracle_vote(ruling).votes[0].answer == "UNKNOWN":
        if ruling.votes:
            return "where the Oracle said UNKNOWN, which has no review"
        return "that ended UNKNOWN, with the Oracle's own answer not kept"
    # Only an edition with RATHER answers lets the Oracle answer from memory.
    if ruling.evidence_omitted or not (ruling.evidence or one.header.edition.qualified):
        return "whose evidence was not kept whole"
    return None


def _with_oracle_vote(ruling: Ruling) -> Ruling:
    """With no votes kept, the final answer is the Oracle's unless a Judge overruled it."""
    if ruling.votes:
        return ruling
    vote = Vote(role="oracle", answer=ruling.answer, rationale=ruling.rationale, model=ruling.model)
    return ruling.model_copy(update={"votes": (vote,)})
