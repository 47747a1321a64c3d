"""What one subject's rulings suggest about a question that none of them answers."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from harness.answers.pool import Found, Pool
from harness.answers.predict.embedding import Embeddings, Matrix, model_stamp
from harness.answers.predict.threads import one_thread
from harness.answers.predict.words import Words
from harness.game.records import DIRECTION
from harness.matching import alternatives
from harness.matching.wording import SUBJECT, topics
from harness.store.rulings import RecordedRuling
from harness.store.store import Store

MAX_NEIGHBOURS = 3000
"""The most asked questions are kept. Kernel ridge is cubic in this number."""
FEWEST_NEIGHBOURS = 30
RIDGE = 0.2
SHARPNESS = 2.0
DIRECTIONS = (1, -1, 0)
# In "A rather than B" the claim is A, though B's words would pull it toward B's answers.
_CONTRAST = re.compile(r" (?:[(,] )?(?:rather than|as opposed to|instead of) (.*)")


class Neighbours:
    def __init__(self, known: Pool, embeddings: Embeddings, name: str) -> None:
        """If a `name` is given, the slow part of the fit is kept under it in the store."""
        self._known, self._embeddings = known, embeddings
        by_use = sorted(known.questions, key=lambda key: -len(known.questions[key]))
        self._keys = by_use[:MAX_NEIGHBOURS]
        claims = [_claim(key) for key in self._keys]
        answers = [[DIRECTION[r.answer] for r in known.questions[key]] for key in self._keys]
        self._shares = np.array([[a.count(d) / len(a) for d in DIRECTIONS] for a in answers])
        self._words = Words(claims)
        self._vectors = _meanings(embeddings, claims)
        self._topics = [topics(claim) for claim in claims]
        self._topic_counts: list[Counter[str]] = [Counter() for _ in DIRECTIONS]
        for found, shares in zip(self._topics, self._shares, strict=True):
            self._topic_counts[shares.argmax()].update(found)
        if name and (store := embeddings.store):
            data = store.derived(_stored_factor, name, claims, model_stamp())
            self._whitener = np.frombuffer(data).reshape(len(claims), -1)
        else:
            self._whitener = _inverse_factor(self._vectors, self._words)
        self._prior = self._shares.mean(axis=0)
        self._weights = self._whitener.T @ (self._whitener @ (self._shares - self._prior))

    @classmethod
    def of(cls, known: Pool, embeddings: Embeddings, name: str = "") -> "Neighbours | None":
        return cls(known, embeddings, name) if len(known.questions) >= FEWEST_NEIGHBOURS else None

    def features(self, keys: Sequence[str]) -> Matrix:
        claims = [_claim(key) for key in keys]
        meaning, words = self._similarities(claims)
        kernel = _kernel(meaning, words)
        ridge = self._ridge(kernel)
        explained = ((kernel @ self._whitener.T) ** 2).sum(1)
        doubt = np.sqrt(np.clip(1 - explained, 0.01, 1))
        lean = ridge[:, 0] - ridge[:, 1]
        columns = [*ridge.T, doubt, lean / doubt, abs(lean), abs(lean) / doubt]
        for similarity in (meaning, words):
            votes = np.exp(12 * (similarity - similarity.max(1, keepdims=True)))
            columns += list((votes @ self._shares / votes.sum(1, keepdims=True)).T)
            nearest = [(similarity * (share > 0)).max(1) for share in self._shares.T]
            columns += [*nearest, nearest[0] - nearest[1]]
        topical = [self._topical(claim, row) for claim, row in zip(claims, kernel, strict=True)]
        # Panels say UNKNOWN far more often about some subjects than about others.
        habits = np.tile(self._prior, (len(keys), 1))
        logical = [[*self._logical(key), self._contrast_lean(key)] for key in keys]
        return np.column_stack([*columns, topical, habits, logical])

    def nearest(self, key: str, direction: int) -> list[RecordedRuling]:
        order = np.argsort(-_kernel(*self._similarities([_claim(key)]))[0], kind="stable")[:20]
        close = (self._known.questions[self._keys[index]][0] for index in order)
        return [ruling for ruling in close if DIRECTION[ruling.answer] == direction][:3]

    def _similarities(self, claims: Sequence[str]) -> tuple[Matrix, Matrix]:
        return _meanings(self._embeddings, claims) @ self._vectors.T, self._words.cosines(claims)

    def _ridge(self, kernel: Matrix) -> Matrix:
        shares: Matrix = kernel @ self._weights + self._prior
        return shares

    def _contrast_lean(self, key: str) -> float:
        """Return how far the rulings lean toward B, in a question of "A rather than B"."""
        contrast, choice = _CONTRAST.search(key), alternatives.choice(_claim(key))
        if not contrast or not choice:
            return 0
        yes, no, _ = self._ridge(_kernel(*self._similarities([choice.alone(contrast[1])])))[0]
        return float(yes - no)

    def _topical(self, claim: str, likeness: Matrix) -> list[float]:
        """Return features of single words, which can turn an answer yet barely move a vector."""
        asked, (yes, no, unknown) = topics(claim), self._topic_counts
        leans = [(yes[t] + 0.3) / (yes[t] + no[t] + unknown[t] + 1) for t in sorted(asked)] or [0.3]
        doubts = [unknown[t] / (yes[t] + no[t] + unknown[t] + 1) for t in asked]
        found = [min(leans), max(leans), float(np.mean(leans)), max(doubts, default=0)]
        found.append(sum(not yes[t] for t in asked) / max(len(asked), 1))
        found.append(float(any(not yes[t] for t in asked)))
        for share in self._shares.T[:2]:
            other = self._topics[(likeness * (share > 0.5)).argmax()]
            found += [
                len(asked - other) / max(len(asked), 1),
                len(other - asked) / max(len(other), 1),
            ]
        return found

    def _logical(self, key: str) -> list[float]:
        """Return features of what the rules see in a question, short of settling it."""
        choice = alternatives.choice(_claim(key))
        parts = (
            [self._known.support(choice.alone(option)) for option in choice.options]
            if choice
            else []
        )
        head = self._known.look_up_key(_claim(key).partition(" (")[0])
        return [
            sum(False in support for support in parts) / max(len(parts), 1),
            DIRECTION[head.answer] if isinstance(head, Found) else 0,
            float("primarily" in key),
            float(" or " in key),
            float(_claim(key) != key),
            float(key.startswith((f"is {SUBJECT}", f"was {SUBJECT}"))),
            np.log(len(key)),
        ]


def _meanings(embeddings: Embeddings, keys: Sequence[str]) -> Matrix:
    return embeddings.of(
        [key.replace(f"{SUBJECT}s", "their").replace(SUBJECT, "it") for key in keys]
    )


def _inverse_factor(vectors: Matrix, words: Words) -> Matrix:
    """Return the inverse of the kernel's Cholesky factor, which is the slow part of the fit."""
    from scipy.linalg import cholesky, lapack

    kernel = _kernel(vectors @ vectors.T, words.own_cosines())
    with one_thread(cholesky):
        factor = cholesky(kernel + RIDGE * np.eye(len(kernel)), lower=True)
        return np.ascontiguousarray(lapack.dtrtri(factor, lower=True)[0])


def _stored_factor(store: Store, name: str, claims: list[str], model: object) -> bytes:
    return _inverse_factor(_meanings(Embeddings(store), claims), Words(claims)).tobytes()


def _claim(key: str) -> str:
    return _CONTRAST.sub("", key)


def _kernel(meaning: Matrix, words: Matrix) -> Matrix:
    return 0.7 * np.exp(SHARPNESS * (meaning - 1)) + 0.3 * words
