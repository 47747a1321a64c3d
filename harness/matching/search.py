"""Matching texts against what was typed into a search, as `searchFor` does in the report."""

import re
import unicodedata
from collections.abc import Callable

_TERM = re.compile(r'["“„][^"“”]*["“”]?|[^\s"“”]+')
# Thai, Japanese and Chinese put no spaces between words, so each of their letters counts as one.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


def search_for(search: str) -> Callable[[str], bool]:
    """Return a test for texts that hold every term of a search, in any order, case and accents.

    A word matches the start of a word, so `asia` finds "Asian" and `male` does not find "female".
    A phrase in quotes matches whole words.
    """
    if not _words(search):
        return lambda text: search.strip() in text
    wanted = [
        f" {words} " if term[0] in '"“„' else f" {words}"
        for term in _TERM.findall(search)
        if (words := _words(term))
    ]

    def matches(text: str) -> bool:
        spaced = f" {_words(text)} "
        return all(term in spaced for term in wanted)

    return matches


def _words(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text)
    if not plain.isascii():
        plain = "".join(sign for sign in plain if unicodedata.category(sign)[0] != "M")
    return " ".join(re.findall(r"[^\W_]+", _UNSPACED.sub(r" \g<0> ", plain.upper().lower())))
