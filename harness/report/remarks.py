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
from harness.store.lines import LOGS
from harness.store.quote_checks import Cited, QuoteCheck, logged_checks, standing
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
    rulings = {subject: _rulings_on(facts, subject, {*keys[subject].values()}) for subject in keys}
    for one in doubted:
        remarks, side = found[one.round][one.turn], DIRECTION[one.answer]
        remarks.reasons = one.reasons if isinstance(one, Suspect) else []
        same = rulings[one.subject].get(keys[one.subject][one.question], [])
        others = [r for r in same if DIRECTION[r.answer] != side and r.round in names.rounds]
        others.sort(key=lambda ruling: ruling.answer == "UNKNOWN")
        remarks.differing = others[:_NAMED]
        remarks.more_differing = dict(Counter(r.answer for r in others[_NAMED:]))
    for name, turn, *opinion in facts.db.tuples(
        "SELECT round, turn, coalesce(candidate, opinions.panel), opinions.answer "
        "FROM internal.opinions JOIN internal.rulings USING (ruling) ORDER BY made_at, 3"
    ):
        found[name][turn].opinions.append(tuple(opinion))
    return {name: dict(turns) for name, turns in found.items()}


def _rulings_on(facts: Facts, subject: str, keys: set[str]) -> dict[str, list[Ruled]]:
    def gather() -> dict[str, list[Ruled]]:
        same = defaultdict(list)
        for one in facts.store.rulings(subject).all:
            if one.key in keys:
                same[one.key].append(Ruled(one.round, one.turn, one.answer))
        return same

    name, folders = f"doubted/{subject}", facts.ruled_in(subject)
    return facts.store.listed(name, folders, dict[str, list[Ruled]], gather, sorted(keys))


def checked_quotes(store: Store, subject: str) -> dict[Cited, QuoteCheck]:
    """Through the index."""
    return standing(
        store.listed(
            f"quotes/{subject}",
            store.folders(run=LOGS, subject=subject),
            list[QuoteCheck],
            lambda: list(logged_checks(store, subject)),
        )
    )
