"""One pool's rulings about one subject, and what they say about a new question or guess."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from harness.answers.source import Miss
from harness.game.names import fold
from harness.game.records import ANSWERS, DIRECTION, Action, Answer, Ask, Guess, Reuse, Ruling
from harness.game.subjects import Subject
from harness.matching import wording, years
from harness.matching.actions import exact_text, same_as
from harness.matching.alternatives import Alternatives
from harness.matching.timeline import Fact, Support, Timeline
from harness.store.rulings import RecordedRuling

MAX_SOURCES = 5


@dataclass(frozen=True)
class Found:
    answer: Answer
    match: str
    sources: Sequence[RecordedRuling] = ()
    note: str | None = None
    confidence: float | None = None

    def ruling(self) -> Ruling:
        sources = self.sources[:MAX_SOURCES]
        reuse = Reuse(
            match=self.match,
            sources=tuple(source.source() for source in sources),
            note=self.note,
            confidence=self.confidence,
            avoided=sources[0].cost if sources else None,
        )
        return Ruling(answer=self.answer, reuse=reuse)

    @property
    def is_settled(self) -> bool:
        return self.match != "implied" and any(
            source.fills == "conflict" for source in self.sources
        )


class Pool:
    """A ruling that is not trusted still answers its own question, but implies nothing."""

    def __init__(
        self,
        subject: Subject,
        rulings: Iterable[RecordedRuling],
        trusts: Callable[[Action, Answer], bool] = lambda action, answer: True,
    ) -> None:
        self.subject = subject
        self._trusts = trusts
        self.questions: dict[str, list[RecordedRuling]] = defaultdict(list)
        self.guesses: dict[str, list[RecordedRuling]] = defaultdict(list)
        for ruling in rulings:
            if isinstance(ruling.action, Ask):
                self.questions[wording.key(ruling.action.question)].append(ruling)
            else:
                self.guesses[fold(ruling.action.name)].append(ruling)
        self._looked_up: dict[Action, Found | Miss] = {}

    def look_up(self, action: Action) -> Found | Miss:
        if action not in self._looked_up:
            found = self._question(action) if isinstance(action, Ask) else self._guess(action)
            self._looked_up[action] = found
        return self._looked_up[action]

    def _question(self, ask: Ask) -> Found | Miss:
        key, text = wording.key(ask.question), exact_text(ask)
        found = self.look_up_key(key)
        same = _in_force(self.questions.get(key, ()))
        exact = [ruling for ruling in same if exact_text(ruling.action) == text]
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
        """What other questions imply about this one."""
        if asked := years.when(key):
            return self.timeline.support(asked)
        return self._alternatives.support(key)

    def _guess(self, guess: Guess) -> Found | Miss:
        named, text = self.guesses.get(fold(guess.name), []), exact_text(guess)
        if exact := [ruling for ruling in named if exact_text(ruling.action) == text]:
            return settle(exact, "exact")
        if alike := [ruling for ruling in named if fold(ruling.text) == fold(str(guess))]:
            return settle(alike)
        accepted = [ruling for ruling in named if ruling.answer == "YES"]
        rejected = [ruling for ruling in named if ruling.answer == "NO"]
        # If the subject's own name was rejected, that was for a description other than this one.
        if self.subject.is_called(guess.name) or (accepted and not rejected):
            return Found("YES", "name_only", accepted, "the description was not judged")
        # A name that is partly the subject's, such as "Web", may have failed on its description.
        if rejected and not accepted and not self.subject.is_evoked(guess):
            return Found("NO", "reworded", rejected, "the same name, described differently")
        return Miss()

    def nearest(self, action: Action, count: int = 3) -> list[RecordedRuling]:
        """For people to look at. Likeness is no ground for an answer."""
        asks = isinstance(action, Ask)
        words = set((same_as(action) if isinstance(action, Ask) else fold(action.name)).split())

        def likeness(entry: tuple[str, list[RecordedRuling]]) -> float:
            other = set(entry[0].split())
            return len(words & other) / (len(words | other) or 1)

        entries = (self.questions if asks else self.guesses).items()
        return [same[0] for _, same in nlargest(count, entries, key=likeness)]

    def _firm(self) -> Iterator[tuple[str, bool, RecordedRuling]]:
        for key, same in self.questions.items():
            verdict = settle(same)
            if not isinstance(verdict, Found) or verdict.answer not in ("YES", "NO"):
                continue
            if self._trusts(verdict.sources[0].action, verdict.answer):
                yield key, verdict.answer == "YES", verdict.sources[0]

    @cached_property
    def timeline(self) -> Timeline[RecordedRuling]:
        dated = ((years.when(key), holds, source) for key, holds, source in self._firm())
        facts = (Fact(when, holds, source) for when, holds, source in dated if when)
        return Timeline(facts, person=self.subject.is_person)

    @cached_property
    def _alternatives(self) -> Alternatives[RecordedRuling]:
        return Alternatives(self._firm())


def settle(same: Sequence[RecordedRuling], match: str = "reworded") -> Found | Miss:
    """What several rulings on one question come to."""
    same = _in_force(same)
    sides = {DIRECTION[ruling.answer]: ruling for ruling in same}
    return (
        Miss("conflict", (sides[1], sides[-1]))
        if 1 in sides and -1 in sides
        else _agreed(same, match)
    )


def _in_force(same: Sequence[RecordedRuling]) -> Sequence[RecordedRuling]:
    return [ruling for ruling in same if ruling.fills == "conflict"] or same


def _agreed(same: Sequence[RecordedRuling], match: str) -> Found:
    """The commonest answer. A tie goes to the one that says most."""
    if len(same) == 1:
        return Found(same[0].answer, match, same)
    counts = Counter(ruling.answer for ruling in same)
    answer = max(counts, key=lambda a: (counts[a], abs(DIRECTION[a]), -ANSWERS.index(a)))
    return Found(answer, match, [ruling for ruling in same if ruling.answer == answer])
