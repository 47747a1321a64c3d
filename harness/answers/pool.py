"""One pool's rulings about one subject, and what they say about a new question or guess."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from harness.answers.source import Miss
from harness.game.names import fold
from harness.game.records import (
    ANSWERS,
    DIRECTION,
    RECORDED,
    Action,
    Answer,
    Ask,
    Guess,
    Reuse,
    Ruling,
)
from harness.game.subjects import Subject
from harness.matching import wording, years
from harness.matching.actions import exact_text, same_as
from harness.matching.alternatives import Alternatives, bearing_on
from harness.matching.likeness import Likeness, shortlist
from harness.matching.timeline import Fact, Support, Timeline
from harness.store.rulings import RecordedRuling, key_of

MAX_SOURCES = 5
_MOST_WEIGHED = 1000
ByKey = Mapping[str, list[RecordedRuling]]


@dataclass(frozen=True)
class Found:
    answer: Answer
    match: str
    sources: Sequence[RecordedRuling] = ()
    note: str | None = None
    confidence: float | None = None

    @cached_property
    def as_ruling(self) -> Ruling:
        """Return the ruling, which is built once because many rounds get the same answer."""
        return self.ruling()

    def ruling(self, by: str | None = None) -> Ruling:
        # A ruling that puts a mark on the score comes first, so that it is never left unnamed.
        ordered = sorted(self.sources, key=lambda r: (not r.is_guest, not r.scope.vouched))
        sources = ordered[:MAX_SOURCES]
        reuse = Reuse(
            match=self.match,
            ranked=self.match in RECORDED,
            by=by,
            sources=tuple(source.source() for source in sources),
            note=self.note,
            confidence=self.confidence,
            avoided=sources[0].cost if sources else None,
            of=len(self.sources) if len(self.sources) > MAX_SOURCES else None,
        )
        return Ruling(answer=self.answer, reuse=reuse)


class Pool:
    """A ruling that is not trusted still answers its own question, but implies nothing."""

    def __init__(
        self,
        subject: Subject,
        rulings: Iterable[RecordedRuling],
        trusts: Callable[[Action, Answer], bool] | None = None,
    ) -> None:
        self.subject = subject
        self.trusts = trusts
        questions: dict[str, list[RecordedRuling]] = defaultdict(list)
        guesses: dict[str, list[RecordedRuling]] = defaultdict(list)
        for ruling in rulings:
            (questions if ruling.description is None else guesses)[ruling.key].append(ruling)
        self.questions: ByKey = questions
        self.guesses: ByKey = guesses
        self._facts: dict[str, Fact[RecordedRuling] | None] = {}
        self._dated: list[str] | None = None
        self._looked_up: dict[Action, Found | Miss] = {}
        self._likeness: dict[bool, Likeness] = {}
        self._firm_by_key: dict[str, RecordedRuling | None] = {}

    def look_up(self, action: Action) -> Found | Miss:
        if action not in self._looked_up:
            found = self._question(action) if isinstance(action, Ask) else self._guess(action)
            self._looked_up[action] = found
        return self._looked_up[action]

    def made_under(self, action: Action, allowed: str | None) -> Found | None:
        """Return the ruling that was made because a golden with these answers vetoed the others."""
        held = self.questions if isinstance(action, Ask) else self.guesses
        named = held.get(key_of(action), ())
        same = [ruling for ruling in named if same_as(ruling.action) == same_as(action)]
        # A ruling that settled a conflict has the last word under any golden.
        made = [r for r in same if r.under == allowed or (r.fills == "conflict" and not r.under)]
        if not made:
            return None
        is_exact = exact_text(made[-1].action) == exact_text(action)
        return Found(made[-1].answer, "exact" if is_exact else "reworded", made[-1:])

    def _question(self, ask: Ask) -> Found | Miss:
        key, text = wording.key(ask.question), exact_text(ask)
        found = self.look_up_key(key)
        same = _in_force(self.questions.get(key, ()))
        exact = [ruling for ruling in same if wording.exact(ruling.said) == text]
        return _agreed(exact, "exact") if exact and isinstance(found, Found) else found

    def look_up_key(self, key: str) -> Found | Miss:
        return settle(self.questions[key]) if key in self.questions else self._implied(key)

    def _implied(self, key: str) -> Found | Miss:
        support = self.support(key)
        if len(support) != 1:
            conflict = tuple(source for sources in support.values() for source in sources[:2])
            return Miss("conflict", conflict) if conflict else Miss()
        ((holds, sources),) = support.items()
        return Found("YES" if holds else "NO", "implied", list(dict.fromkeys(sources)))

    def support(self, key: str) -> Support[RecordedRuling]:
        """Return what other questions imply about this one."""
        if asked := years.when(key):
            return self.timeline.support(asked)
        facts = self._firm(self._bearing_on(key))
        return Alternatives(facts, person=self.subject.is_person).support(key)

    def _bearing_on(self, key: str) -> Iterable[str]:
        return bearing_on(key, self.questions)

    def _guess(self, guess: Guess) -> Found | Miss:
        named, text = self.guesses.get(fold(guess.name), []), exact_text(guess)
        folded = fold(str(guess))
        if exact := [
            ruling for ruling in named if _texts(ruling.said, ruling.description)[0] == text
        ]:
            return settle(exact, "exact")
        if alike := [
            ruling for ruling in named if _texts(ruling.said, ruling.description)[1] == folded
        ]:
            return settle(alike)
        accepted = [
            ruling for ruling in named if ruling.answer == "YES" and self._is_trusted(ruling)
        ]
        rejected = [
            ruling for ruling in named if ruling.answer == "NO" and self._is_trusted(ruling)
        ]
        # If the subject's own name was rejected, that was for a description other than this one.
        if self.subject.is_called(guess.name) or (accepted and not rejected):
            return Found("YES", "name_only", accepted, "the description was not judged")
        # A name that is partly the subject's, such as "Web", may have failed on its description.
        if rejected and not accepted and not self.subject.is_evoked(guess):
            return Found("NO", "name_only", rejected, "rejected before, under another description")
        return Miss()

    def nearest(self, action: Action, count: int = 3) -> list[RecordedRuling]:
        """Return similar rulings for people to look at. Likeness is no ground for an answer."""
        key, held = key_of(action), self.questions if isinstance(action, Ask) else self.guesses
        if len(held) <= _MOST_WEIGHED:
            return [same[0] for same, _ in self._alike(action, count)]
        likeness = Likeness(shortlist(key, held, _MOST_WEIGHED // 2))
        return [held[other][0] for other, _ in likeness.nearest(key, count)]

    def neighbours(self, action: Action, count: int) -> list[tuple[RecordedRuling, float]]:
        """Return trusted, undisputed rulings on other questions, each with its likeness."""
        found = []
        for same, likeness in self._alike(action, 2 * count):
            settled = settle(same)
            if isinstance(settled, Found) and same_as(same[0].action) != same_as(action):
                ruling = settled.sources[0]
                if self._is_trusted(ruling) and not ruling.under:
                    found.append((ruling, likeness))
        return found[:count]

    def _alike(self, action: Action, count: int) -> list[tuple[list[RecordedRuling], float]]:
        asks = isinstance(action, Ask)
        held = self.questions if asks else self.guesses
        return [(held[key], w) for key, w in self.likeness(asks).nearest(key_of(action), count)]

    def likeness(self, asks: bool) -> Likeness:
        if asks not in self._likeness:
            self._likeness[asks] = Likeness(self.questions if asks else self.guesses)
        return self._likeness[asks]

    def _is_trusted(self, ruling: RecordedRuling) -> bool:
        return not self.trusts or self.trusts(ruling.action, ruling.answer)

    def firm(self, key: str) -> RecordedRuling | None:
        """Return the trusted YES or NO that settles a question, from which others may follow."""
        if key not in self._firm_by_key:
            verdict = settle(self.questions[key])
            firm = isinstance(verdict, Found) and verdict.answer in ("YES", "NO")
            first = verdict.sources[0] if isinstance(verdict, Found) and firm else None
            self._firm_by_key[key] = first if first and self._is_trusted(first) else None
        return self._firm_by_key[key]

    def _firm(self, keys: Iterable[str]) -> Iterator[tuple[str, bool, RecordedRuling]]:
        return ((key, ruling.answer == "YES", ruling) for key in keys if (ruling := self.firm(key)))

    def fact(self, key: str) -> Fact[RecordedRuling] | None:
        if key not in self._facts:
            firm, when = self.firm(key), years.when(key)
            self._facts[key] = Fact(when, firm.answer == "YES", firm) if firm and when else None
        return self._facts[key]

    def dated(self) -> list[str]:
        if self._dated is None:
            self._dated = list(filter(years.when, filter(years.may_be_dated, self.questions)))
        return self._dated

    @cached_property
    def alternatives(self) -> Alternatives[RecordedRuling]:
        """Index all the pool's questions at once. For a few look-ups, `support` is quicker."""
        return Alternatives(self._firm(self.questions), person=self.subject.is_person)

    @cached_property
    def timeline(self) -> Timeline[RecordedRuling]:
        return Timeline(filter(None, map(self.fact, self.dated())), person=self.subject.is_person)


@lru_cache(maxsize=2**16)
def _texts(name: str, description: str) -> tuple[str, str]:
    """Return a guess's exact text and its folded text, by which guesses of a name are compared."""
    return exact_text(guess := Guess(name, description)), fold(str(guess))


def settle(same: Sequence[RecordedRuling], match: str = "reworded") -> Found | Miss:
    """Return the answer that several rulings on one question come to, or their conflict."""
    same = _in_force(same)
    sides = {DIRECTION[ruling.answer]: ruling for ruling in same}
    if 1 in sides and -1 in sides:
        return Miss("conflict", (sides[1], sides[-1]))
    return _agreed(same, match)


def _in_force(same: Sequence[RecordedRuling]) -> Sequence[RecordedRuling]:
    """Return the rulings that count among several on one question.

    A ruling made to settle a conflict counts only while there is one. A guest's counts only if the
    pool's own panel has none. One made under a golden's veto has no say without that golden.
    """
    if len(same) == 1:
        return same
    settling = [ruling for ruling in same if ruling.fills == "conflict"]
    plain = [ruling for ruling in same if ruling.fills != "conflict"]
    plain = [ruling for ruling in plain if not ruling.is_guest] or plain
    if {1, -1} <= {DIRECTION[ruling.answer] for ruling in plain}:
        return [ruling for ruling in settling if not ruling.under] or plain
    return plain or [ruling for ruling in settling if not ruling.under] or same


def _agreed(same: Sequence[RecordedRuling], match: str) -> Found:
    """Return the commonest answer. A tie goes to the one that says most."""
    if len(same) == 1:
        return Found(same[0].answer, match, same)
    counts = Counter(ruling.answer for ruling in same)
    answer = max(counts, key=lambda a: (counts[a], abs(DIRECTION[a]), -ANSWERS.index(a)))
    return Found(answer, match, [ruling for ruling in same if ruling.answer == answer])
