"""Rulings that look wrong without any golden, each with its weight and reasons."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from harness.audit.cases import UNCONFIRMED, Case, Sign
from harness.audit.database import connect
from harness.audit.signs import Profile, signs
from harness.game.records import DIRECTION, Answer
from harness.game.subjects import Subject
from harness.matching.actions import same_as
from harness.phrases import plural
from harness.progress import counted
from harness.store.rulings import RecordedRuling
from harness.store.store import Store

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


@dataclass(frozen=True)
class Checks:
    """What others have since made of a subject's rulings: `verify`, `retest` and stand-ins."""

    quotes: dict[str, list[str]]
    """The statuses of each turn's quotes, by `ROUND#TURN`."""
    opinions: dict[str, list[tuple[str, Answer]]]
    blind: dict[str, list[tuple[Answer, bool]]]
    """Each stand-in's answer and whether it was sure, by the question's key."""

    def added_to(self, found: list[Sign], ruling: RecordedRuling) -> Iterator[Sign]:
        statuses = self.quotes.get(ruling.id, [])
        yield from (sign for sign in found if sign[1] != UNCONFIRMED or "found" not in statuses)
        for status, (weight, what) in _QUOTES.items():
            if count := statuses.count(status):
                yield weight * count / len(statuses), f"{plural(count, 'quote')} {what}"
        if opinions := self.opinions.get(ruling.id):
            yield from _second_opinions(ruling.answer, opinions)
        if self.blind and (blind := self.blind.get(same_as(ruling.action))):
            yield from _blind_answers(ruling.answer, blind)


def weights(store: Store, defined: dict[str, Subject]) -> bytes:
    """A line of JSON for each ruling that there is a reason to doubt.

    Most new runs add no ruling, so a subject is weighed again only if its own cases differ.
    """
    checks: dict[str, Checks] = defaultdict(lambda: Checks({}, {}, {}))
    with connect(store) as db:
        for row in db.named("checks"):
            getattr(checks[row["subject"]], row["kind"])[row["about"]] = orjson.loads(row["found"])
        cases = db.tuples(
            "SELECT subject, list([round, packed] ORDER BY folder, seq) FROM kept.cases GROUP BY 1"
        )
    lines = []
    for name, packed in counted(cases, "subjects weighed"):
        subject = defined.get(name) or store.load(store.path(packed[0][0])).recording.header.subject
        lines.append(store.derived(_weighed, name, subject, packed, checks[name]))
    return b"".join(lines)


def _weighed(
    store: Store, name: str, subject: Subject, packed: list[list[str]], checks: Checks
) -> bytes:
    cases = [Case.unpack(*row) for row in packed]
    profile, lines = Profile(subject, cases), []
    for case in cases:
        found = sorted(checks.added_to(signs(case, profile), case.ruling), key=lambda s: -s[0])
        if reasons := [reason for _, reason in found if reason]:
            weight = round(sum(weight for weight, _ in found), 3)
            place = {"round": case.ruling.round, "turn": case.ruling.turn}
            lines.append(orjson.dumps({**place, "weight": weight, "reasons": reasons}) + b"\n")
    return b"".join(lines)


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
