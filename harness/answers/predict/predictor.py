"""`--predict`: calibrated guesses at rulings that logic cannot give."""

from harness.answers.pool import Found, Pool
from harness.answers.predict.embedding import Embeddings, model_stamp
from harness.answers.predict.fit import Fit, Rulings
from harness.answers.predict.neighbours import Neighbours
from harness.answers.predict.scope import is_predictable, names_another
from harness.answers.predict.threads import one_thread
from harness.game.records import Action, Ask, Guess
from harness.matching import wording
from harness.store.store import Store


class Predictor:
    """A predictor is fitted on the trusted rulings of one pool, and sees no others."""

    def __init__(self, store: Store, name: str, trusted: Rulings, agreement: float, once: bool):
        """`name` is the predictor's place in the store. One that is used only `once` keeps less."""
        self._fit = store.derived(_fitted, name, trusted, model_stamp())
        self._agreement, self._threshold = agreement, self._fit.threshold(agreement)
        self.why_not = self._fit.why_not(agreement)
        self._trusted = {subject.id: (subject, rulings) for subject, rulings in trusted}
        self._embeddings, self._name = Embeddings(store), "" if once else name
        self._neighbours: dict[str, Neighbours | None] = {}

    def predict(self, subject: str, action: Action) -> Found | None:
        if isinstance(action, Guess):
            return self._guess(subject, action)
        with one_thread(Neighbours):
            return self._question(subject, action)

    def _guess(self, subject: str, guess: Guess) -> Found | None:
        (about, rulings), confidence = self._trusted[subject], self._fit.guess_confidence
        if confidence < self._agreement or not rulings or not names_another(about, guess):
            return None
        note = "names another individual"
        return Found("NO", "predicted", note=note, confidence=round(confidence, 4))

    def _question(self, subject: str, ask: Ask) -> Found | None:
        if not self._threshold or not is_predictable(ask):
            return None
        if subject not in self._neighbours:
            known, name = Pool(*self._trusted[subject]), self._name and f"{self._name}/{subject}"
            self._neighbours[subject] = Neighbours.of(known, self._embeddings, name)
        if not (neighbours := self._neighbours[subject]):
            return None
        key = wording.key(ask.question)
        no, yes = self._fit.chances(neighbours.features([key])[0])
        if max(no, yes) < self._threshold:
            return None
        sources = neighbours.nearest(key, 1 if yes > no else -1)
        confidence = round(max(no, yes), 4)
        return Found("YES" if yes > no else "NO", "predicted", sources, confidence=confidence)


def _fitted(store: Store, name: str, trusted: Rulings, model: object) -> Fit:
    """Most new runs add no ruling, so the fit is known by the rulings and not by their folders."""
    from harness.answers.predict.fitting import fit_on

    return fit_on(trusted, Embeddings(store))
