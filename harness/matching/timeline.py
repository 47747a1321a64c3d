"""What answers about years imply for other questions about years."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nlargest, nsmallest
from itertools import filterfalse, product
from typing import Generic, TypeVar

from harness.matching import years
from harness.matching.years import ALIVE, BORN, DEBUT, DIED, EVER, LIVING, LONGEST_LIFE, NEVER, When

T = TypeVar("T")
NOBODY_LIVING_BORN_BEFORE = 1890
_SINGLE_EVENTS = (BORN, DIED, DEBUT)


@dataclass(frozen=True, eq=False)
class Fact(Generic[T]):
    when: When
    holds: bool
    source: T
    clashes_with: dict["Fact[T]", bool] = field(default_factory=dict, repr=False)
    """`clashes_with` caches the pairs already tested, for all timelines that share this fact."""

    @cached_property
    def possible(self) -> int:
        """Return the years that this fact leaves for an event that happens at most once."""
        return self.when.maybe if self.holds else (EVER | NEVER) & ~self.when.surely


Support = dict[bool, list[T]]
"""Support maps True and False to the sources that imply YES and NO. Both mean a conflict."""


class Timeline(Generic[T]):
    """A timeline holds one subject's facts about years.

    Only a real person is born once and dies at most once, after that. A character may die often,
    and the members of a species do.
    """

    def __init__(self, facts: Iterable[Fact[T]], *, person: bool) -> None:
        self._person = person
        self._facts: dict[str, list[Fact[T]]] = defaultdict(list)
        for fact in {(fact.when, fact.holds): fact for fact in reversed(list(facts))}.values():
            if person or not fact.when.needs_person:
                self._facts[fact.when.event].append(fact)
        self._single = _SINGLE_EVENTS if person else (DEBUT,)
        self._dated = [fact for event in self._single for fact in self._facts[event]]

    def support(self, asked: When) -> Support[T]:
        support: Support[T] = {}
        if asked.needs_person and not self._person:
            return support
        for fact in self._facts[asked.event]:
            if (holds := self._follows_from(fact, asked)) is not None:
                support.setdefault(holds, []).append(fact.source)
        if len(support) < 2 and (holds := self._decide(self._binding, asked)) is not None:
            support.setdefault(holds, [fact.source for fact in self._needed(asked, holds)])
        return support

    @cached_property
    def clashes(self) -> list[tuple[Fact[T], Fact[T]]]:
        """Return the pairs of facts that cannot both be true.

        A fact that clashes with any other clashes with the most extreme or the narrowest ones, so
        trying only those keeps this linear.
        """
        if self.is_consistent:
            return []
        witnesses: list[Fact[T]] = []
        for event in self._single:
            facts = self._facts[event]
            witnesses += nsmallest(2, facts, key=lambda fact: fact.possible.bit_length())
            witnesses += nlargest(2, facts, key=lambda fact: fact.possible & -fact.possible)
            witnesses += nsmallest(8, facts, key=lambda fact: fact.possible.bit_count())
        witnesses = list(dict.fromkeys(witnesses))
        for witness in witnesses:
            known = witness.clashes_with
            for fact in filterfalse(known.__contains__, self._dated):
                known[fact] = fact is not witness and not self._possible((fact, witness))
        return [pair for pair in product(self._dated, witnesses) if pair[1].clashes_with[pair[0]]]

    @property
    def is_consistent(self) -> bool:
        return bool(self._possible(self._dated))

    @cached_property
    def _binding(self) -> list[Fact[T]]:
        """Return the undisputed facts, without those that add nothing to the ones before them."""
        disputed = {fact for pair in self.clashes for fact in pair}
        binding, left = [], dict.fromkeys(_SINGLE_EVENTS, EVER | NEVER)
        for fact in sorted(self._dated, key=lambda fact: fact.possible.bit_count()):
            if fact not in disputed and left[fact.when.event] & ~fact.possible:
                left[fact.when.event] &= fact.possible
                binding.append(fact)
        return binding

    def _needed(self, asked: When, holds: bool) -> list[Fact[T]]:
        needed = self._binding
        for fact in self._binding:
            fewer = [other for other in needed if other is not fact]
            if fewer and self._decide(fewer, asked) == holds:
                needed = fewer
        return needed

    def _follows_from(self, fact: Fact[T], asked: When) -> bool | None:
        if asked.event in self._single:
            return self._decide([fact], asked)
        # "Lived before 1900" may be about the whole life, where "lived in 1890" is about a part.
        if asked.event in LIVING and _open_ends(asked) != _open_ends(fact.when):
            return None
        # Whatever happened in a period happened in every wider one.
        narrow, wide = (fact.when, asked) if fact.holds else (asked, fact.when)
        return fact.holds if not narrow.maybe & ~wide.surely else None

    def _decide(self, facts: Sequence[Fact[T]], asked: When) -> bool | None:
        if not facts or not (possible := self._possible(facts)):
            return None
        if asked.event in self._single:
            left = possible[asked.event]
            if not left & ~asked.surely:
                return True
            return None if left & asked.maybe else False
        if self._person and asked.event in (ALIVE, *LIVING):
            return _lived(possible[BORN], possible[DIED], asked)
        return None

    def _possible(self, facts: Iterable[Fact[T]]) -> dict[str, int] | None:
        possible = dict.fromkeys(_SINGLE_EVENTS, EVER | NEVER)
        for fact in facts:
            possible[fact.when.event] &= fact.possible
        if self._person and possible[BORN] & EVER and possible[DIED]:
            possible[BORN], possible[DIED] = _one_life(possible[BORN] & EVER, possible[DIED])
        elif self._person:
            return None
        return possible if all(possible.values()) else None


def _open_ends(when: When) -> tuple[bool, bool]:
    first, last = years.extent(when.maybe)
    return first == years.FIRST, last == years.LAST


def _one_life(born: int, died: int) -> tuple[int, int]:
    first, last = years.extent(born)
    living = NEVER if last >= NOBODY_LIVING_BORN_BEFORE else 0
    died &= years.between(first, last + LONGEST_LIFE) | living
    lives = years.between(NOBODY_LIVING_BORN_BEFORE, years.LAST) if died & NEVER else 0
    if died & EVER:
        first, last = years.extent(died)
        lives |= years.between(first - LONGEST_LIFE, last)
    return born & lives, died


def _lived(born: int, died: int, asked: When) -> bool | None:
    earliest_birth, latest_birth = years.extent(born)
    latest_death = years.LAST if died & NEVER else years.extent(died)[1]
    life = years.between(earliest_birth, latest_death)
    if not life & asked.maybe:
        return False
    if not life & ~asked.surely:
        return True
    if asked.event == ALIVE:
        earliest_death = years.extent(died)[0] if died & EVER else latest_birth
        surely_alive = years.between(latest_birth, earliest_death)
        return True if surely_alive & asked.surely else None
    return None
