"""Chooses and loads the recorded rulings that `retest` or `verify` looks at again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from harness.answers.goldens import Expected
from harness.audit.cases import standing
from harness.audit.facts import Facts
from harness.game.records import Action, Ruling
from harness.store.lines import Header
from harness.store.store import Store


class RulingRow(NamedTuple):
    """A ruling as the database knows it, which is enough to choose it."""

    round: str
    turn: int
    id: str
    """The ruling's `ROUND#TURN`, by which logs and SQL know it."""
    subject: str
    exact: str | None
    expected: Expected | None


@dataclass(frozen=True)
class Selected:
    id: str
    header: Header
    action: Action
    ruling: Ruling
    expected: Expected | None


def own_rulings(facts: Facts, goldens: bool = False) -> list[RulingRow]:
    """Return the rulings under the filters, leaving out an import's copies.

    Goldens are read only if `goldens` is true.
    """
    covered = facts.covered if goldens else {}
    rows = facts.db.tuples(
        f"SELECT round, turn, ruling, subject, exact, action FROM {facts.scope()}.rulings "
        "WHERE origin = 'own' ORDER BY folder, seq"
    )
    return [RulingRow._make((*row[:-1], covered.get((row[3], row[-1])))) for row in rows]


def load(store: Store, chosen: Iterable[RulingRow]) -> Iterator[Selected]:
    """Read the chosen rulings from their cassettes."""
    for name, group in groupby(chosen, lambda row: row.round):
        by_turn = {row.turn: row for row in group}
        for held in store.recordings([store.path(name)]):
            for turn, action, ruling in standing(held):
                if found := by_turn.get(turn):
                    yield Selected(found.id, held.header, action, ruling, found.expected)
