"""What one subject's rulings suggest about a question that none of them answers."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.feature_extraction.text import TfidfVectorizer

from harness.answers import alternatives
from harness.answers.book import Book
from harness.answers.embedding import Matrix, embed
from harness.answers.precedents import Precedent
from harness.answers.wording import SUBJECT
from harness.game.records import DIRECTION

MAX_NEIGHBOURS = 3000
"""The most asked questions are kept. Kernel ridge is cubic in this number."""
RIDGE = 0.1
SHARPNESS = 2.0
DIRECTIONS = (1, -1, 0)


class Neighbours:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._keys = sorted(book.questions, key=lambda key: -len(book.questions[key]))[
            :MAX_NEIGHBOURS
        ]
        answers = [[DIRECTION[r.answer] for r in book.questions[key]] for key in self._keys]
        self._shares = np.array([[a.count(d) / len(a) for d in DIRECTIONS] for a in answers])
        self._words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+", sublinear_tf=True)
        self._word_vectors = self._words.fit_transform(self._keys)
        self._vectors = _meanings(self._keys)
        kernel = self._kernel(*self._similarities(self._keys))
        self._factor = cho_factor(kernel + RIDGE * np.eye(len(self._keys)))
        self._prior = self._shares.mean(axis=0)
        self._weights = cho_solve(self._factor, self._shares - self._prior)

    def features(self, keys: Sequence[str]) -> Matrix:
        meaning, words = self._similarities(keys)
        kernel = self._kernel(meaning, words)
        ridge = kernel @ self._weights + self._prior
        doubt = np.sqrt(np.clip(1 - (kernel * cho_solve(self._factor, kernel.T).T).sum(1), 0.01, 1))
        lean = ridge[:, 0] - ridge[:, 1]
        columns = [ridge[:, 0], ridge[:, 2], doubt, lean / doubt, abs(lean), abs(lean) / doubt]
        for similarity in (meaning, words):
            votes = np.exp(12 * (similarity - similarity.max(1, keepdims=True)))
            columns += list((votes @ self._shares / votes.sum(1, keepdims=True)).T[[0, 2]])
            columns += [(similarity * (share > 0)).max(1) for share in self._shares.T]
        return np.column_stack([*columns, [self._hints(key) for key in keys]])

    def nearest(self, key: str, direction: int) -> list[Precedent]:
        order = np.argsort(-self._kernel(*self._similarities([key]))[0], kind="stable")[:20]
        close = (self._book.questions[self._keys[index]][0] for index in order)
        return [ruling for ruling in close if DIRECTION[ruling.answer] == direction][:3]

    def _similarities(self, keys: Sequence[str]) -> tuple[Matrix, Matrix]:
        words = (self._words.transform(keys) @ self._word_vectors.T).toarray()
        return _meanings(keys) @ self._vectors.T, words

    @staticmethod
    def _kernel(meaning: Matrix, words: Matrix) -> Matrix:
        return 0.7 * np.exp(SHARPNESS * (meaning - 1)) + 0.3 * words

    def _hints(self, key: str) -> list[float]:
        """What the rules see in a question, short of settling it."""
        choice = alternatives.choice(key)
        options = choice.options if choice else ()
        supports = [self._book.support(_alone(choice, option)) for option in options if choice]
        return [
            sum(False in support for support in supports) / max(len(supports), 1),
            float("primarily" in key),
            float(" or " in key),
            float("rather than" in key or "opposed to" in key),
            np.log(len(key)),
        ]


def _alone(choice: alternatives.Choice, option: str) -> str:
    verb, _, relation = choice.frame.partition(f"{SUBJECT} ")
    return " ".join(
        f"{verb} {SUBJECT} {'primarily' * choice.primarily} {relation} {option}".split()
    )


def _meanings(keys: Sequence[str]) -> Matrix:
    return embed([key.replace(f"{SUBJECT}s", "their").replace(SUBJECT, "it") for key in keys])
