"""`--predict`: calibrated guesses at rulings that logic cannot give."""

from functools import cached_property

from harness.answers.pool import Found, Pool
from harness.answers.predict.fit import Fit
from harness.answers.predict.kept import Kept
from harness.answers.predict.neighbours import Neighbours
from harness.answers.predict.scope import is_predictable, names_another
from harness.answers.predict.threads import one_thread
from harness.game.records import Action, Ask, Guess
from harness.matching import wording


class Predictor:
    """For one subject, from its trusted rulings."""

    def __init__(self, known: Pool, fit: Fit, agreement: float, kept: Kept) -> None:
        self._known, self._fit, self._agreement, self._kept = known, fit, agreement, kept
        self._threshold = fit.threshold(agreement)

    def predict(self, action: Action) -> Found | None:
        with one_thread(Neighbours):
            return self._guess(action) if isinstance(action, Guess) else self._question(action)

    def _guess(self, guess: Guess) -> Found | None:
        known, confidence = self._known, self._fit.guess_confidence
        is_sure = confidence >= self._agreement and (known.questions or known.guesses)
        if not is_sure or not names_another(known.subject, guess):
            return None
        note = "names another individual"
        return Found("NO", "predicted", note=note, confidence=round(confidence, 4))

    def _question(self, ask: Ask) -> Found | None:
        if not self._threshold or not is_predictable(ask) or not self._neighbours:
            return None
        key = wording.key(ask.question)
        no, yes = self._fit.chances(self._neighbours.features([key])[0])
        if max(no, yes) < self._threshold:
            return None
        sources = self._neighbours.nearest(key, 1 if yes > no else -1)
        confidence = round(max(no, yes), 4)
        return Found("YES" if yes > no else "NO", "predicted", sources, confidence=confidence)

    @cached_property
    def _neighbours(self) -> Neighbours | None:
        return Neighbours.of(self._known, self._kept)
