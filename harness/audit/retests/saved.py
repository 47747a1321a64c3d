"""The retests that a workspace's logs hold."""

from dataclasses import dataclass

from harness.audit.facts import Facts
from harness.audit.retests.cases import Defined, as_defined, retestable
from harness.audit.retests.comparison import ChangedRuling, RetestComparison, compare
from harness.audit.selection import RulingRow, load, own_rulings
from harness.panel.described import SourceSubjects
from harness.store.opinions import Opinions
from harness.store.store import Store


@dataclass(frozen=True)
class SavedRetest:
    panels: list[RetestComparison]
    """One for each recorded panel that the candidate was held against."""
    changes: list[ChangedRuling]


def saved_retests(facts: Facts) -> list[SavedRetest]:
    """Each candidate, oldest first, by today's goldens. It needs no `[panels]` table and no key.

    Logs do not say which rulings were meant to be asked about. So all that goldens cover count as
    planned, or a retest that was stopped at a lucky moment would get a p.
    """
    rows = facts.db.tuples("SELECT ruling FROM kept.opinions WHERE ruling IS NOT NULL")
    if not (asked := {ruling for (ruling,) in rows}):
        return []
    chosen = [one for one in own_rulings(facts, goldens=True) if one.expected or one.id in asked]
    return facts.store.derived(_compared, chosen, as_defined(facts.workspace.subjects))


def _compared(store: Store, chosen: list[RulingRow], today: Defined) -> list[SavedRetest]:
    opinions, rulings = Opinions(store), list(load(store, chosen))
    found, sources = [], SourceSubjects(store)
    for candidate in opinions.candidates.values():
        own = (one for one in rulings if one.header.edition.name == candidate.edition)
        cases, _ = retestable(own, today, sources, candidate.from_evidence)
        planned = (c for c in cases if c.recorded.expected or opinions.find(candidate, c.case))
        panels, changes = compare(candidate, planned, opinions)
        if begun := [one for one in panels if one.retested]:
            found.append(SavedRetest(begun, changes))
    return found
