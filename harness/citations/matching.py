"""Looks for quotes in a page's text. Only the same words in the same order are found."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from harness.citations.results import QuoteResult
from harness.citations.words import BREAKS, is_negation, quote_parts, tokens
from harness.phrases import inert

MAX_QUOTE_CHARACTERS = 5000
MAX_SKIPPED_WORDS = 200
MAX_PLACES_TRIED = 20_000
MAX_SHOWN_CHARACTERS = 600
NEAR_PERCENT = 65
NEGATION_REACH = 3
_SENTENCE_END = re.compile(
    r"""([.!?](?<!\b[A-Z]\.)(?<!\b[DMS][rt]\.)["”’)]?(?:\[\w{1,3}\]){0,9}) +(?![a-z\d ])|(。)"""
)
_UNQUOTED = "\0"


def find_quotes(text: str, quotes: Sequence[str]) -> list[QuoteResult]:
    parts = {quote: quote_parts(quote) for quote in quotes if len(quote) <= MAX_QUOTE_CHARACTERS}
    page = _CodedPage(text, {word for quote in parts.values() for part in quote for word in part})
    results = {quote: page.look_for(quote, words) for quote, words in parts.items()}
    too_long = QuoteResult("unreadable", f"the quote is over {MAX_QUOTE_CHARACTERS:,} characters")
    return [results.get(quote, too_long) for quote in quotes]


class _CodedPage:
    """A page with each word coded as one character, so that string searches match whole words."""

    def __init__(self, text: str, quoted_words: set[str]) -> None:
        text = _SENTENCE_END.sub("\\1\\2\n", text)
        self.sentences = text.split("\n")
        self.words: list[str] = []
        self.sentence_of: list[int] = []
        self.clause_of: list[int] = []
        sentence = clause = 0
        for token in tokens(text):
            if token in BREAKS:
                sentence += token == "\n"
                clause += 1
            else:
                self.words.append(token)
                self.sentence_of.append(sentence)
                self.clause_of.append(clause)
        self.codes = {word: chr(code) for code, word in enumerate(sorted(quoted_words), 1)}
        self.coded = self._code(self.words)
        negations = set(filter(is_negation, set(self.words)))
        self.negations = bytes(word in negations for word in self.words)

    def _code(self, words: list[str]) -> str:
        return "".join([self.codes.get(word, _UNQUOTED) for word in words])

    def look_for(self, quote: str, words: list[list[str]]) -> QuoteResult:
        parts = [self._code(part) for part in words]
        if not parts:
            return QuoteResult("absent", "the quote has no words")
        if self._has(parts):
            return QuoteResult("found")
        span = self._nearest("".join(parts))
        if not span and len(parts) > 1 and len(longest := max(parts, key=len)) > 3:
            span = self._nearest(longest)
        return (
            QuoteResult("near", self._sentences_of(quote, *span)) if span else QuoteResult("absent")
        )

    def _has(self, parts: list[str]) -> bool:
        """Say whether the page has the parts in order, with no negation cut off or skipped."""
        tries = 0
        for first in self._places(parts[0], 0, len(self.coded)):
            tries += 1
            ends = set() if self._negates(first - 1, first) else {first + len(parts[0])}
            for part in parts[1:]:
                previous, ends = ends, set()
                for end in previous:
                    for start in self._places(part, end, end + MAX_SKIPPED_WORDS + len(part)):
                        if (tries := tries + 1) > MAX_PLACES_TRIED:
                            return False
                        if not self._skips_negation(end, start):
                            ends.add(start + len(part))
                if not ends:
                    break
            if any(not self._stops_before_not(end) for end in ends):
                return True
            if tries > MAX_PLACES_TRIED:
                break
        return False

    def _places(self, part: str, start: int, stop: int) -> Iterator[int]:
        while (start := self.coded.find(part, start, stop)) >= 0:
            yield start
            start += 1

    def _negates(self, place: int, quoted: int) -> bool:
        """Say whether the word at `place` is a negation in the same clause as the `quoted` word."""
        is_negation = 0 <= place < len(self.words) and bool(self.negations[place])
        return is_negation and self.clause_of[place] == self.clause_of[quoted]

    def _stops_before_not(self, end: int) -> bool:
        return self._negates(end, end - 1) and self.words[end] in ("not", "never")

    def _skips_negation(self, start: int, stop: int) -> bool:
        """Say whether an ellipsis hides a negation.

        One in an aside or another sentence is allowed.
        """
        if 1 not in self.negations[start:stop]:
            return False
        if stop - start <= NEGATION_REACH or self.clause_of[start - 1] == self.clause_of[stop]:
            return True
        return any(
            self._negates(start + step, start - 1) or self._negates(stop - 1 - step, stop)
            for step in range(NEGATION_REACH)
        )

    def _nearest(self, quote: str) -> tuple[int, int] | None:
        """Return the first and last place of the most similar stretch, if it is similar enough."""
        # Aligning is slow, so only the windows that have most in common with the quote get it.
        step = max(len(quote), 32)
        windows = [self.coded[at : at + 2 * step] for at in range(0, len(self.coded), step)]
        best = process.extract(quote, windows, scorer=LCSseq.similarity, limit=8)
        spans = []
        for window, _, index in best:
            # Without padding, a scrap at a window's edge would score as if it were the whole quote.
            padding = _UNQUOTED * len(quote)
            padded = padding + window + padding
            if found := fuzz.partial_ratio_alignment(quote, padded, score_cutoff=NEAR_PERCENT):
                at = index * step - len(padding) + found.dest_start
                blocks = LCSseq.editops(quote, padded[found.dest_start : found.dest_end])
                same = [range(b.b, b.b + b.size) for b in blocks.as_matching_blocks()]
                places = list(chain(*same))
                spans.append((-found.score, at + places[0], at + places[-1]))
        return min(spans)[1:] if spans else None

    def _sentences_of(self, quote: str, first: int, last: int) -> str:
        sentences = self.sentences[self.sentence_of[first] : self.sentence_of[last] + 1]
        text = " ".join(" ".join(sentences).split()).strip("| ").replace("| |", "|")
        if len(text) > MAX_SHOWN_CHARACTERS:
            found = fuzz.partial_ratio_alignment(quote[:60], text[:100_000])
            start = max(0, found.dest_start - 100) if found else 0
            stop = start + MAX_SHOWN_CHARACTERS
            before, after = "…" if start > 0 else "", "…" if stop < len(text) else ""
            text = before + text[start:stop] + after
        return inert(text)
