"""What "A or B" implies. A YES carries to a wider question, and a NO to a narrower one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations, product
from typing import Generic, TypeVar

from harness.matching.timeline import Support

T = TypeVar("T")

_FRAME = re.compile(
    r"(is @|was @|does @|did @) (primarily )?"
    r"(?:(known (?:for|as)|associated with|(?:born|originate|debut) in|from|write|have|a) )?(.+)"
)
# With any of these, a list item may not be a claim in its own right.
_SCOPE = re.compile(
    r"\b(not|non|no|never|neither|nor|only|without|except|than|opposed|but|and|both|all|if|"
    r"that|who|which|whose|exactly|either|more|less|fewer|later|earlier|before|after|"
    r"outside|besides|unlike|against|rarely|seldom|few|(?:lack|avoid|oppos|refus|reject)\w*)\b|n't"
)
_EXAMPLES = re.compile(r"(.+?) (?:\( (?:such as|including) (.+) \)|(?:such as|including) (.+))")
_COMPOUNDS = re.compile(
    r"\b(science fiction|visual arts?|performing arts|video games?|comic (?:book|strip)s?|"
    r"head of (?:state|government)|united (?:states|kingdom)|(?:north|south) america|middle east)\b"
)
_ADJECTIVE = re.compile(r"\w+(?:ical|ous|ific|istic)|military|literary")
_CONTINENTS = "africa", "asia", "europe", "north america", "south america"
# Each key implies its value, but not the reverse: a girl is no woman.
_SEXES = {"is @ a man": "is @ male", "is @ a woman": "is @ female"}
# A YES to the first of a pair is a NO to the second.
_EXCLUSIVE = [
    *permutations([f"is @ born in {continent}" for continent in _CONTINENTS], 2),
    *(pair for one, other in permutations(_SEXES.items()) for pair in product(one, other)),
]


@dataclass(frozen=True, slots=True)
class Choice:
    """A question that holds if any one of its options does."""

    frame: str
    primarily: bool
    options: frozenset[str]
    """Each of these is enough for a YES."""
    complete: bool
    """And nothing else is."""

    def alone(self, option: str) -> str:
        """The key of the question with only this option."""
        verb, _, relation = self.frame.partition("@ ")
        return " ".join(f"{verb} @ {'primarily' * self.primarily} {relation} {option}".split())


@lru_cache(maxsize=2**14)
def choice(key: str) -> Choice | None:
    if not (found := _FRAME.fullmatch(key)) or _SCOPE.search(key):
        return None
    verb, primarily, relation, rest = found.groups(default="")
    if primarily and not relation:
        # What is mostly water need not be water.
        primarily, rest = "", f"primarily {rest}"
    frame = f"{verb} {relation}"
    if listed := _EXAMPLES.fullmatch(rest):
        # Examples may narrow their head or widen it, so only they themselves are certain. After a
        # phrase or an activity ("teaching, such as physics"), they are not even examples of it.
        head, examples = listed[1], listed[2] or listed[3]
        nouns = not any(_is_phrase(item) or item.endswith("ing") for item in _items(head))
        # "An animal, such as a mouse" also picks one sense of its example.
        if relation in ("", "a") or "(" in head + examples or not nouns:
            return None
        return Choice(frame, bool(primarily), _options(examples), complete=False)
    if "(" in rest:
        return None
    # Without a known relation, only plain states make a list: not "kill A or B".
    is_list = _is_list(rest, relation) and (relation or verb in ("is @", "was @"))
    return Choice(frame, bool(primarily), _options(rest) if is_list else frozenset([rest]), True)


def _is_list(text: str, relation: str) -> bool:
    """Commas also join a town to its country, and an unknown phrase may negate what follows."""
    before, found, after = text.partition(" or ")
    of_places = relation in ("born in", "from", "associated with") and not text.startswith("a ")
    if not found or "," in after or (of_places and "," in before):
        return False
    first = _items(text)[0]
    if not relation:
        return " " not in first
    return not re.search(" (to|of|from|for) ", _COMPOUNDS.sub("", first))


def _items(text: str) -> list[str]:
    return [item.removeprefix("a ") for item in re.split(r" (?:,|or) ", text)]


def _is_phrase(item: str) -> bool:
    return " " in _COMPOUNDS.sub("compound", item)


def _options(text: str) -> frozenset[str]:
    """The items that stand alone, with the whole text standing for any that do not.

    In "a professional singer or actor" and "a child or adult actor" the items share a word. An
    item stands alone only if the others have no word to lend it.
    """
    items = _items(text)
    *leading, last = items
    if leading and last.count(" ") == 1 and all(map(_ADJECTIVE.fullmatch, leading)):
        return frozenset([last, *(f"{item} {last.split()[-1]}" for item in leading)])
    # At the end, even a compound can lend its noun: "a board or video game".
    phrases = [item for item in leading if _is_phrase(item)] + [last] * (" " in last)
    alone = [item for item in items if phrases in ([], [item])]
    return frozenset(alone if alone == items else [*alone, text])


class Alternatives(Generic[T]):
    """One subject's firm answers, indexed by option."""

    def __init__(self, facts: Iterable[tuple[str, bool, T]]) -> None:
        self._said: dict[tuple[str, bool], T] = {}
        self._yes: dict[tuple[str, str], list[tuple[Choice, T]]] = defaultdict(list)
        self._no: dict[tuple[str, str, bool], T] = {}
        for key, holds, source in facts:
            self._said.setdefault((key, holds), source)
            if not (known := choice(key)) or not known.options:
                continue
            if holds and known.complete:
                self._yes[known.frame, min(known.options)].append((known, source))
            for option in () if holds else known.options:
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
        """A NO for every option, or nothing."""
        found = []
        for option in sorted(asked.options) if asked.complete else ():
            keys = [(asked.frame, option, strength) for strength in (asked.primarily, False)]
            if not (sources := [self._no[key] for key in keys if key in self._no]):
                return []
            found.append(sources[0])
        return found
