"""Everything ruled about one subject, by any panel. It informs suspicion, never an answer."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from harness.answers.pool import Pool
from harness.answers.precedents import RecordedRuling, precedents
from harness.game.records import DIRECTION, Action, Ask, Evidence, Ruling
from harness.game.subjects import Subject
from harness.matching import wording
from harness.store.recording import Round

Sign = tuple[float, str | None]
"""A weight, and its reason if it is strong enough to mention."""

WINDOW = 10
_HOST = re.compile(r"://(?:www\.)?([^/?#]+)")


@dataclass(frozen=True, slots=True)
class Case:
    ruling: RecordedRuling
    dry: int
    """Turns after it before the next YES."""
    barren: int
    """Of the next `WINDOW` turns, those without a YES."""
    cited: tuple[str, ...]
    """The topics of its evidence."""
    hosts: tuple[str, ...]
    own_signs: tuple[Sign, ...]


@dataclass
class Profile:
    subject: Subject
    cases: list[Case] = field(default_factory=list)
    topics_cited: Counter[str] = field(default_factory=Counter)
    hosts_cited: Counter[str] = field(default_factory=Counter)
    topic_rounds: dict[bool, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each topic, the rounds in which it got a YES, and those in which it did not."""
    round_topics: dict[str, dict[bool, set[str]]] = field(default_factory=dict)

    def add(self, played: Round, own_signs: Callable[[Action, Ruling], Iterable[Sign]]) -> None:
        is_yes = [DIRECTION[turn.answer or "UNKNOWN"] > 0 for turn in played.turns]
        rulings = {turn: ruling for turn, _, ruling in played.ruled() if not ruling.reuse}
        asked: dict[bool, set[str]] = {True: set(), False: set()}
        for _, made in precedents(played):
            if made.round != played.name or made.turn not in rulings or wording.is_junk(made.text):
                continue
            evidence = rulings[made.turn].evidence
            after = is_yes[made.turn :] if played.header.kind != "ask" else []
            case = Case(
                ruling=made,
                dry=[*after, True].index(True),
                barren=after[:WINDOW].count(False),
                cited=tuple(map(sys.intern, wording.topics(" ".join(e.excerpt for e in evidence)))),
                hosts=tuple({sys.intern(host) for item in evidence if (host := _host(item))}),
                own_signs=tuple(own_signs(made.action, rulings[made.turn])),
            )
            self.cases.append(case)
            self.topics_cited.update(case.cited)
            self.hosts_cited.update(case.hosts)
            if isinstance(made.action, Ask):
                asked[is_yes[made.turn - 1]].update(map(sys.intern, asked_about(made)))
        self.round_topics[played.name] = asked
        for yes, topics in asked.items():
            self.topic_rounds[yes].update(topics)

    @cached_property
    def book(self) -> Pool:
        return Pool(self.subject, (case.ruling for case in self.cases))

    @cached_property
    def tallies(self) -> dict[str, Counter[int]]:
        questions = self.book.questions
        return {key: Counter(DIRECTION[r.answer] for r in same) for key, same in questions.items()}

    @cached_property
    def clashes(self) -> dict[str, RecordedRuling]:
        """For each dated question, a ruling that cannot be true if it is."""
        pairs = [(one.source, other.source) for one, other in self.book.timeline.clashes]
        return {wording.key(a.text): b for pair in pairs for a, b in (pair, pair[::-1])}


def asked_about(ruling: RecordedRuling) -> frozenset[str]:
    return wording.topics(wording.key(ruling.text))


def _host(item: Evidence) -> str | None:
    found = _HOST.search(item.url or "")
    return found[1] if found else item.host
