"""Evidence: which passages an Oracle is shown, and how far what it cites can be confirmed."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from harness.game.records import Confirmation, Evidence
from harness.game.subjects import Subject

MAX_EXCERPT = 2000
MAX_ITEMS = 3
SHOWN_PASSAGES = 8
_SHORTEST_QUOTE_WORDS = 3
_CITATION_MARKS = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue202]")


def unmarked(text: str) -> str:
    """Remove the private-use citation marks that OpenAI's search leaves in a text."""
    return _CITATION_MARKS.sub("", text).strip()


def confirmation(url: str, excerpt: str, retrieved: Iterable[tuple[str, str]]) -> Confirmation:
    texts = [text for address, text in retrieved if address and _page(address) == _page(url)]
    if any(_is_quoted(excerpt, text) for text in texts):
        return "quote_found"
    return "address_found" if texts else "model_reported"


def _page(url: str) -> str:
    """Return an address without the parts that leave the page the same."""
    url = re.sub(r"^https?://(www\.)?|#.*|[?&]utm_\w+=[^&#]*", "", unquote(url.strip()))
    host, _, path = url.partition("/")
    return f"{host.lower()}/{path}".rstrip("/")


def _is_quoted(excerpt: str, text: str) -> bool:
    """Return whether every part of the excerpt between ellipses stands in the text, in order."""
    rest = f" {' '.join(_words(text))} "
    for part in filter(None, map(_words, re.split(r"\.{3}|…", excerpt))):
        _, found, after = rest.partition(f" {' '.join(part)} ")
        if not found:
            return False
        rest = f" {after}"
    return len(_words(excerpt)) >= _SHORTEST_QUOTE_WORDS


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())


def passages(subject: Subject, recorded: Sequence[Evidence], question: str) -> list[Evidence]:
    """Return the subject's notes, then the recorded passages that best match the question.

    The notes come first and never vary, so that a server can cache them with the prompt.
    """
    own = filter(None, (subject.description, *subject.notes))
    asked = {word for word in _words(question) if len(word) > 3}
    nearest = sorted(recorded, key=lambda item: -len(asked.intersection(_words(item.excerpt))))
    notes = [Evidence(excerpt=note, confirmed="quote_found") for note in own]
    return notes + nearest[:SHOWN_PASSAGES]
