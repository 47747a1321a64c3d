"""`--predict`: calibrated guesses at rulings that logic cannot give.

The model learns from the pool alone, by hiding one run at a time and predicting the questions that
the rules then miss. The same hidden answers set the confidence below which it abstains.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from harness.answers.pool import Found, Pool
from harness.answers.predict.embedding import Matrix
from harness.answers.predict.neighbours import Neighbours
from harness.answers.source import Miss
from harness.game.names import fold
from harness.game.records import Action, Ask, Guess
from harness.game.subjects import Subject
from harness.matching import wording, years
from harness.store.rulings import RecordedRuling

FOLDS = 8
FEWEST_EXAMPLES = 300
FEWEST_PREDICTIONS = 50
FEWEST_NEIGHBOURS = 30
MAX_EXAMPLES_A_FOLD = 500
_CLASSES = ("NO", "YES", "other")
# Embeddings barely see a negation, a number, "before" against "after", or who did what to whom.
_BLIND_SPOTS = re.compile(
    r"\d|n't|\b(not|never|no|neither|without|before|after|century)\b|^(is|was) @ \w+ by "
)

Rulings = Sequence[tuple[Subject, list[RecordedRuling]]]


class Predictor:
    def __init__(self, pool: Rulings, agreement: float) -> None:
        self.notes: list[str] = []
        self._pools = {subject.id: Pool(subject, rulings) for subject, rulings in pool if rulings}
        self._neighbours: dict[str, Neighbours | None] = {}
        self._model: Pipeline | None = None
        self._threshold = 1.0
        self._calibrate(pool, agreement)
        verdicts = [
            r.answer for subject, rs in pool for r in rs if _names_another(subject, r.action)
        ]
        confidence = (verdicts.count("NO") + 1) / (len(verdicts) + 2)
        self._guess_confidence = confidence if confidence >= agreement else None

    def _calibrate(self, pool: Rulings, agreement: float) -> None:
        batches = list(_examples(pool))
        labels = np.array([label for _, batch, _ in batches for label in batch])
        folds = np.array([part for _, batch, part in batches for _ in batch])
        # Every fold must leave every class to learn from.
        spread = all(len(set(folds[labels == label])) > 1 for label in set(labels))
        if len(labels) < FEWEST_EXAMPLES or not spread or not {0, 1} <= set(labels):
            self.notes.append(
                f"--predict abstains on questions: {len(labels)} rulings are too few or too alike "
                f"to calibrate on. It needs {FEWEST_EXAMPLES}."
            )
            return
        features = np.vstack([batch for batch, _, _ in batches])
        model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
        hidden = cross_val_predict(
            model, features, labels, groups=folds, cv=LeaveOneGroupOut(), method="predict_proba"
        )[:, :2]
        if threshold := _threshold(hidden.max(1), hidden.argmax(1) == labels, agreement):
            self._model, self._threshold = model.fit(features, labels), threshold
        else:
            self.notes.append(f"--predict abstains on questions: it cannot reach {agreement:.1%}.")

    def predict(self, subject: str, action: Action) -> Found | None:
        if not (known := self._pools.get(subject)):
            return None
        if isinstance(action, Guess):
            if self._guess_confidence and _names_another(known.subject, action):
                note = "names another individual"
                return Found(
                    "NO", "predicted", note=note, confidence=round(self._guess_confidence, 4)
                )
            return None
        if not self._model or not _is_predictable(action):
            return None
        if subject not in self._neighbours:
            self._neighbours[subject] = _neighbours(known)
        if not (neighbours := self._neighbours[subject]):
            return None
        key = wording.key(action.question)
        no, yes = self._model.predict_proba(neighbours.features([key]))[0][:2]
        if max(no, yes) < self._threshold:
            return None
        sources = neighbours.nearest(key, 1 if yes > no else -1)
        confidence = round(float(max(no, yes)), 4)
        return Found("YES" if yes > no else "NO", "predicted", sources, confidence=confidence)


def _threshold(confidence: Matrix, right: Matrix, agreement: float) -> float | None:
    """The lowest confidence above which predictions were right often enough."""
    order = np.argsort(-confidence, kind="stable")
    taken = np.arange(1, len(order) + 1)
    good = (np.cumsum(right[order]) / (taken + 1) >= agreement) & (taken >= FEWEST_PREDICTIONS)
    # Surer predictions must not carry a tail of coin tosses.
    return max(float(confidence[order][good][-1]), 0.5) if good.any() else None


def _examples(pool: Rulings) -> Iterator[tuple[Matrix, list[int], int]]:
    """Features, labels and fold, for the questions that are misses when their fold is hidden."""
    runs = sorted({ruling.run for _, rulings in pool for ruling in rulings})
    for subject, rulings in pool:
        by_run = len(runs) > 2
        groups = runs if by_run else sorted({ruling.round for ruling in rulings})
        folds = {group: index % FOLDS for index, group in enumerate(groups)}
        placed = [(folds[ruling.run if by_run else ruling.round], ruling) for ruling in rulings]
        for hidden in sorted({part for part, _ in placed}):
            known = Pool(subject, (ruling for part, ruling in placed if part != hidden))
            missed = [r for part, r in placed if part == hidden and _is_open(known, r.action)]
            missed = missed[:: len(missed) // MAX_EXAMPLES_A_FOLD + 1]
            if missed and (neighbours := _neighbours(known)):
                labels = [_CLASSES.index(r.answer) if r.answer in _CLASSES else 2 for r in missed]
                yield neighbours.features([wording.key(r.text) for r in missed]), labels, hidden


def _neighbours(known: Pool) -> Neighbours | None:
    return Neighbours(known) if len(known.questions) >= FEWEST_NEIGHBOURS else None


def _is_open(known: Pool, action: Action) -> bool:
    return isinstance(action, Ask) and _is_predictable(action) and known.look_up(action) == Miss()


def _is_predictable(ask: Ask) -> bool:
    key = wording.key(ask.question)
    return not (wording.is_junk(ask.question) or _BLIND_SPOTS.search(key) or years.when(key))


def _names_another(subject: Subject, action: Action) -> bool:
    """A proper name, where nothing in the guess looks like a name of the subject's."""
    if not isinstance(action, Guess) or subject.category == "thing":
        return False
    words = action.name.split()
    proper = bool(words) and words[0][0].isupper() and words[-1][0].isupper() and len(words) <= 5
    if not proper or not fold(action.name).isascii() or words[0] in ("The", "A", "An"):
        return False
    guessed = fold(action.name).split()
    own = fold(" ".join((subject.name, *subject.aliases))).split()
    misspelt = any(SequenceMatcher(None, a, b).ratio() >= 0.7 for a in guessed for b in own)
    return not misspelt and not subject.is_evoked(action)
