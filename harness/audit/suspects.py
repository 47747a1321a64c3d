"""Rulings that look wrong without any golden, each with its weight and reasons."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from harness.audit.cases import UNCONFIRMED, Case, Sign
from harness.audit.database import Database, quoted
from harness.audit.signs import Profile, signs
from harness.game.records import DIRECTION, Answer, action_from
from harness.game.subjects import Subject
from harness.matching.actions import same_as
from harness.phrases import plural

_QUOTES = {
    "absent": (3, "not found on the cited page"),
    "near": (2, "only nearly matched on the cited page"),
    "gone": (1, "cited from a page that is gone"),
}


@dataclass(frozen=True)
class Suspect:
    round: str
    turn: int
    subject: str
    question: str
    answer: Answer
    weight: float
    """For ranking only; not a probability."""
    reasons: list[str]
    ruling: str


def weigh(db: Database, subject_id: str, subject: Subject) -> bytes:
    """A line of JSON for each of a subject's rulings that there is a reason to doubt."""
    where = f"subject = {quoted(subject_id)}"
    cases = [
        Case.unpack(*row)
        for row in db.tuples(
            f"SELECT round, packed FROM kept.cases WHERE {where} ORDER BY folder, seq"
        )
    ]
    profile, checks, lines = Profile(subject, cases), _Checks(db, where), []
    for case in cases:
        found = sorted(checks.added_to(signs(case, profile), case), key=lambda sign: -sign[0])
        if reasons := [reason for _, reason in found if reason]:
            weight = round(sum(weight for weight, _ in found), 3)
            place = {"round": case.ruling.round, "turn": case.ruling.turn}
            lines.append(orjson.dumps({**place, "weight": weight, "reasons": reasons}))
    return b"\n".join(lines)


class _Checks:
    """What others have since made of a subject's rulings: `verify`, `retest` and stand-ins."""

    def __init__(self, db: Database, where: str) -> None:
        quotes = db.tuples(
            f"SELECT round, turn, list(status) FROM internal.quotes WHERE {where} GROUP BY ALL"
        )
        self._quotes = {(name, turn): statuses for name, turn, statuses in quotes}
        self._opinions: dict[tuple[str, int], list[tuple[str, Answer]]] = defaultdict(list)
        for name, turn, by, answer in db.tuples(
            "SELECT round, turn, coalesce(candidate, opinions.panel), opinions.answer "
            "FROM internal.opinions JOIN internal.rulings USING (ruling) "
            f"WHERE opinions.{where} ORDER BY opinions.seq"
        ):
            self._opinions[name, turn].append((by, answer))
        self._blind: dict[str, list[tuple[Answer, bool]]] = defaultdict(list)
        for text, answer, sure in db.tuples(
            f"SELECT action, answer, sure FROM internal.stand_in WHERE {where} ORDER BY seq"
        ):
            self._blind[same_as(action_from(text))].append((answer, bool(sure)))

    def added_to(self, found: list[Sign], case: Case) -> Iterator[Sign]:
        ruling = case.ruling
        statuses = self._quotes.get((ruling.round, ruling.turn), [])
        yield from (sign for sign in found if sign[1] != UNCONFIRMED or "found" not in statuses)
        for status, (weight, what) in _QUOTES.items():
            if count := statuses.count(status):
                yield weight * count / len(statuses), f"{plural(count, 'quote')} {what}"
        if opinions := self._opinions.get((ruling.round, ruling.turn)):
            yield from _second_opinions(ruling.answer, opinions)
        if self._blind and (blind := self._blind.get(same_as(ruling.action))):
            yield from _blind_answers(ruling.answer, blind)


def _second_opinions(answer: Answer, opinions: list[tuple[str, Answer]]) -> Iterator[Sign]:
    """Several that differ weigh no more than one, since candidates tend to be alike."""
    gaps = [abs(DIRECTION[answer] - DIRECTION[other]) for _, other in opinions]
    if differing := [f"{by} said {a}" for (by, a), gap in zip(opinions, gaps, strict=True) if gap]:
        yield 3 * max(gaps), f"on a retest, {' and '.join(dict.fromkeys(differing))}"


def _blind_answers(answer: Answer, blind: list[tuple[Answer, bool]]) -> Iterator[Sign]:
    """A small model contradicts right answers too, so this only tips the other signs."""
    if opposed := [(a, sure) for a, sure in blind if DIRECTION[a] * DIRECTION[answer] < 0]:
        other, sure = max(opposed, key=lambda said: said[1])
        weight = (2 if sure else 1) * len(opposed) / len(blind)
        yield weight, f"a stand-in that had not seen the answer said {other}"
