"""What "A or B" implies. A YES carries to a wider question, and a NO to a narrower one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, TypeVar

from harness.answers.timeline import Support

T = TypeVar("T")

_FRAME = re.compile(
    r"(is @|was @|does @|did @) (primarily )?"
    r"(?:(known (?:for|as)|associated with|(?:born|originate|debut) in|from|write|have|a) )?(.+)"
)
# With any of these, a list item may not be a claim in its own right.
_SCOPE = re.compile(
    r"\b(not|non|no|never|neither|nor|only|without|except|than|opposed|but|and|both|all|if|"
    r"that|who|which|whose|exactly|either|more|less|fewer|later|earlier|before|after)\b|n't"
)
_EXAMPLES = re.compile(
    r"(.+?) (?:\( (?:such as|including|like) (.+) \)|(?:such as|including) (.+)|\( (.+ or .+) \))"
)
_COMPOUNDS = re.compile(
    r"\b(science fiction|visual arts?|performing arts|video games?|comic (?:book|strip)s?|"
    r"head of (?:state|government)|united (?:states|kingdom)|(?:north|south) america|middle east)\b"
)
_ADJECTIVE = re.compile(r"\w+(?:ical|ous|ific|istic)|military|literary")
_EXCLUSIVE = [
    {"is @ male", "is @ female"},
    {
        f"is @ born in {place}"
        for place in ("africa", "asia", "europe", "north america", "south america")
    },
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
    frame = f"{verb} {relation}"
    if listed := _EXAMPLES.fullmatch(rest):
        # Examples may narrow their head or widen it, so only they themselves are certain. After
        # a phrase, they may be examples of just its last word.
        head, examples = listed[1], listed[2] or listed[3] or listed[4]
        if not relation or "(" in head + examples or any(map(_is_phrase, _items(head))):
            return None
        return Choice(frame, bool(primarily), _options(examples), complete=False)
    if "(" in rest:
        return None
    # Commas alone make no list: "Ulm, Germany". Nor is a verb's object one: "kill A or B".
    is_list = " or " in rest and (relation or verb in ("is @", "was @"))
    return Choice(frame, bool(primarily), _options(rest) if is_list else frozenset([rest]), True)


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
    phrases = [item for item in items if _is_phrase(item)]
    alone = [item for item in items if phrases in ([], [item])]
    return frozenset(alone if alone == items else [*alone, text])


class Alternatives(Generic[T]):
    """One subject's firm answers, indexed by option."""

    def __init__(self, facts: Iterable[tuple[str, bool, T]]) -> None:
        self._true: dict[str, T] = {}
        self._yes: dict[tuple[str, str], list[tuple[Choice, T]]] = defaultdict(list)
        self._no: dict[tuple[str, str, bool], T] = {}
        for key, holds, source in facts:
            if holds:
                self._true.setdefault(key, source)
            if not (known := choice(key)) or not known.options:
                continue
            if holds and known.complete:
                self._yes[known.frame, min(known.options)].append((known, source))
            for option in () if holds else known.options:
                self._no.setdefault((known.frame, option, known.primarily), source)

    def support(self, key: str) -> Support[T]:
        rivals = [other for group in _EXCLUSIVE if key in group for other in sorted(group - {key})]
        support = {True: [], False: [self._true[rival] for rival in rivals if rival in self._true]}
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
