"""The signs of a wrong ruling, and their weights.

A mistake is usually a YES that few other rounds got, on evidence far from what is usually said of
the subject, after which the Guesser finds nothing more that is true. A wrong NO is rarer, and tends
to deny what other rounds or the subject's own description affirm. Weights are round numbers on the
scale of log odds, and no sign names a subject, a topic or a site.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from statistics import fmean

from harness.answers.pool import Pool
from harness.audit.cases import NO_EVIDENCE, WINDOW, AuditCase, Sign
from harness.game.records import DIRECTION, Guess
from harness.game.subjects import Subject
from harness.matching import wording, years
from harness.phrases import plural
from harness.store.rulings import RecordedRuling

ENOUGH_CITATIONS = 100
_CONTRAST = re.compile(
    r"\b(?:rather than|as opposed to|instead of|not|than)\b[^()]*", re.IGNORECASE
)
_LIST = re.compile(r"[,()?]| or |such as| like ")
_FILLER = wording.topics(
    "its any can are you they this which what who typically commonly usually normally generally "
    "ordinarily often something"
)


def claimed(text: str) -> frozenset[str]:
    """Return the topics that a text affirms, without those that it contrasts them with."""
    return wording.topics(_CONTRAST.sub("", text)) - _FILLER


class Profile:
    """A profile holds every panel's rulings on one subject. It is never used to answer."""

    def __init__(self, subject: Subject, cases: list[AuditCase]) -> None:
        self.subject = subject
        self.pool = Pool(subject, (case.ruling for case in cases))
        self.topics_cited = Counter(topic for case in cases for topic in case.cited)
        self.hosts_cited = Counter(host for case in cases for host in case.hosts)
        self.citations = self.hosts_cited.total()
        self.topics = {key: claimed(key) for key in self.pool.questions}
        self.without_evidence = sum(not case.cited for case in cases) / (len(cases) or 1)
        names = " ".join([subject.name, *subject.aliases])
        self.described = claimed(subject.description or "") | wording.topics(names)
        self.noted = self.described.union(*map(claimed, subject.notes))
        self.round_topics: dict[tuple[str, bool], set[str]] = defaultdict(set)
        for key, same in self.pool.questions.items():
            for ruling in same:
                self.round_topics[ruling.round, DIRECTION[ruling.answer] > 0] |= self.topics[key]
        self.topic_rounds = {True: Counter[str](), False: Counter[str]()}
        """The rounds in which each topic got a YES (under True), and another answer (under False).
        """
        for (_, yes), topics in self.round_topics.items():
            self.topic_rounds[yes].update(topics)

    @cached_property
    def tallies(self) -> dict[str, Counter[int]]:
        questions = self.pool.questions
        return {key: Counter(DIRECTION[r.answer] for r in same) for key, same in questions.items()}

    @cached_property
    def clashes(self) -> dict[str, RecordedRuling]:
        """Map the key of each question about dates to a ruling that contradicts its answer."""
        pairs = [(a.source, b.source) for a, b in self.pool.timeline.clashes]
        return {a.key: b for pair in pairs for a, b in (pair, pair[::-1])}


def signs(case: AuditCase, profile: Profile) -> list[Sign]:
    if isinstance(guess := case.ruling.action, Guess):
        return list(_misjudged(guess, case.ruling.answer == "YES", profile.subject))
    key, direction = case.ruling.key, DIRECTION[case.ruling.answer]
    found = [*_own(case, profile), *_conflicts(key, direction, profile)]
    if direction > 0:
        found += [*_astray(case), *_thin(case, profile)]
    # A question about dates has its own logic, and its words say nothing of its answer.
    if direction and not re.search(r"\d", key):
        # A NO that cites evidence is seldom wrong.
        doubt = 0.7 if direction < 0 and case.cited else 1
        unusual = _unusual_yes if direction > 0 else _unusual_no
        found += ((weight * doubt, reason) for weight, reason in unusual(case, profile))
    return found


def _own(case: AuditCase, profile: Profile) -> Iterator[Sign]:
    """Yield the ruling's own signs. Missing evidence counts for less where it is common."""
    for weight, reason in case.own_signs:
        if reason != NO_EVIDENCE:
            yield weight, reason
        else:
            rare = 1 - profile.without_evidence
            yield weight * rare, reason if rare >= 0.5 else None


def _misjudged(guess: Guess, accepted: bool, subject: Subject) -> Iterator[Sign]:
    if not accepted and subject.is_called(guess.name):
        yield 12, "a guess of the subject's own name was not accepted"
    if accepted and not subject.is_evoked(guess):
        described = wording.topics(subject.name) <= wording.topics(guess.description)
        yield 5 if described else 10, "a guess was accepted under a name unlike the subject's"


def _conflicts(key: str, direction: int, profile: Profile) -> Iterator[Sign]:
    tally = profile.tallies[key]
    alike = tally[direction]
    opposite = tally[-direction] if direction else tally[1] + tally[-1]
    if opposite and direction:
        # A NO has few other signs to add to this one.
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
        return
    against = profile.pool.alternatives.support(key).get(direction < 0)
    if against and not years.when(key):
        yield 2 if direction > 0 else 5, f'it contradicts "{against[0].text}" {against[0].answer}'


def _astray(case: AuditCase) -> Iterator[Sign]:
    """Weigh a YES by how long the Guesser then went without another."""
    reason = None
    if case.dry >= 5:
        reason = f"the round went astray: no YES in the next {case.dry} turns"
    elif case.barren >= 0.7 * WINDOW:
        reason = f"the round went astray: {case.barren} of the next turns had no YES"
    yield 2 * case.barren / WINDOW + 0.25 * math.log1p(case.dry), reason


def _unusual_yes(case: AuditCase, profile: Profile) -> Iterator[Sign]:
    key = case.ruling.key
    topics, counts = profile.topics[key], _elsewhere(case, profile)
    leans = {topic: (no + 0.5) / (yes + no + 1) for topic, (yes, no) in counts.items()} or {"": 0.5}
    top, reason = max(leans, key=leans.__getitem__), None
    if leans[top] > 0.6:
        reason = _similar(key, top, "no YES", counts[top][1], sum(counts[top]))
    yield 2 * leans[top] + 5 * fmean(leans.values()), reason
    yield 0.5 / profile.tallies[key][1] + len(topics - profile.noted) / (len(topics) or 1), None


def _unusual_no(case: AuditCase, profile: Profile) -> Iterator[Sign]:
    """Weigh a NO that denies what other rounds or the subject's description affirm.

    A topic that no other round raised is no sign here, since most questions are answered NO.
    """
    key = case.ruling.key
    topics, counts = profile.topics[key], _elsewhere(case, profile)
    if leans := {topic: (yes + 0.5) / (yes + no + 2) for topic, (yes, no) in counts.items()}:
        top, lean = max(leans, key=leans.__getitem__), fmean(leans.values())
        reason = _similar(key, top, "YES", counts[top][0], sum(counts[top]))
        yield 5 * lean, reason if lean > 0.5 else None
    shared = len(topics & profile.noted) / (len(topics) + 1)
    yield 4 * shared, "it denies words that describe the subject" if shared >= 0.5 else None
    for item in _LIST.split(_CONTRAST.sub("", case.ruling.said))[1:]:
        if (listed := claimed(item)) and listed <= profile.described:
            yield 6, f'it lists "{item.strip()}", which is in the subject\'s description'
            return


def _elsewhere(case: AuditCase, profile: Profile) -> dict[str, tuple[int, int]]:
    """Count, for each topic of the question, the other rounds that got a YES and that did not."""
    own_yes, own_no = (profile.round_topics[case.ruling.round, said] for said in (True, False))
    yes, no = profile.topic_rounds[True], profile.topic_rounds[False]
    return {
        topic: (yes[topic] - (topic in own_yes), no[topic] - (topic in own_no))
        for topic in sorted(profile.topics[case.ruling.key])
    }


def _similar(key: str, topic: str, got: str, rounds: int, of: int) -> str:
    word = next((word for word in re.findall(r"\w+", key) if word.startswith(topic)), topic)
    return f'similar questions ("{word}") got {got} in {rounds} of {plural(of, "other round")}'


def _thin(case: AuditCase, profile: Profile) -> Iterator[Sign]:
    """Weigh evidence whose topics or sites are rare for this subject.

    Where a subject has little evidence all of it is rare, so these signs then count for less.
    """
    trust = min(1, profile.citations / ENOUGH_CITATIONS)
    rarity = math.fsum(profile.topics_cited[topic] ** -0.5 for topic in case.cited)
    rarity *= trust / (len(case.cited) or 1)
    yield 4 * rarity, "the evidence is unlike the rest on this subject" if rarity > 0.4 else None
    uses = max((profile.hosts_cited[host] for host in case.hosts), default=math.inf)
    obscurity = trust / math.sqrt(uses)
    yield (
        1.5 * obscurity,
        "the evidence is only from rarely cited sites" if obscurity > 0.7 else None,
    )
