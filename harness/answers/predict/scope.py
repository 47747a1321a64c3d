"""The questions and guesses that may be predicted at all."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from harness.game.names import fold
from harness.game.records import Action, Ask, Guess
from harness.game.subjects import Subject
from harness.matching import wording, years

# Embeddings barely see a negation, a number, "before" against "after", or who did what to whom.
_BLIND_SPOTS = re.compile(
    r"\d|n't|\b(not|never|no|neither|without|before|after|century)\b|^(is|was) @ \w+ by "
)


@lru_cache(maxsize=2**14)
def is_predictable(ask: Ask) -> bool:
    key = wording.key(ask.question)
    return not (wording.is_junk(ask.question) or _BLIND_SPOTS.search(key) or years.when(key))


@lru_cache(maxsize=2**14)
def names_another(subject: Subject, action: Action) -> bool:
    """Return whether the guess is a proper name, and nothing in it looks like the subject's."""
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
