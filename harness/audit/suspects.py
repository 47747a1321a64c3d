"""Finds the rulings that look wrong without any golden, each with its weight and reasons."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import log, log2

import orjson

from harness.audit.cases import UNCONFIRMED, AuditCase, Sign
from harness.audit.database import connect
from harness.audit.signs import Profile, signs
from harness.game.records import DIRECTION, Answer, is_flip
from harness.game.subjects import Subject
from harness.matching.actions import same_as
from harness.phrases import plural
from harness.progress import counted
from harness.store.store import Store

_USELESS = 0.3
"""A stand-in that flips this share of the answers says next to nothing about one of them."""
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
    """The weight ranks suspects, and is not a probability."""
    reasons: list[str]
    ruling: str


@dataclass(frozen=True)
class Checks:
    """What `verify`, `retest`, stand-ins and the scores of rounds say about a subject's rulings."""

    quotes: dict[str, list[str]]
    """The statuses of each turn's quotes, by `ROUND#TURN`."""
    opinions: dict[str, list[tuple[str, Answer]]]
    blind: dict[str, list[tuple[Answer, float]]]
    """Each stand-in's answer and how often such answers flip, by the question's key."""
    long: dict[str, list[float]]
    """The score of each round that did worse than its run's median, and that median."""

    def revise(self, found: list[Sign], case: AuditCase) -> Iterator[Sign]:
        """Yield the signs in `found` that the checks leave standing, then the checks' own signs."""
        ruling = case.ruling
        statuses = self.quotes.get(ruling.id, [])
        yield from (sign for sign in found if sign[1] != UNCONFIRMED or "found" not in statuses)
        for status, (weight, what) in _QUOTES.items():
            if count := statuses.count(status):
                yield weight * count / len(statuses), f"{plural(count, 'quote')} {what}"
        if opinions := self.opinions.get(ruling.id):
            yield from _second_opinions(ruling.answer, opinions)
        if self.blind and (blind := self.blind.get(same_as(ruling.action))):
            yield from _blind_answers(ruling.answer, blind)
        if case.steered and (scores := self.long.get(ruling.round)):
            yield _long_round(*scores)


def weights(store: Store, defined: dict[str, Subject]) -> bytes:
    """Return a line of JSON with each ruling's weight. A ruling with reasons is a suspect.

    Most new runs add no ruling, so a subject is weighed again only if its own cases differ.
    """
    checks: dict[str, Checks] = defaultdict(lambda: Checks({}, {}, {}, {}))
    with connect(store) as db:
        for row in db.rows("checks"):
            getattr(checks[row["subject"]], row["kind"])[row["about"]] = orjson.loads(row["found"])
        cases = db.tuples(
            "SELECT subject, list([round, packed] ORDER BY folder, seq) FROM kept.cases GROUP BY 1"
        )
    lines = []
    for name, packed in counted(cases, "subjects weighed"):
        subject = defined.get(name) or store.load(store.path(packed[0][0])).recording.header.subject
        lines.append(store.derived(_weigh_subject, name, subject, packed, checks[name]))
    return b"".join(lines)


def _weigh_subject(
    store: Store, name: str, subject: Subject, packed: list[list[str]], checks: Checks
) -> bytes:
    cases = [AuditCase.unpack(*row) for row in packed]
    profile, lines = Profile(subject, cases), []
    for case in cases:
        found = sorted(checks.revise(signs(case, profile), case), key=lambda s: -s[0])
        row = {"round": case.ruling.round, "turn": case.ruling.turn}
        row |= {"weight": round(sum(weight for weight, _ in found), 3)}
        lines.append(orjson.dumps({**row, "reasons": [why for _, why in found if why]}) + b"\n")
    return b"".join(lines)


def _second_opinions(answer: Answer, opinions: list[tuple[str, Answer]]) -> Iterator[Sign]:
    """Weigh the retests that disagree. Several count as one, since candidates tend to be alike."""
    gaps = [abs(DIRECTION[answer] - DIRECTION[other]) for _, other in opinions]
    if differing := [f"{by} said {a}" for (by, a), gap in zip(opinions, gaps, strict=True) if gap]:
        yield 3 * max(gaps), f"on a retest, {' and '.join(dict.fromkeys(differing))}"


def _blind_answers(answer: Answer, blind: list[tuple[Answer, float]]) -> Iterator[Sign]:
    """Weigh the stand-ins that gave the opposite answer.

    A stand-in that seldom opposes the panel outweighs most signs. One that often does adds only a
    little.
    """
    if opposed := [(rate, a) for a, rate in blind if is_flip(a, answer)]:
        rate, other = min(opposed)
        weight = max(0.5, 5 * log(_USELESS / max(rate, 0.01))) * len(opposed) / len(blind)
        yield weight, f"a stand-in that had not seen the answer said {other}"


def _long_round(score: float, usual: float) -> Sign:
    ratio = score / max(usual, 1)
    reason = f"the round scored {score:g}, where this Guesser's usual is {usual:g}"
    return 2 * min(1, log2(ratio)), reason if ratio >= 1.5 else None
