"""A pool with one run hidden. Making one costs as much as that run, not as much as the pool."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from harness.answers.pool import ByKey, Pool
from harness.matching.alternatives import Bearing
from harness.matching.likeness import Likeness
from harness.matching.timeline import Fact
from harness.store.rulings import RecordedRuling


class Hiding:
    """This holds what all the pools that each lack one run have in common."""

    def __init__(self, whole: Pool) -> None:
        self.whole = whole
        self._keys: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for kind, held in enumerate((whole.questions, whole.guesses)):
            for key, same in held.items():
                for ruling in same:
                    self._keys[ruling.run][kind].add(key)

    def without(self, run: str) -> Pool:
        asked, guessed = self._keys[run]
        questions, guesses = self.whole.questions, self.whole.guesses
        return _Without(self, _Rest(questions, run, asked), _Rest(guesses, run, guessed))

    @cached_property
    def bearing(self) -> Bearing:
        return Bearing(self.whole.questions)


class _Rest(Mapping[str, list[RecordedRuling]]):
    def __init__(self, held: ByKey, run: str, touched: Collection[str]) -> None:
        self._held, self._prefix, self.touched = held, f"{run}/", touched
        self._left: dict[str, list[RecordedRuling]] = {}

    def __getitem__(self, key: str) -> list[RecordedRuling]:
        if key not in self.touched:
            return self._held[key]
        if key not in self._left:
            self._left[key] = [r for r in self._held[key] if not r.round.startswith(self._prefix)]
        if not self._left[key]:
            raise KeyError(key)
        return self._left[key]

    @cached_property
    def gone(self) -> set[str]:
        prefix = self._prefix
        return {k for k in self.touched if all(r.round.startswith(prefix) for r in self._held[k])}

    def __iter__(self) -> Iterator[str]:
        return (key for key in self._held if key not in self.gone)

    def __len__(self) -> int:
        return len(self._held) - len(self.gone)


class _Without(Pool):
    def __init__(self, hiding: Hiding, questions: _Rest, guesses: _Rest) -> None:
        super().__init__(hiding.whole.subject, (), hiding.whole.trusts)
        self.questions, self.guesses = self._asked, self._guessed = questions, guesses
        self._hiding, self._whole = hiding, hiding.whole

    def _bearing_on(self, key: str) -> Iterable[str]:
        return (other for other in self._hiding.bearing.on(key) if other not in self._asked.gone)

    def dated(self) -> list[str]:
        return [key for key in self._whole.dated() if key not in self._asked.gone]

    def firm(self, key: str) -> RecordedRuling | None:
        return super().firm(key) if key in self._asked.touched else self._whole.firm(key)

    def fact(self, key: str) -> Fact[RecordedRuling] | None:
        return super().fact(key) if key in self._asked.touched else self._whole.fact(key)

    def likeness(self, asks: bool) -> Likeness:
        if asks not in self._likeness:
            gone = (self._asked if asks else self._guessed).gone
            self._likeness[asks] = self._whole.likeness(asks).without(gone)
        return self._likeness[asks]
