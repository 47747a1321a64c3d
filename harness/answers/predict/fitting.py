"""Learning from the pool alone.

One run at a time is hidden, and the questions that the rules then miss are predicted. The same
hidden answers tell how often each confidence is right.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from harness import progress
from harness.answers.pool import Pool
from harness.answers.predict.embedding import Embeddings, Matrix
from harness.answers.predict.fit import FEWEST_EXAMPLES, Fit, Rulings
from harness.answers.predict.neighbours import Neighbours
from harness.answers.predict.scope import is_predictable, names_another
from harness.answers.predict.threads import one_thread
from harness.answers.source import Miss
from harness.game.records import Action, Ask

FOLDS = 8
MAX_EXAMPLES_A_FOLD = 500
_CLASSES = ("NO", "YES", "other")


def fit_on(pool: Rulings, embeddings: Embeddings) -> Fit:
    with one_thread(LogisticRegression):
        return _fit_on(pool, embeddings)


def _fit_on(pool: Rulings, embeddings: Embeddings) -> Fit:
    guesses = ((subject, r) for subject, rs in pool for r in rs if r.description is not None)
    verdicts = [r.answer for subject, r in guesses if names_another(subject, r.action)]
    guess_confidence = (verdicts.count("NO") + 1) / (len(verdicts) + 2)
    batches = list(_examples(pool, embeddings))
    labels = np.array([label for _, batch, _ in batches for label in batch])
    folds = np.array([part for _, batch, part in batches for _ in batch])
    # Every fold must leave every class to learn from.
    spread = all(len(set(folds[labels == label])) > 1 for label in set(labels))
    if len(labels) < FEWEST_EXAMPLES or not spread or not {0, 1} <= set(labels):
        return Fit(len(labels), guess_confidence, [], [], [])
    features = np.vstack([batch for batch, _, _ in batches])
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
    hidden = cross_val_predict(
        model, features, labels, groups=folds, cv=LeaveOneGroupOut(), method="predict_proba"
    )[:, :2]
    scaler, regression = model.fit(features, labels)
    slopes = regression.coef_ / scaler.scale_
    weights = np.column_stack([slopes, regression.intercept_ - slopes @ scaler.mean_])
    if len(weights) == 1:
        # With two classes, there is only the second's lead over the first.
        weights = np.vstack([0 * weights, weights])
    trials = hidden.max(1).tolist(), (hidden.argmax(1) == labels).tolist()
    return Fit(len(labels), guess_confidence, weights.tolist(), *trials)


def _examples(pool: Rulings, embeddings: Embeddings) -> Iterator[tuple[Matrix, list[int], int]]:
    """Yield features, labels and fold for the questions that miss when their fold is hidden."""
    runs = sorted({ruling.run for _, rulings in pool for ruling in rulings})
    for subject, rulings in progress.counted(pool, "subjects learned from"):
        by_run = len(runs) > 2
        groups = runs if by_run else sorted({ruling.round for ruling in rulings})
        folds = {group: index % FOLDS for index, group in enumerate(groups)}
        placed = [(folds[ruling.run if by_run else ruling.round], ruling) for ruling in rulings]
        for hidden in sorted({part for part, _ in placed}):
            known = Pool(subject, (ruling for part, ruling in placed if part != hidden))
            missed = [r for part, r in placed if part == hidden and _is_open(known, r.action)]
            missed = missed[:: len(missed) // MAX_EXAMPLES_A_FOLD + 1]
            if missed and (neighbours := Neighbours.of(known, embeddings)):
                labels = [_CLASSES.index(r.answer) if r.answer in _CLASSES else 2 for r in missed]
                yield neighbours.features([ruling.key for ruling in missed]), labels, hidden


def _is_open(known: Pool, action: Action) -> bool:
    return isinstance(action, Ask) and is_predictable(action) and known.look_up(action) == Miss()
