"""What "A or B" implies. A YES carries to a wider question, and a NO to a narrower one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, permutations, product
from typing import Generic, TypeVar

from harness.matching.timeline import Support
from harness.matching.vocabulary import CALLING, FIELD, SPHERE

T = TypeVar("T")

_FRAME = re.compile(r"(is @|was @) (primarily )?(known (?:for|as)|associated with|a) (.+)")
# "Primarily" cannot be dropped from a claim that goes on to compare or deny.
_SCOPE = re.compile(
    r"\b(not|non|no|never|neither|nor|only|without|except|than|opposed|instead|but|if)\b|n't"
)
_EXAMPLES = re.compile(r"(.+?) (?:\( (?:such as|including) (.+) \)|(?:such as|including) (.+))")
_LEADERS = re.compile(rf"((?:{SPHERE} (?:,|or) )+{SPHERE}) (leader|leadership)")
# What a list may hold, if it is to be taken apart.
_PLAIN = {
    "known for": re.compile(rf"{FIELD}|{SPHERE} leadership"),
    **dict.fromkeys(["known as", "a"], re.compile(rf"{CALLING}|{SPHERE} leader")),
}
# Each key implies its value, but not the reverse: a girl is no woman.
_SEXES = {"is @ a man": "is @ male", "is @ a woman": "is @ female"}
# A YES to the first of a pair is a NO to the second.
_EXCLUSIVE = [pair for sex, other in permutations(_SEXES.items()) for pair in product(sex, other)]
_ABOUT_SEX = frozenset([*_SEXES, *_SEXES.values()])


@dataclass(frozen=True, slots=True)
class Choice:
    """A question that holds if any one of its options does."""

    frame: str
    primarily: bool
    options: frozenset[str]
    """Any one of the options is enough for a YES."""
    complete: bool
    """`complete` says that nothing but the options is enough for a YES."""

    def alone(self, option: str) -> str:
        """Return the key of the question with only this option."""
        verb, _, relation = self.frame.partition("@ ")
        adverb = "primarily" if self.primarily else ""
        return " ".join(f"{verb} @ {adverb} {relation} {option}".split())


@lru_cache(maxsize=2**14)
def choice(key: str) -> Choice | None:
    if not (found := _FRAME.fullmatch(key)) or _SCOPE.search(key):
        return None
    verb, primarily, relation, rest = found.groups(default="")
    # What is mostly a liquid need not be a liquid.
    if primarily and relation == "a":
        return None
    frame = f"{verb} {relation}"
    if listed := _EXAMPLES.fullmatch(rest):
        # Examples may narrow their head or widen it, so only they themselves are certain. After an
        # activity ("writing, such as physics"), they are not even examples of it.
        heads, examples = _options(listed[1], relation), _options(listed[2] or listed[3], relation)
        if relation != "known for" or not heads or any(head.endswith("ing") for head in heads):
            return None
        return Choice(frame, bool(primarily), examples, complete=False) if examples else None
    return Choice(frame, bool(primarily), _options(rest, relation) or frozenset([rest]), True)


def _options(text: str, relation: str) -> frozenset[str]:
    """Return the items of a list, or none if any of them might mean something else alone."""
    if leaders := _LEADERS.fullmatch(text.removeprefix("a ")):
        items = [f"{sphere} {leaders[2]}" for sphere in _items(leaders[1])]
    else:
        items = _items(text)
    # Commas alone may mean "and".
    is_list = len(items) == 1 or (" or " in text and "," not in text.rpartition(" or ")[2])
    plain = _PLAIN.get(relation)
    return frozenset(items if is_list and plain and all(map(plain.fullmatch, items)) else ())


def _items(text: str) -> list[str]:
    return [item.removeprefix("a ") for item in re.split(r" (?:,|or) ", text)]


def bearing_on(key: str, keys: Collection[str]) -> list[str]:
    """Return the `keys`, in order, that `Alternatives.support(key)` may need, and a few more."""
    if key in _ABOUT_SEX:
        return [other for other in keys if other in _ABOUT_SEX]
    if not (asked := choice(key)):
        return []
    # An option's words may stand apart in a key: "political or military leader".
    words = {max(option.split(), key=len) for option in asked.options}
    relation = f"{asked.frame.partition('@')[2]} "
    framed = [other for other in keys if relation in other]
    found = {other for word in words for other in framed if word in other}
    return [other for other in framed if other in found]


class Bearing:
    """This index does the work of `bearing_on` for many keys, and reads each question only once."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._about_sex: list[str] = []
        self._holders: dict[tuple[str, str], list[str]] = defaultdict(list)
        for key in keys:
            if key in _ABOUT_SEX:
                self._about_sex.append(key)
            if known := choice(key):
                for option in known.options:
                    self._holders[known.frame, option].append(key)

    def on(self, key: str) -> Iterable[str]:
        if key in _ABOUT_SEX:
            return self._about_sex
        if not (asked := choice(key)):
            return ()
        holders = (self._holders.get((asked.frame, option), ()) for option in sorted(asked.options))
        return dict.fromkeys(chain(*holders))


class Alternatives(Generic[T]):
    """One subject's firm answers, indexed by option. Only a `person` is taken to have one sex."""

    def __init__(self, facts: Iterable[tuple[str, bool, T]], *, person: bool = False) -> None:
        self._said: dict[tuple[str, bool], T] = {}
        self._yes: dict[tuple[str, str], list[tuple[Choice, T]]] = defaultdict(list)
        self._no: dict[tuple[str, str, bool], T] = {}
        for key, holds, source in facts:
            if person and key in _ABOUT_SEX:
                self._said.setdefault((key, holds), source)
            if not (known := choice(key)):
                continue
            if holds and known.complete:
                self._yes[known.frame, min(known.options)].append((known, source))
            if not holds:
                for option in known.options:
                    self._no.setdefault((known.frame, option, known.primarily), source)

    def support(self, key: str) -> Support[T]:
        grounds = {
            True: [(narrow, True) for narrow, wide in _SEXES.items() if wide == key],
            False: [(wide, False) for narrow, wide in _SEXES.items() if narrow == key]
            + [(other, True) for other, excluded in _EXCLUSIVE if excluded == key],
        }
        support = {
            holds: [self._said[fact] for fact in facts if fact in self._said]
            for holds, facts in grounds.items()
        }
        if asked := choice(key):
            support[True] += self._narrower(asked)
            support[False] += self._refutations(asked)
        return {holds: sources for holds, sources in support.items() if sources}

    def _narrower(self, asked: Choice) -> list[T]:
        return [
            source
            for option in sorted(asked.options)
            for known, source in self._yes.get((asked.frame, option), ())
            if known.options <= asked.options and known.primarily >= asked.primarily
        ]

    def _refutations(self, asked: Choice) -> list[T]:
        """Return the source of a NO for every option, or nothing if any option lacks one."""
        if not asked.complete:
            return []
        found = []
        for option in sorted(asked.options):
            keys = [(asked.frame, option, strength) for strength in (asked.primarily, False)]
            if not (sources := [self._no[key] for key in keys if key in self._no]):
                return []
            found.append(sources[0])
        return found
