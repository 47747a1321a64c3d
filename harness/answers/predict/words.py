"""TF-IDF of words and pairs of words, in numpy alone: scikit-learn takes a second to import."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from math import log

import numpy as np

from harness.answers.predict.embedding import Matrix


class Words:
    def __init__(self, texts: Sequence[str]) -> None:
        terms = list(map(_terms, texts))
        self._size = len(texts)
        self._column = {term: at for at, term in enumerate(dict.fromkeys(chain(*terms)))}
        self._rows = np.repeat(np.arange(len(texts)), list(map(len, terms)))
        self._columns = np.array([self._column[term] for term in chain(*terms)], dtype=np.intp)
        self._rarity = np.log((len(texts) + 1) / (np.bincount(self._columns) + 1)) + 1
        raw = np.array([*chain(*(own.values() for own in terms))]) * self._rarity[self._columns]
        self._values = raw / np.sqrt(np.bincount(self._rows, raw**2))[self._rows]

    def cosines(self, texts: Sequence[str]) -> Matrix:
        """Return a row for each of these texts, with its cosine to each known text."""
        return np.array([self._cosines(text) for text in texts])

    def own_cosines(self) -> Matrix:
        from scipy.sparse import csr_array

        shape = self._size, len(self._column)
        vectors = csr_array((self._values, (self._rows, self._columns)), shape)
        cosines: Matrix = (vectors @ vectors.T).toarray()
        return cosines

    def _cosines(self, text: str) -> Matrix:
        vector = np.zeros(len(self._column))
        for term, weight in _terms(text).items():
            if (at := self._column.get(term)) is not None:
                vector[at] = weight * self._rarity[at]
        sums = np.bincount(self._rows, self._values * vector[self._columns], self._size)
        cosines: Matrix = sums / (np.linalg.norm(vector) or 1)
        return cosines


@lru_cache(maxsize=2**15)
def _terms(text: str) -> dict[str, float]:
    words = text.lower().split()
    counts = Counter([*words, *map(" ".join, pairwise(words))])
    return {term: 1 + log(count) for term, count in counts.items()}
