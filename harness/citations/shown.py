"""Decides whether a page showed its content, without which a quote's absence says nothing.

Bot checks, consent walls and shells come in every wording and language, so none is recognised. The
page has to show that it is the content instead. A wall has some way to let a reader through, is
short, and is not about what was quoted.
"""

from functools import lru_cache

from harness.citations.extraction import Page
from harness.citations.words import BREAKS, tokens

PROSE_WORDS = 10
"""A block of fewer words is a title, a menu or a button, which a wall may share with its page."""
ARTICLE_WORDS = 600
TELLING_LETTERS = 5
SHARED = 1 / 4


def why_not_shown(page: Page, quote: str) -> str | None:
    """Return why the page may not be the content that was quoted, or None if it seems to be."""
    if not page.text.strip():
        return "the page has no text"
    if page.redirects:
        return "the page only leads to another"
    if not page.is_active or len(prose := _prose(page.text)) >= ARTICLE_WORDS:
        return None
    telling = {word for word in tokens(quote) if len(word) >= TELLING_LETTERS}
    if telling and len(telling.intersection(prose)) >= SHARED * len(telling):
        return None
    return "the page has no text on this matter, and may be a bot check, a consent wall or a shell"


@lru_cache(maxsize=1)
def _prose(text: str) -> list[str]:
    """Return the words of the page's paragraphs, until there are enough for an article."""
    prose: list[str] = []
    for block in text.split("\n"):
        if len(words := [word for word in tokens(block) if word not in BREAKS]) >= PROSE_WORDS:
            prose += words
        if len(prose) >= ARTICLE_WORDS:
            break
    return prose
