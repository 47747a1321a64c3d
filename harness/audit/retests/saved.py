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
    """The candidate's comparison with each recorded panel that it was held against."""
    changes: list[ChangedRuling]


def saved_retests(facts: Facts) -> list[SavedRetest]:
    """Judge each candidate's saved opinions by today's goldens, oldest candidate first.

    This needs no `[panels]` table and no key. Logs do not say which rulings a retest meant to ask
    about, so all that goldens cover count as planned. Otherwise a retest that was stopped at a
    lucky moment would get a p.
    """
    rows = facts.db.tuples("SELECT ruling FROM kept.opinions WHERE ruling IS NOT NULL")
    if not (asked := {ruling for (ruling,) in rows}):
        return []
    chosen = [row for row in own_rulings(facts, goldens=True) if row.expected or row.id in asked]
    return facts.store.derived(_retests, chosen, as_defined(facts.workspace.subjects))


def _retests(store: Store, chosen: list[RulingRow], today: Defined) -> list[SavedRetest]:
    opinions, rulings = Opinions(store), list(load(store, chosen))
    found, sources = [], SourceSubjects(store)
    for candidate in opinions.candidates.values():
        own = (ruling for ruling in rulings if ruling.header.edition.name == candidate.edition)
        cases, _ = retestable(own, today, sources, candidate.from_evidence)
        planned = (c for c in cases if c.recorded.expected or opinions.find(candidate, c.case))
        panels, changes = compare(candidate, planned, opinions)
        if begun := [panel for panel in panels if panel.retested]:
            found.append(SavedRetest(begun, changes))
    return found
