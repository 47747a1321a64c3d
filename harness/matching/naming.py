"""Whether a Guesser's own text gives subjects away.

Many subjects are also ordinary words, such as "moon" or "Link". So one of those counts only where
it is plainly a name: by its capitals, in a list or table of subjects, or among most of them.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from harness.game.names import fold
from harness.game.subjects import Subject

_LIST = 3
"""This many subjects in a row are a list of them."""
_UNSPACED = (
    "\u0e00-\u0eff\u0f40-\u0fbc\u1000-\u1049\u1780-\u17d3"  # Thai, Lao, Tibetan, Burmese, Khmer
    "\u3005\u3041-\u3096\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Hiragana, Han
    "\uac00-\ud7a3"  # Korean has spaces, but joins particles to its nouns.
)
"""Nothing in these scripts shows where a word ends, so each character counts as a word."""
_KATAKANA = "\u30a1-\u30fa\u30fc\uff66-\uff9f"
_VOICING = "\u3099\u309a"
_LETTERS = rf"[^\W_{_UNSPACED}{_KATAKANA}]+"
_WORD = re.compile(
    rf"[{_UNSPACED}][{_VOICING}]?|[{_KATAKANA}{_VOICING}]+|{_LETTERS}(?:['’]{_LETTERS})?"
)
_BETWEEN_ITEMS = re.compile(
    rf"[\W\d_]*(((and|or|an?|the)\b[\W_]*)*|([{_UNSPACED}]{{1,4}}|[^\W\d_a-z]{{1,4}})[\W_]*)",
    re.IGNORECASE,
)
"""Outside the Latin alphabet, any short word may be "and" or "or"."""
_SENTENCE_START = re.compile(r"[.!?:\n#\"'“‘][\W\d_]*$")
_LINE_START = re.compile(r"\n[\W\d_]*$")
_ENTRY_END = re.compile(r" *([:=,|(–—\t\n\uff1a\uff0c\uff08、]|- |$)")
_QUOTES = tuple("\"'`“”‘’「」『』")


class Mention(NamedTuple):
    subject: Subject
    start: int
    end: int


def mentions(text: str, subjects: Collection[Subject]) -> Iterator[Mention]:
    """Yield each place where a whole name or alias stands, in any case. The longest there wins."""
    names = {
        _words(name): subject for subject in subjects for name in (*subject.aliases, subject.name)
    }
    found = list(_WORD.finditer(text))
    words, place = [_plain(word[0]) for word in found], 0
    firsts, longest = {name[0] for name in names if name}, max(map(len, names), default=0)
    while place < len(words):
        lengths = range(min(longest, len(words) - place), 0, -1) if words[place] in firsts else ()
        length = next((n for n in lengths if tuple(words[place : place + n]) in names), 0)
        if length:
            subject = names[tuple(words[place : place + length])]
            yield Mention(subject, found[place].start(), found[place + length - 1].end())
        place += length or 1


def named_in(text: str, subjects: Collection[Subject]) -> list[str]:
    """Return the subjects that the text uses as names, and not merely as words."""
    found = list(mentions(text, subjects))
    everyone = {mention.subject.name for mention in found}
    if len(everyone) > max(1, len(subjects) / 2):
        return sorted(everyone)
    named = {mention.subject.name for mention in found if _is_a_name(text, mention)}
    entries = {mention.subject.name for mention in found if _is_an_entry(text, mention)}
    if len(entries) >= _LIST:
        named |= entries
    row: set[str] = set()
    for before, mention in zip([None, *found], found, strict=False):
        follows = before and _BETWEEN_ITEMS.fullmatch(text[before.end : mention.start][:200])
        row = {*(row if follows else ()), mention.subject.name}
        if len(row) >= _LIST:
            named |= row
    return sorted(named)


def _is_a_name(text: str, mention: Mention) -> bool:
    subject, said = mention.subject, text[mention.start : mention.end]
    words = _WORD.findall(said)
    if words[1:] and (subject.category != "thing" or words[-1][0].isupper()):
        return True
    if not said[0].isupper():
        # A script without capitals has no way to mark a name.
        is_caseless = said.isalpha() and said.lower() == said.upper()
        return is_caseless and len(said) > 1 and subject.category != "thing"
    return _is_quoted(text, mention) or (
        subject.category != "thing" and not _SENTENCE_START.search(_before(text, mention))
    )


def _is_an_entry(text: str, mention: Mention) -> bool:
    """Return whether the mention stands as a key of a table does."""
    begins = _LINE_START.search(_before(text, mention))
    return _is_quoted(text, mention) or bool(begins and _ENTRY_END.match(text, mention.end))


def _is_quoted(text: str, mention: Mention) -> bool:
    return _before(text, mention).endswith(_QUOTES) and text.startswith(_QUOTES, mention.end)


def _before(text: str, mention: Mention) -> str:
    return f"\n{text[max(0, mention.start - 40) : mention.start]}"[-40:]


def _words(name: str) -> tuple[str, ...]:
    return tuple(map(_plain, _WORD.findall(name)))


def _plain(word: str) -> str:
    """Fold a word, but keep an inner apostrophe, or Chang'e would be "change"."""
    return "'".join(map(fold, re.split("['’]", re.sub("['’]s$", "", word))))
