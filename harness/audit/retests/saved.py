"""The retests that a workspace's logs hold."""

from dataclasses import dataclass

from harness.audit.retests.cases import retestable
from harness.audit.retests.comparison import Change, Comparison, compare
from harness.audit.selection import select_retested
from harness.store.opinions import Opinions
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class SavedRetest:
    panels: list[Comparison]
    """One for each recorded panel that the candidate was held against."""
    changes: list[Change]


def saved_retests(workspace: Workspace) -> list[SavedRetest]:
    """Each candidate, oldest first, on the rulings that it was asked about, by today's goldens.

    It needs no `[panels]` table and no key, and makes no call.
    """
    opinions = Opinions(workspace.store())
    if not opinions.candidates:
        return []
    rulings = select_retested(workspace)
    found = []
    for candidate in opinions.candidates.values():
        logs = opinions.logs[candidate.id]
        asked = {entry.about for log in logs for entry in log.entries}
        cases, _ = retestable(
            (one for one in rulings if one.id in asked), workspace.subjects, candidate.from_evidence
        )
        if cases := [one for one in cases if opinions.find(candidate, one.case)]:
            found.append(SavedRetest(*compare(candidate, cases, opinions)))
    return found
