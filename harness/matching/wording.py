"""The one matcher: two questions are the same if they have the same key.

Every rule rewrites one way of saying a thing as another. None drops a qualifier, a negation, a
tense that matters or the content of a bracket, and none moves words past a verb.
"""

import re
import unicodedata
from functools import lru_cache

SUBJECT = "@"
LONGEST_QUESTION = 2000

_NOUNS = "person|individual|subject|character|figure|entity|thing|object|item"
_LABELS = "hidden|secret|mystery|target|fictional|mythological|video game"
# "The author" and "the hero" may be someone else in a character's story; "this" one is not.
_REFERENCE = (
    rf"(?:the|this|that|your) (?:(?:{_LABELS}) )*(?:{_NOUNS})(?: in question)?|this (?:hero|author)"
)
_OPENING = re.compile(
    rf"(is|are|was|were|do|does|did|has|have|had|can|could) "
    rf"(?:(?:{_REFERENCE}|he|she|it|they)('s)?|(his|her|its|their)) (?!of |who |that |which )(.+)"
)
# Of someone, "human" means a human being. Of something, it may mean part of one.
_SOMEONE_HUMAN = re.compile(r"\b(he|she|they|person|individual|character|figure|hero) human$")
_VERBS = {"are": "is", "were": "was", "do": "does", "have": "has"}

_SPELLINGS = {
    r"\b(?:e\.g\.?|for example|for instance),? ": "such as ",
    r"\bi\.e\.?,? ": "that is ",
    r"(?<=\d),(?=\d{3}\b)": "",
    r"\bb\.?c\.?(?:e\.?)?(?!\w)": "bc",
    r"\b(?:a\.d\.?|c\.e\.?)(?!\w)": "ad",
    r"\bu\.s\.(?:a\.?)?|\busa\b|(?<=the )us\b|\bunited states of america\b": "united states",
    r"\bu\.k\.|(?<=the )uk\b": "united kingdom",
    r"(?<=[a-z])-(?=[a-z])": " ",
}
_PUNCTUATION = {
    r"[\"“”]|[?.!\s]+$": "",
    r"\s*([(),])\s*": r" \1 ",
    r", (or|and|such as|including) ": r" \1 ",
    r"\s+": " ",
}
_MAINLY = "primarily|mainly|chiefly|principally|predominantly|mostly"
_DEEDS = "work|works|contributions?|achievements|accomplishments|career|activities"
_PHRASES = {
    rf"\b(?:{_MAINLY})\b": "primarily",
    r"\b(?:primarily|best|most) (?:known|famous)\b": "primarily known",
    r"\b(?:primarily )?(?:known|famous) primarily\b": "primarily known",
    r"\bassociated primarily\b": "primarily associated",
    r"\bknown for being (?=an? )": "known as ",
    rf"\bknown for (?:(?:his|her|their) )?(?:(?:{_DEEDS}) (?:in|to) )?": "known for ",
    r"\b(for|in|to) (?:the )?fields? of\b": r"\1",
    r"\b(?:his|her|their)\b": "their",
    r"\ban\b": "a",
    r"\b(for|in|or|,) the (arts|sciences|military)\b": r"\1 \2",
    r"\b(from|in|with) the united\b": r"\1 united",
    r"\bthe year (?=(?:ad )?\d)": "",
    r"\b(\d{3,4}) (?:ad|ce)\b": r"\1",
    r"\btv\b": "television",
    r"\bmovie(s?)\b": r"film\1",
    r"\bmaths?\b": "mathematics",
    r"\bsport\b(?= or| ,|$)": "sports",
    r"\bsciences\b": "science",
    r"\bsci fi\b": "science fiction",
    r"\bvideogame": "video game",
    r"\b(colo|humo|hono)ur": r"\1r",
    r"\bman made\b": "human made",
}
_PRIZE = r"(?:\S+ ){0,4}(?:prize|award|medal)s?\b.*"
# Whole questions that are asked in several set forms.
_IDIOMS = {
    r"is @ (?:still |currently )*(?:alive|living)(?: today| now)?(?: \( as of (?:today|now) \))?": (
        "is @ alive"
    ),
    r"is @ (?:now |currently )?(?:dead|deceased)": "is @ dead",
    r"(?:is|was) @ (?:a )?(male|female)": r"is @ \1",
    r"(?:is|was) @ (a man|a woman)": r"is @ \1",
    r"(is|was) @ a human being": r"\1 @ a human",
    r"(?:did|has) @ (?:ever )?(?:win|won) (.+)": r"did @ win \1",
    rf"(?:did|has) @ (?:ever )?(?:received?|been awarded) ({_PRIZE})": r"did @ win \1",
    rf"was @ (?:ever )?awarded ({_PRIZE})": r"did @ win \1",
    r"(?:does|did) @ (?:originate|originally come) (?:from|in) (.+)": r"did @ originate in \1",
    r"is @ originally from (a .+)": r"did @ originate in \1",
    r"(?:does|did) @ (?:first appear|debut|make their first appearance)\b(.*)": r"did @ debut\1",
    r"(?:is|was) @ first introduced\b(.*)": r"did @ debut\1",
    r"does @ come from (.+)": r"is @ from \1",
}
# A subject's fame and origin do not depend on the question's tense. Its ties and names may.
_TIMELESS = re.compile(r"was @ (?:primarily (?:known|associated)|known (?:for|as a)|from|born) ")

_ABOUT_WORDS = re.compile(r"[\"“]|\b(letters?|spel\w+|words?|names?)\b")
_GRAMMAR = frozenset(
    re.findall(
        r"\w+",
        "the and for was did does has with from such their than rather that other opposed "
        "including primarily known associated major significant",
    )
)

_SPELLING_RULES = [(re.compile(pattern), to) for pattern, to in _SPELLINGS.items()]
_PUNCTUATION_RULES = [(re.compile(pattern), to) for pattern, to in _PUNCTUATION.items()]
_PHRASE_RULES = [(re.compile(pattern), to) for pattern, to in _PHRASES.items()]
_IDIOM_RULES = [(re.compile(pattern), to) for pattern, to in _IDIOMS.items()]


def exact(question: str) -> str:
    """The same text, but for letter case and spacing."""
    return " ".join(unicodedata.normalize("NFC", question).casefold().split())


@lru_cache(maxsize=2**16)
def key(question: str) -> str:
    text = exact(question).replace("’", "'").replace(SUBJECT, " at ")
    # Words in quotes, and words asked about as words, must keep their spelling.
    literal = _ABOUT_WORDS.search(text)
    for pattern, to in _PUNCTUATION_RULES if literal else _SPELLING_RULES + _PUNCTUATION_RULES:
        text = pattern.sub(to, text)
    text = _SOMEONE_HUMAN.sub(r"\1 a human", text.strip())
    if not (opening := _OPENING.fullmatch(text)):
        return text or exact(question)
    verb, owner, pronoun, rest = opening.groups()
    for pattern, to in () if literal else _PHRASE_RULES:
        rest = pattern.sub(to, rest)
    text = f"{_VERBS.get(verb, verb)} {SUBJECT}{'s' if owner or pronoun else ''} {rest}"
    for pattern, to in _IDIOM_RULES:
        if idiom := pattern.fullmatch(text):
            return idiom.expand(to)
    return f"is{text[3:]}" if _TIMELESS.match(text) else text


def topics(text: str) -> frozenset[str]:
    """Crude stems of the words that say what a text is about. For likeness, never for sameness."""
    words = re.findall(r"[^\W\d_]{3,}", text.casefold())
    return frozenset(word.removesuffix("s")[:5] for word in words if word not in _GRAMMAR)


def is_junk(question: str) -> bool:
    """Output such as `x` or `placeholder`, which is a valid move but asks nothing."""
    words = re.findall(r"[^\W_]+", question)
    # Scripts that are written without spaces make one long word of a real question.
    return not words or (len(words) == 1 and question.isascii() and not _is_terse(question))


def _is_terse(question: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]{3,}\?", question.strip()))
