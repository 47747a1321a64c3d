"""The distinct questions of a retest: those of its rulings, and those that only a golden has."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from harness.answers.goldens import Expected, Golden, Goldens
from harness.audit.filters import Filters
from harness.audit.retests.cases import Retestable
from harness.game.rules import Rules
from harness.matching.actions import exact_text
from harness.panel.described import SourceSubjects
from harness.store.opinions import OpinionRequest
from harness.workspace.workspace import Workspace


@dataclass
class Posed:
    """One question about one subject, in one edition."""

    edition: Rules
    subject: str
    case: OpinionRequest
    expected: Expected | None = None
    recorded: list[OpinionRequest] = field(default_factory=list)
    """The request for an opinion on each chosen ruling on the question."""
    goldens: list[Golden] = field(default_factory=list)
    """The goldens that this question tests. No golden belongs to two questions."""

    def cases(self, repeat: int) -> list[OpinionRequest]:
        """Return a request for each repeat. An opinion on a recorded ruling counts as one."""
        further = range(1, repeat - len(self.recorded) + 1)
        own = (replace(self.case, about=f"question-{self.case.question}/{n}") for n in further)
        return [*self.recorded[:repeat], *own]


class Questions:
    """The distinct questions to ask.

    `skipped` counts the goldens that cannot be asked, by reason.
    """

    def __init__(self, rulings: Iterable[Retestable]) -> None:
        self.skipped: Counter[str] = Counter()
        self._posed: dict[tuple[str, str], Posed] = {}
        for ruling in rulings:
            header = ruling.recorded.header
            posed = self._pose(header.edition, header.subject_id, ruling.case)
            posed.expected = ruling.recorded.expected
            posed.recorded.append(ruling.case)

    def __iter__(self) -> Iterator[Posed]:
        return iter(self._posed.values())

    def add_goldens(
        self,
        workspace: Workspace,
        sources: SourceSubjects,
        goldens: Goldens,
        filters: Filters,
        from_evidence: bool,
    ) -> None:
        """Give every golden under the filters a question, which is new if no round asked it."""
        wanted = [
            golden
            for golden in (*goldens.all, *goldens.unscored)
            if filters.has(subject_of(golden)) and golden not in goldens.disputed
        ]
        edition = self._edition(workspace, filters) if wanted else None
        asked = self._asked(edition)
        for golden in wanted:
            if posed := asked.get(golden):
                posed.goldens.append(golden)
            elif from_evidence:
                self.skipped["that no round has asked, so there is no evidence to review"] += 1
            elif not edition:
                self.skipped["that no round has asked (pass --edition to ask them)"] += 1
            elif golden.answers and golden.accepts.isdisjoint(edition.answers_to(golden.action)):
                self.skipped[f"whose expected answers edition {edition.name} lacks"] += 1
            else:
                posed = self._pose(
                    edition, subject_of(golden), _case(golden, workspace, sources, edition)
                )
                posed.goldens.append(golden)
                if golden.answers:
                    posed.expected = goldens.expect(golden.subject, golden.action)

    def _pose(self, edition: Rules, subject: str, case: OpinionRequest) -> Posed:
        return self._posed.setdefault((edition.name, case.question), Posed(edition, subject, case))

    def _edition(self, workspace: Workspace, filters: Filters) -> Rules | None:
        """Return the edition for new questions, or None if the chosen rulings leave it unclear."""
        editions = {posed.edition.name: posed.edition for posed in self}
        if filters.edition or workspace.config.edition or not editions:
            return workspace.rules(filters.edition)
        return next(iter(editions.values())) if len(editions) == 1 else None

    def _asked(self, edition: Rules | None) -> dict[Golden, Posed]:
        """Map each golden to a recorded question that tests it, in its own words if one does."""
        found: dict[Golden, Posed] = {}
        for posed in sorted(self, key=lambda p: not (p.expected and p.expected.match == "exact")):
            covering: Sequence[Golden] = ()
            if posed.expected and posed.expected.match != "implied":
                covering = posed.expected.goldens
            for golden in covering:
                if not golden.case or _is_the_case(posed, golden, edition):
                    found.setdefault(golden, posed)
        return found


def subject_of(golden: Golden) -> str:
    """Return the subject's id to show and to filter by.

    This id lacks the part that tells a suite's subject from another of the same name.
    """
    return golden.described.id if golden.described else golden.subject


def _is_the_case(posed: Posed, case: Golden, edition: Rules | None) -> bool:
    """Say whether a question has the very wording, description and edition of a suite's case."""
    return (
        exact_text(posed.case.action) == exact_text(case.action)
        and (not edition or posed.edition.name == edition.name)
        and (not case.described or case.described.description == posed.case.subject.description)
    )


def _case(
    golden: Golden, workspace: Workspace, sources: SourceSubjects, edition: Rules
) -> OpinionRequest:
    subjects = workspace.subjects
    if golden.described:
        # A suite has no key for the notes that an Oracle without search reads.
        notes = subjects[golden.subject].notes if golden.subject in subjects else ()
        return OpinionRequest(
            "", golden.described.model_copy(update={"notes": notes}), golden.action
        )
    versions = subjects.versions(golden.subject)
    told = sources.in_edition(subjects[golden.subject], versions, edition.name)
    return OpinionRequest("", told, golden.action)
