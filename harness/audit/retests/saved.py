"""The retests that a workspace's logs hold."""

from dataclasses import dataclass

from harness.audit.retests.cases import retestable
from harness.audit.retests.comparison import Change, Comparison, compare
from harness.audit.selection import select_for_retests
from harness.store.opinions import Opinions
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class SavedRetest:
    panels: list[Comparison]
    """One for each recorded panel that the candidate was held against."""
    changes: list[Change]


def saved_retests(workspace: Workspace) -> list[SavedRetest]:
    """Each candidate, oldest first, by today's goldens. It needs no `[panels]` table and no key.

    Logs do not say which rulings were meant to be asked about. So all that goldens cover count as
    planned, or a retest that was stopped at a lucky moment would get a p.
    """
    opinions = Opinions(workspace.store())
    if not opinions.candidates:
        return []
    rulings = select_for_retests(workspace)
    found = []
    for candidate in opinions.candidates.values():
        own = (one for one in rulings if one.header.edition.name == candidate.edition)
        cases, _ = retestable(own, workspace.subjects, candidate.from_evidence)
        planned = (c for c in cases if c.recorded.expected or opinions.find(candidate, c.case))
        panels, changes = compare(candidate, planned, opinions)
        if begun := [one for one in panels if one.retested]:
            found.append(SavedRetest(begun, changes))
    return found
