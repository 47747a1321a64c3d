"""What the rest of the workspace has to say about a turn."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from harness.audit.audited import Audited, Finding
from harness.audit.facts import Facts
from harness.audit.suspects import Suspect
from harness.game.records import DIRECTION, Answer, action_from
from harness.report.names import Names
from harness.store.rulings import key_of
from harness.store.store import Store

_NAMED = 3
"""Of the rulings that differ. The question's own view has them all."""


class Ruled(NamedTuple):
    round: str
    turn: int
    answer: Answer


@dataclass
class Remarks:
    reasons: list[str] = field(default_factory=list)
    """Why it is a suspect."""
    differing: list[Ruled] = field(default_factory=list)
    """For a finding or a suspect: rulings that answered the same question otherwise."""
    more_differing: dict[Answer, int] = field(default_factory=dict)
    opinions: list[tuple[str, Answer]] = field(default_factory=list)
    """Each candidate that retested it, with its answer."""


def remarks_on(facts: Facts, audited: Audited, names: Names) -> dict[str, dict[int, Remarks]]:
    """By round and turn."""
    found: dict[str, dict[int, Remarks]] = defaultdict(partial(defaultdict, Remarks))
    doubted: list[Finding | Suspect] = [*audited.findings, *audited.suspects]
    keys: dict[str, dict[str, str]] = defaultdict(dict)
    for one in doubted:
        keys[one.subject][one.question] = key_of(action_from(one.question))
    rulings = {s: facts.store.derived(_rulings_on, s, sorted(keys[s].values())) for s in keys}
    for one in doubted:
        remarks, side = found[one.round][one.turn], DIRECTION[one.answer]
        remarks.reasons = one.reasons if isinstance(one, Suspect) else []
        same = rulings[one.subject][keys[one.subject][one.question]]
        others = [r for r in same if DIRECTION[r.answer] != side and r.round in names.rounds]
        others.sort(key=lambda ruling: ruling.answer == "UNKNOWN")
        remarks.differing = others[:_NAMED]
        remarks.more_differing = dict(Counter(r.answer for r in others[_NAMED:]))
    for name, turn, *opinion in facts.db.tuples(
        "SELECT round, turn, candidate, opinions.answer "
        "FROM internal.opinions JOIN internal.rulings USING (ruling) ORDER BY made_at, 3"
    ):
        found[name][turn].opinions.append(tuple(opinion))
    return {name: dict(turns) for name, turns in found.items()}


def _rulings_on(store: Store, subject: str, keys: list[str]) -> dict[str, list[Ruled]]:
    same: dict[str, list[Ruled]] = {key: [] for key in keys}
    for one in store.rulings(subject).all:
        if one.key in same:
            same[one.key].append(Ruled(one.round, one.turn, one.answer))
    return same
