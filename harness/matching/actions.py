"""When two questions or guesses are the same."""

from harness.game.records import Action, Ask
from harness.matching import wording


def exact_text(action: Action) -> str:
    if isinstance(action, Ask):
        return wording.exact(action.question)
    return f"\n{wording.exact(action.name)}\n{wording.exact(action.description)}"


def same_as(action: Action) -> str:
    """Return a key that is equal for actions that need only one ruling between them."""
    return wording.key(action.question) if isinstance(action, Ask) else exact_text(action)
