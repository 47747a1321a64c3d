"""Reduces text to the words that count, in the same way for a page and for a quote.

Every pattern is bounded or never backtracks, since both are untrusted.
"""

import html
import re
import unicodedata

from harness.citations.extraction import read_html
from harness.citations.results import PageError

_BREAKS = "\n,;:()|—、。"
BREAKS = frozenset(_BREAKS)
"""The marks that end a clause. They are tokens, but a quote never has to match them."""

_LETTER = r"[^\W\d_]"
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han have no spaces, so each character is a word.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u9fff\U00020000-\U0003ffff"
_SPACED_LETTER = rf"[^\W\d_{_UNSPACED}]"
_TOKEN = re.compile(
    rf"""
    {_SPACED_LETTER}++ (?:[{_MARKS}]++ {_SPACED_LETTER}*+)*+ (?:'t\b)?
    | (?:(?<![^\W_{_UNSPACED}]) (?<![-.)%°]) (?:-[$€£¥]?)? \.?)?
      (?:\d{{1,3}} (?:[ ]\d{{3}}\b)++ | \d++) (?:[.,\u2044]\d++)*+
    | [{_UNSPACED}%$€£¥+±<>≤≥≠{_BREAKS}]
    """,
    re.VERBOSE,
)
_RAISED = "[⁰¹²³⁴-⁹⁻]"
_FOOTNOTE = (
    r"\^?\d{1,3}(?:[,–-] ?\d{1,3}){0,9}|[a-z]|(?:note|nb|n|fn|lower-alpha) ?\d{1,3}|note [a-z]"
    r"|[a-z ]{1,30} needed|[a-z ]{1,20}\?|edit|update|sic|dead link|failed verification"
)
_MARKDOWN_LINK = (
    r"\[((?:[^\[\]]|\[\w{1,9}\]){0,300}+)\]"
    r"\((?=[\w.:-]{0,99}[/#])(?:[^\s()\[]|\([^\s()]{0,99}+\))++\)"
)
_POWER_BASE = r"\b(?:\d{1,3}|\d{0,9}(?:[kcm]?m|ft|mi|mc|[b-z]))"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        ("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff™®]", ""),
        (_MARKDOWN_LINK, r"\1"),
        # A quoter's change of case, as in "[T]he".
        (r"\[(?<!\S\[)([a-z])\](?=[a-z])", r"\1"),
        (rf"\[ ?(?:{_FOOTNOTE}) ?\]|【\d[^【】\n]{{0,40}}】", " "),
        # Raised digits are a power after a short number or a unit, and else a footnote.
        (rf"({_POWER_BASE})({_RAISED}++)", r"\1 \2\0"),
        (rf"{_RAISED}++(?!\0)", " "),
        # Without a space, 1½ would turn into 11/2.
        ("([¼-¾⅐-⅞])", r" \1"),
        (rf"[*`](?<={_LETTER}.)[*`]*+(?={_LETTER})", ""),
        ("[‘’\u02bc\xb4\u2032`]", "'"),
        ("[\u2010-\u2013−⁻]", "-"),
    ]
]
_ELLIPSIS = re.compile(r"…|⋯|\.(?: ?\.){2,}+")
_TAG = re.compile(r"</[a-z]{1,10}>|<br ?/?>")
_NEGATION = re.compile(
    r"not?|never|cannot|non|nor|neither|none|without|hardly|.*n't"
    r"|nicht|kein(?:e[mnrs]?)?|nie|pas|jamais|nunca|não|niet|не|[不没沒未非无無]"
)


def tokens(text: str) -> list[str]:
    """Split text into words, numbers with their signs, and breaks. Every line break is kept."""
    text = text.casefold()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _TOKEN.findall(_without_compatibility_forms(text).casefold())


def _without_compatibility_forms(text: str) -> str:
    # Normalising sorts each run of combining marks in quadratic time, so runs are kept short.
    pieces = re.findall(r"(?s).{1,200}[^\0-\x7f]{0,30}", text)
    return "".join(unicodedata.normalize("NFKC", piece) for piece in pieces)


def quote_parts(quote: str) -> list[list[str]]:
    """Return the words of each stretch of a quote between its ellipses."""
    try:
        quote = read_html(quote).text if _TAG.search(quote) else html.unescape(quote)
    except (PageError, ValueError):
        return []
    parts = _ELLIPSIS.split(" ".join(quote.split()))
    words = ([token for token in tokens(part) if token not in BREAKS] for part in parts)
    return list(filter(None, words))


def is_negation(word: str) -> bool:
    return bool(_NEGATION.fullmatch(word))
