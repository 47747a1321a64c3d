"""What the rest of the workspace has to say about a turn."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache, partial

from harness.audit.audited import Audited, Finding
from harness.audit.facts import Facts
from harness.audit.suspects import Suspect
from harness.game.records import DIRECTION, Answer, action_from
from harness.report.names import Names
from harness.store.lines import LOGS
from harness.store.quote_checks import Cited, QuoteCheck, logged_checks, standing
from harness.store.rulings import RecordedRuling, key_of
from harness.store.store import Store

_NAMED = 3
"""Of the rulings that differ. The question's own view has them all."""


@dataclass
class Remarks:
    reasons: list[str] = field(default_factory=list)
    """Why it is a suspect."""
    differing: list[tuple[str, int, Answer]] = field(default_factory=list)
    """For a finding or a suspect: rulings that answered the same question otherwise."""
    more_differing: dict[Answer, int] = field(default_factory=dict)
    opinions: list[tuple[str, Answer]] = field(default_factory=list)
    """Each candidate that retested it, with its answer."""


def remarks_on(facts: Facts, audited: Audited, names: Names) -> dict[str, dict[int, Remarks]]:
    """By round and turn."""
    found: dict[str, dict[int, Remarks]] = defaultdict(partial(defaultdict, Remarks))
    by_question = cache(partial(_by_question, facts.store, names))
    doubted: list[Finding | Suspect] = [*audited.findings, *audited.suspects]
    for one in doubted:
        remarks, side = found[one.round][one.turn], DIRECTION[one.answer]
        remarks.reasons = one.reasons if isinstance(one, Suspect) else []
        same = by_question(one.subject)[key_of(action_from(one.question))]
        others = [ruling for ruling in same if DIRECTION[ruling.answer] != side]
        others.sort(key=lambda ruling: ruling.answer == "UNKNOWN")
        remarks.differing = [(r.round, r.turn, r.answer) for r in others[:_NAMED]]
        remarks.more_differing = dict(Counter(r.answer for r in others[_NAMED:]))
    for name, turn, *opinion in facts.db.tuples(
        "SELECT round, turn, coalesce(candidate, opinions.panel), opinions.answer "
        "FROM internal.opinions JOIN internal.rulings USING (ruling) ORDER BY made_at, 3"
    ):
        found[name][turn].opinions.append(tuple(opinion))
    return {name: dict(turns) for name, turns in found.items()}


def _by_question(store: Store, names: Names, subject: str) -> dict[str, list[RecordedRuling]]:
    same = defaultdict(list)
    for ruling in store.rulings(subject).all:
        if ruling.round in names.rounds:
            same[ruling.key].append(ruling)
    return same


def checked_quotes(store: Store, subject: str) -> dict[Cited, QuoteCheck]:
    """Through the index."""
    return standing(
        store.derived(
            f"quotes/{subject}",
            store.folders(run=LOGS, subject=subject),
            list[QuoteCheck],
            lambda: list(logged_checks(store, subject)),
        )
    )
