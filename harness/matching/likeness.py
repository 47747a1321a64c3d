"""Finding the texts that are most like a new one. Likeness is no ground for an answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from copy import copy
from heapq import nlargest
from itertools import chain, islice, pairwise
from math import hypot, log

_STEM = 5
"""Each word is cut to this many letters, so that "electric" meets "electricity"."""
_PAIR_WEIGHT = 0.5
"""Pairs of words tell "A rather than B" from "B rather than A"."""


class Likeness:
    """Likeness is the cosine of two texts' TF-IDF vectors, from 0 to 1."""

    def __init__(self, texts: Iterable[str]) -> None:
        terms = {text: _terms(text) for text in texts}
        self._size = len(terms)
        self._seen = Counter(term for own in terms.values() for term in own)
        self._gone: Collection[str] = ()
        self._holders: dict[str, list[tuple[str, float]]] = defaultdict(list)
        for text, own in terms.items():
            for term, weight in self._vector(own).items():
                self._holders[term].append((text, weight))

    def without(self, texts: Collection[str]) -> "Likeness":
        """Return a copy that never finds these texts, and weighs a new text as if it had none."""
        other = copy(self)
        other._gone, other._size, other._seen = texts, self._size - len(texts), self._seen.copy()
        other._seen.subtract(term for text in texts for term in _terms(text))
        return other

    def nearest(self, text: str, count: int) -> list[tuple[str, float]]:
        """Return the most alike first. Ties go by the text, not by the order of recording."""
        sums: dict[str, float] = defaultdict(float)
        for term, weight in self._vector(_terms(text)).items():
            for other, theirs in self._holders.get(term, ()):
                sums[other] += weight * theirs
        for gone in self._gone:
            sums.pop(gone, None)
        return nlargest(count, sums.items(), key=lambda found: (round(found[1], 9), found[0]))

    def _vector(self, terms: dict[str, float]) -> dict[str, float]:
        raw = {t: w * log((self._size + 2) / (self._seen[t] + 1)) for t, w in terms.items()}
        length = hypot(*raw.values())
        return {term: weight / length for term, weight in raw.items()}


def shortlist(text: str, texts: Collection[str], most: int) -> list[str]:
    """Return the texts that hold the rarest words of `text`, for when weighing all is slow."""
    stems = (term for term in _terms(text) if " " not in term)
    holders = sorted(([other for other in texts if stem in other] for stem in stems), key=len)
    return list(dict.fromkeys(islice(chain(*holders), most)))


def _terms(text: str) -> dict[str, float]:
    words = [word[:_STEM] for word in re.findall(r"\w+", text.casefold())]
    return dict.fromkeys(words, 1.0) | dict.fromkeys(map(" ".join, pairwise(words)), _PAIR_WEIGHT)
