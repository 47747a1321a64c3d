"""Recorded rulings, chosen for a second look."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from harness.answers.goldens import Expected
from harness.audit.audited import unsettled
from harness.audit.cases import standing
from harness.audit.facts import Facts, gather
from harness.audit.filters import Filters
from harness.errors import Problem
from harness.game.records import Action, Ruling
from harness.store.lines import Header
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Selected:
    id: str
    """`ROUND#TURN`, as logs and SQL know the ruling."""
    header: Header
    action: Action
    ruling: Ruling
    expected: Expected | None = None


@dataclass(frozen=True)
class Selection:
    rulings: list[Selected]
    problems: list[Problem]
    unsettled: Sequence[str] = ()
    """Goldens that could not be counted, in words."""


def select(
    workspace: Workspace,
    filters: Filters,
    *,
    covered: bool = False,
    suspects: int | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> Selection:
    """The rulings that goldens cover, the top suspects and those on a sample of questions.

    Each is chosen once. With none of the three asked for, all rulings are, and no golden is read.
    """
    with gather(workspace, filters) as facts:
        rows = facts.db.tuples(
            f"SELECT round, turn, ruling, subject, action, exact FROM {facts.scope()}.rulings "
            "WHERE origin = 'own' ORDER BY folder, seq"
        )
        if not (covered or suspects or sample):
            return Selection(_load(facts, rows, {}), facts.store.problems)
        top = {suspect.ruling for suspect in facts.suspects(suspects or 0)}
        drawn = set(facts.population(filters).draw(seed, sample)) if sample else set()
        labelled = facts.covered if covered else {}
        chosen = [
            (name, turn, ruling)
            for name, turn, ruling, subject, action, exact in rows
            if ruling in top or (subject, exact) in drawn or (subject, action) in labelled
        ]
        uncounted = unsettled(facts.goldens.unread, facts.disputed)
        return Selection(_load(facts, chosen, facts.expected), facts.store.problems, uncounted)


def for_retests(facts: Facts) -> list[tuple[Any, ...]]:
    """The round, turn and id of each ruling that has a second opinion or a golden."""
    _ = facts.covered
    return facts.db.tuples(
        f"SELECT round, turn, ruling FROM {facts.scope()}.rulings WHERE origin = 'own' AND ("
        "ruling IN (SELECT ruling FROM kept.opinions) "
        "OR (subject, action) IN (SELECT subject, action FROM internal.expected)"
        ") ORDER BY folder, seq"
    )


def select_for_retests(workspace: Workspace) -> list[Selected]:
    with gather(workspace) as facts:
        return _load(facts, for_retests(facts), facts.expected)


def _load(
    facts: Facts, rows: list[tuple[Any, ...]], goldens: Mapping[tuple[str, Action], Expected]
) -> list[Selected]:
    """Each row starts with a recording's name, a turn and that ruling's id."""
    found = []
    for name, group in groupby(rows, itemgetter(0)):
        ids = {turn: ruling for _, turn, ruling, *_ in group}
        for held in facts.store.recordings([facts.store.path(name)]):
            for turn, action, ruling in (one for one in standing(held) if one[0] in ids):
                expected = goldens.get((held.header.subject_id, action))
                found.append(Selected(ids[turn], held.header, action, ruling, expected))
    return found
