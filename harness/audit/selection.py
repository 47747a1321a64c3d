"""Recorded rulings, chosen for a second look."""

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
    """`ROUND#TURN`, as logs and SQL know the ruling."""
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
    """The rulings under the filters, but for an import's copies. Goldens are read only if asked."""
    covered = facts.covered if goldens else {}
    rows = facts.db.tuples(
        f"SELECT round, turn, ruling, subject, exact, action FROM {facts.scope()}.rulings "
        "WHERE origin = 'own' ORDER BY folder, seq"
    )
    return [RulingRow._make((*row[:-1], covered.get((row[3], row[-1])))) for row in rows]


def load(store: Store, chosen: Iterable[RulingRow]) -> Iterator[Selected]:
    for name, group in groupby(chosen, lambda one: one.round):
        by_turn = {one.turn: one for one in group}
        for held in store.recordings([store.path(name)]):
            for turn, action, ruling in standing(held):
                if one := by_turn.get(turn):
                    yield Selected(one.id, held.header, action, ruling, one.expected)
