"""The one matcher: two questions are the same if they have the same key.

Every rule rewrites one way of saying a thing as another. A rule that holds only of people or of
characters applies only where the question itself shows that it is about one.
"""

import re
import unicodedata
from functools import lru_cache

from harness.matching.vocabulary import FIELD

SUBJECT = "@"
LONGEST_QUESTION = 2000
LIVING_NOW = r"is @ (?:still |currently )*(?:alive|living)(?: today| now)?"
DEAD_NOW = r"is @ (?:now |currently )?(?:dead|deceased)"

Rules = list[tuple[re.Pattern[str], str]]


def _rules(table: dict[str, str]) -> Rules:
    return [(re.compile(pattern), to) for pattern, to in table.items()]


# Python does not expose Unicode's Sentence_Terminal property, but the marks' names tell as much.
# The Greek question mark is normalised to a semicolon.
_END_MARK = re.compile(
    r"QUESTION MARK|EXCLAMATION|INTERROBANG|FULL STOP|ELLIPSIS|DANDA|SEMICOLON|MUCAAD|"
    r"SIGN (?:LITTLE )?SECTION|SIGN KHAN|SIGN BARIYOOSAN|SHAD$"
)

_NOUNS = "person|individual|subject|character|figure|entity|thing|object|item"
_LABELS = "hidden|secret|mystery|target|fictional|mythological|video game"
# "The author" and "the hero" may be someone else in a character's story; "this" one is not.
_REFERENCE = (
    rf"(?:the|this|that|your) (?:(?:{_LABELS}) )*(?:{_NOUNS})(?: in question)?|this (?:hero|author)"
)
_OPENING = re.compile(
    rf"(is|are|was|were|do|does|did|has|have|had|can|could) "
    rf"(?:({_REFERENCE}|he|she|it|they)('s)?|(his|her|its|their)) (?!of |who |that |which )(.+)"
)
_VERBS = {"are": "is", "were": "was", "do": "does", "have": "has"}

_PUNCTUATION = _rules(
    {
        r"\s*([()]|,(?!\d))\s*": r" \1 ",
        r", (or|and|such as|including) ": r" \1 ",
        r"\s+": " ",
    }
)
# After these a number is a year. After "in" or a verb, it may be a title.
_DATING = r"\b((?:before|after|since|prior to|(?:earlier|later) than|between|born in) )"
_ANYTHING = _rules(
    {
        r"(?:, |(?<=\( ))(?:e\.g\.?|for example|for instance) (?:, )?": "such as ",
        r"\bi\.e\.? (?:, )?": "that is ",
        r"(?<=\d),(?=\d{3}(?:,\d{3})* [a-z])": "",
        r"(\d|century) b\.?c\.?(?:e\.?)?(?!\w)": r"\1 bc",
        r"(\d|century) (?:a\.d\.?|c\.?e\.?)(?!\w)": r"\1 ad",
        rf"{_DATING}the year (?=(?:ad )?\d{{4}}|\d+ (?:ad|bc)\b)": r"\1",
        rf"{_DATING}(\d{{4}}) ad\b": r"\1\2",
        r"\bthe (?:u\.s(?:\.a)?\.?|usa?|united states of america)(?!\w)": "the united states",
        r"\bthe (?:u\.k\.?|uk)(?!\w)": "the united kingdom",
        r"\b(?:mainly|chiefly|principally|predominantly|mostly)\b": "primarily",
        r"@ (?:primarily|best|most)[ -](?:known|famous) (?:primarily )?(?=for |as )": (
            "@ primarily known "
        ),
        r"@ (?:known|famous) primarily (?=for |as )": "@ primarily known ",
        r"@ associated primarily\b": "@ primarily associated",
        r"\ban (?=\w)": "a ",
        r"\btv\b": "television",
        r"\bmaths?\b": "mathematics",
        r"\bsci[ -]fi\b": "science fiction",
        r"\bvideo-?game": "video game",
        r"\b(colo|humo|hono)ur": r"\1r",
        r"\b(?:hu)?man(?:-?made\b| made$)": "human-made",
        r"^(is|was) @ a human being$": r"\1 @ a human",
    }
)
_DEEDS = "work|works|contributions?|achievements|accomplishments|career|activities"
_SOMEONE = _rules(
    {
        # Asked of a thing, "human" may mean part of a human, and "male" a kind of plug.
        r"^(is|was) @ human$": r"\1 @ a human",
        r"^(is|was) @ a (male|female)$": r"\1 @ \2",
        r"^does @ come from ": "is @ from ",
        r"\b(appear|debut|originate|star|act) in a movie\b": r"\1 in a film",
        r"^(?:did @ ever win|has @ (?:ever )?won) (?=(?:\S+ ){1,4}(?:prize|award|medal)s?\b)": (
            "did @ win "
        ),
        r"primarily known for being a ": "primarily known as a ",
        rf"known for (?:his|her|their) (?=(?:{_DEEDS}) (?:in|to) )": "known for ",
        # Work in physics is physics, but work in prisons is not prisons.
        rf"known for (?:{_DEEDS}) (?:in|to) (?:the (?:fields? of |(?=arts)))?"
        rf"(?={FIELD}(?:$| or | [,(]| such as ))": "known for ",
        r"known for the arts\b": "known for arts",
    }
)
_WHEN = (
    r"\d|\b(?:before|after|during|while|when|until|since|once|then|now|today|still|first|early|"
    r"later?|initially|originally|formerly|time|life|lifetime|days?|years?|century|era|age|death|"
    r"youth|young|child|boy|girl|teenager|among|by|his|her|their)\b"
)
_HE_OR_SHE = _rules(
    {
        # Asked of a whole life, the tense only shows whether the asker thinks that it has ended.
        rf"^was @ (?=primarily known (?:for|as a) |from )(?!.*(?:{_WHEN}))": "is @ ",
    }
)
# A species or a character can be alive, yet not alive today.
_PERSON = _rules({f"^{LIVING_NOW}$": "is @ alive", f"^{DEAD_NOW}$": "is @ dead"})
_CHARACTER = _rules(
    {
        r"^(?:does|did) @ (?:originate|originally come) (?:from|in) (?=a )": "did @ originate in ",
        r"^is @ originally from (?=a )": "did @ originate in ",
        r"^(?:(?:does|did) @ (?:first appear|debut|make (?:his|her|its|their) first appearance)|"
        r"(?:is|was) @ first introduced) (?=in |before |after |between )": "did @ first appear ",
    }
)
_RULES_BY_NOUN = {
    "person": _ANYTHING + _SOMEONE + _HE_OR_SHE + _PERSON,
    "character": _ANYTHING + _SOMEONE + _CHARACTER,
    **dict.fromkeys(["he", "she", "author"], _ANYTHING + _SOMEONE + _HE_OR_SHE),
    **dict.fromkeys(["figure", "hero", "individual"], _ANYTHING + _SOMEONE),
}

_ABOUT_WORDS = re.compile(
    r"[\"«„「]|(?<!\w)'\w|\b(letters?|spel\w+|words?|name[sd]?|called|title[sd]?|rhym\w+|"
    r"syllables?|abbreviat\w+|acronym|initials)\b"
)
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_GRAMMAR = frozenset(
    re.findall(
        r"\w+",
        "the and for was did does has with from such their than rather that other opposed "
        "including primarily known associated major significant",
    )
)


@lru_cache(maxsize=2**10)
def _is_end_mark(character: str) -> bool:
    is_sign = unicodedata.category(character) in ("Po", "So")
    return is_sign and bool(_END_MARK.search(unicodedata.name(character, "")))


@lru_cache(maxsize=2**16)
def exact(question: str) -> str:
    """Return the question with its letter case, spacing and end marks made uniform."""
    text = " ".join(unicodedata.normalize("NFC", question).casefold().split())
    end = len(text)
    while end and (text[end - 1] == " " or _is_end_mark(text[end - 1])):
        end -= 1
    # A mark that stands apart, with another after it, is being asked about: "Is it the sign !?"
    if len(text) - end > 2 and text[end] == " ":
        end += 2
    if not (words := text[:end].lstrip("¿¡⸘ ")):
        return text
    return f"{words}?" if end < len(text) else words


@lru_cache(maxsize=2**16)
def key(question: str) -> str:
    text = exact(question).removesuffix("?").translate(_QUOTES).replace(SUBJECT, " at ")
    text = _rewrite(text, _PUNCTUATION).strip()
    if not (opening := _OPENING.fullmatch(text)):
        return text or exact(question)
    verb, reference, owner, pronoun, rest = opening.groups(default="")
    text = f"{_VERBS.get(verb, verb)} {SUBJECT}{'s' if owner or pronoun else ''} {rest}"
    # Words in quotes, and words asked about as words, must keep their spelling.
    if _ABOUT_WORDS.search(rest):
        return text
    noun = "" if owner else reference.removesuffix(" in question").rpartition(" ")[2]
    return _rewrite(text, _RULES_BY_NOUN.get(noun, _ANYTHING))


def _rewrite(text: str, rules: Rules) -> str:
    for pattern, to in rules:
        # Searching is much cheaper than preparing a replacement, and few rules apply.
        if pattern.search(text):
            text = pattern.sub(to, text)
    return text


@lru_cache(maxsize=2**14)
def topics(text: str) -> frozenset[str]:
    """Return crude stems of a text's telling words. They measure likeness, never sameness."""
    words = re.findall(r"[^\W\d_]{3,}", text.casefold())
    return frozenset(word.removesuffix("s")[:5] for word in words if word not in _GRAMMAR)


def is_junk(question: str) -> bool:
    """Return whether a question is valid but asks nothing, as `x` or `placeholder` does."""
    words = re.findall(r"[^\W_]+", question)
    # Scripts that are written without spaces make one long word of a real question.
    return not words or (len(words) == 1 and question.isascii() and not _is_terse(question))


def _is_terse(question: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]{3,}\?", question.strip()))
