"""The signs of a wrong ruling, and their weights.

A mistake is usually a YES that few other rounds got, on evidence far from what is usually said of
the subject, after which the Guesser finds nothing more that is true. Weights are round numbers on
the scale of log odds, and no sign names a subject, a topic or a site.
"""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from harness.answers.pool import Pool
from harness.game.records import DIRECTION, Action, Ask, Guess, Ruling
from harness.game.subjects import Subject
from harness.matching import wording, years
from harness.phrases import plural
from harness.store.recording import Recording, Round
from harness.store.rulings import RecordedRuling, rulings_in

Sign = tuple[float, str | None]
"""A weight, and its reason if it is strong enough to mention."""

WINDOW = 10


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
    """Everything ruled about one subject, by any panel. It informs suspicion, never an answer."""

    subject: Subject
    cases: list[Case] = field(default_factory=list)
    topics_cited: Counter[str] = field(default_factory=Counter)
    hosts_cited: Counter[str] = field(default_factory=Counter)
    topic_rounds: dict[bool, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each topic, the rounds in which it got a YES, and those in which it did not."""
    round_topics: dict[str, dict[bool, set[str]]] = field(default_factory=dict)

    def add(self, played: Recording, own_signs: Callable[[Action, Ruling], Iterable[Sign]]) -> None:
        turns = played.turns if isinstance(played, Round) else []
        is_yes = [DIRECTION[turn.answer or "UNKNOWN"] > 0 for turn in turns]
        rulings = {turn: ruling for turn, _, ruling in played.ruled() if not ruling.reuse}
        asked: dict[bool, set[str]] = {True: set(), False: set()}
        for made in rulings_in(played):
            if made.round != played.name or made.turn not in rulings or wording.is_junk(made.text):
                continue
            evidence = rulings[made.turn].evidence
            after = is_yes[made.turn :]
            case = Case(
                ruling=made,
                dry=[*after, True].index(True),
                barren=after[:WINDOW].count(False),
                cited=tuple(map(sys.intern, wording.topics(" ".join(e.excerpt for e in evidence)))),
                hosts=tuple({sys.intern(host) for item in evidence if (host := item.site)}),
                own_signs=tuple(own_signs(made.action, rulings[made.turn])),
            )
            self.cases.append(case)
            self.topics_cited.update(case.cited)
            self.hosts_cited.update(case.hosts)
            if isinstance(made.action, Ask):
                asked[DIRECTION[made.answer] > 0].update(map(sys.intern, asked_about(made)))
        self.round_topics[played.name] = asked
        for yes, topics in asked.items():
            self.topic_rounds[yes].update(topics)

    @cached_property
    def pool(self) -> Pool:
        return Pool(self.subject, (case.ruling for case in self.cases))

    @cached_property
    def tallies(self) -> dict[str, Counter[int]]:
        questions = self.pool.questions
        return {key: Counter(DIRECTION[r.answer] for r in same) for key, same in questions.items()}

    @cached_property
    def clashes(self) -> dict[str, RecordedRuling]:
        """For each dated question, a ruling that cannot be true if it is."""
        pairs = [(one.source, other.source) for one, other in self.pool.timeline.clashes]
        return {wording.key(a.text): b for pair in pairs for a, b in (pair, pair[::-1])}


def asked_about(ruling: RecordedRuling) -> frozenset[str]:
    return wording.topics(wording.key(ruling.text))


ENOUGH_CITATIONS = 100
_DATES = {
    years.BORN: re.compile(r"\b[Bb]orn\b[^.;()]{0,40}?\b(1\d{3}|20\d\d)\b"),
    years.DIED: re.compile(r"\b[Dd]ied\b[^.;()]{0,40}?\b(1\d{3}|20\d\d)\b"),
}


def own_signs(subject: Subject, action: Action, ruling: Ruling) -> Iterator[Sign]:
    """What shows in a ruling by itself."""
    if isinstance(action, Guess):
        if ruling.answer != "YES" and subject.is_called(action.name):
            yield 12, "a guess of the subject's own name was not accepted"
        if ruling.answer == "YES" and not subject.is_evoked(action):
            yield 10, "a guess was accepted under a name unlike the subject's"
        return
    if len({vote.answer for vote in ruling.votes}) > 1:
        votes = ", ".join(f"{vote.role.title()} {vote.answer}" for vote in ruling.votes)
        opposed = {1, -1} <= {DIRECTION[vote.answer] for vote in ruling.votes}
        yield 0.5 + 0.5 * opposed + 0.5 * (ruling.answer == "YES"), f"roles disagreed: {votes}"
    if ruling.answer != "UNKNOWN" and not ruling.evidence and not ruling.evidence_omitted:
        yield 1.5, "no evidence was cited"
    # Imported evidence was never checked, so there it would mark every ruling alike.
    checked = ruling.at is not None and ruling.evidence
    if checked and all(item.confirmed == "model_reported" for item in ruling.evidence):
        yield 1, "none of the evidence could be confirmed"
    if year := _contrary_year(action, ruling):
        yield 10, f"its own evidence gives the year {year}"


def _contrary_year(ask: Ask, ruling: Ruling) -> int | None:
    asked = years.when(wording.key(ask.question))
    if not asked or asked.event not in _DATES or ruling.answer == "UNKNOWN":
        return None
    found = {int(y) for item in ruling.evidence for y in _DATES[asked.event].findall(item.excerpt)}
    # Several years may be of several people, so only a single one counts.
    if len(found) != 1:
        return None
    year = years.between(min(found), min(found))
    contrary = not year & asked.maybe if DIRECTION[ruling.answer] > 0 else year & asked.surely
    return min(found) if contrary else None


def signs(case: Case, profile: Profile) -> list[Sign]:
    if not isinstance(case.ruling.action, Ask):
        return list(case.own_signs)
    key, direction = wording.key(case.ruling.text), DIRECTION[case.ruling.answer]
    found = [*case.own_signs, *_conflicts(key, direction, profile)]
    if direction > 0:
        found += [*_astray(case), *_unusual(case, key, profile), *_thin(case, profile)]
    return found


def _conflicts(key: str, direction: int, profile: Profile) -> Iterator[Sign]:
    tally = profile.tallies[key]
    alike, opposite = tally[direction], tally[-direction] if direction else tally[1] + tally[-1]
    if opposite and direction:
        # A NO has no other signs to add to this one.
        weight = 3 + (4 if direction > 0 else 8) * opposite / (alike + opposite)
        other = "NO" if direction > 0 else "YES"
        yield weight, f"the same question got {other} {plural(opposite, 'time')}"
    elif opposite:
        yield (
            4 * opposite / (alike + opposite),
            f"the same question got an answer {plural(opposite, 'time')}",
        )
    elif direction > 0 and tally[0]:
        yield 1, f"the same question got UNKNOWN {plural(tally[0], 'time')}"
    if not direction:
        return
    if clash := profile.clashes.get(key):
        yield 9, f'the years contradict "{clash.text}" {clash.answer}'
    elif not years.when(key) and (against := profile.pool.support(key).get(direction < 0)):
        yield 2 if direction > 0 else 5, f'it contradicts "{against[0].text}" {against[0].answer}'


def _astray(case: Case) -> Iterator[Sign]:
    reason = None
    if case.dry >= 5:
        reason = f"the round went astray: no YES in the next {case.dry} turns"
    elif case.barren >= 0.7 * WINDOW:
        reason = f"the round went astray: {case.barren} of the next turns had no YES"
    yield 3 * case.barren / WINDOW + 0.4 * math.log1p(case.dry), reason


def _unusual(case: Case, key: str, profile: Profile) -> Iterator[Sign]:
    """A question about dates has its own logic, and its words say nothing of its answer."""
    if re.search(r"\d", key):
        return
    yield 1 / profile.tallies[key][1], None
    own = profile.round_topics[case.ruling.round]
    leans = []
    for topic in asked_about(case.ruling):
        yes, no = (
            profile.topic_rounds[said][topic] - (topic in own[said]) for said in (True, False)
        )
        leans.append(((no + 0.5) / (yes + no + 1), no, yes, topic))
    lean, no, yes, topic = max(leans, default=(0.5, 0, 0, ""))
    word = next((word for word in re.findall(r"\w+", key) if word.startswith(topic)), topic)
    reason = f'similar questions ("{word}") got no YES in {no} of {plural(no + yes, "other round")}'
    yield 5 * lean, reason if lean > 0.6 else None


def _thin(case: Case, profile: Profile) -> Iterator[Sign]:
    """With little evidence on a subject all of it is rare, so these signs then count for less."""
    trust = min(1, profile.hosts_cited.total() / ENOUGH_CITATIONS)
    rarity = math.fsum(profile.topics_cited[topic] ** -0.5 for topic in case.cited)
    rarity *= trust / (len(case.cited) or 1)
    yield 4 * rarity, "the evidence is unlike the rest on this subject" if rarity > 0.4 else None
    uses = max((profile.hosts_cited[host] for host in case.hosts), default=math.inf)
    obscurity = trust / math.sqrt(uses)
    yield (
        1.5 * obscurity,
        "the evidence is only from rarely cited sites" if obscurity > 0.7 else None,
    )
