"""Questions about when, as sets of years. A set is an int with one bit for each year."""

import re
from dataclasses import dataclass
from functools import lru_cache

FIRST, LAST = -5000, 3000
EVER = (1 << (LAST - FIRST + 1)) - 1
NEVER = EVER + 1
"""One more bit, for an event that has not happened: a living person's death."""

BORN, DIED, DEBUT = "born", "died", "debut"
ALIVE = "alive"
# Each is true of a period that holds the whole life, and false of one that misses it. In between
# they differ, so each is an event of its own.
LIVING: tuple[str, ...] = (
    "did @ live",
    "did @ live primarily",
    "did @ primarily live",
    "was @ active",
    "was @ primarily active",
)


def between(low: int, high: int) -> int:
    low, high = max(low, FIRST), min(high, LAST)
    return ((1 << (high - low + 1)) - 1) << (low - FIRST) if low <= high else 0


def extent(years: int) -> tuple[int, int]:
    """The first and last year of a set that has any."""
    years &= EVER
    return (years & -years).bit_length() - 1 + FIRST, years.bit_length() - 1 + FIRST


@dataclass(frozen=True, slots=True)
class When:
    """A question of whether `event` falls in a period.

    Readers differ on whether 1900 is in the 19th century, so a period has the years that are
    surely in it and those that may be. A conclusion must hold for both.
    """

    event: str
    surely: int
    maybe: int


_EVENTS = {
    "is @ born": BORN,
    "did @ die": DIED,
    "did @ debut": DEBUT,
    "was @ alive": ALIVE,
    "did @ live at any point": ALIVE,
    "was @ alive at any point": ALIVE,
    **{stem: stem for stem in LIVING},
}
# Any other event is only known to have happened at least once in the period. That reading
# fails under a negation, a superlative, an adverb or a second clause, so those are left alone.
_NOT_ONCE = re.compile(
    r"\b(not|no|never|always|all|every|most|entire|whole|throughout|"
    r"nothing|none|nobody|just|once|one|few|fewer|less|first|last|\w+ly|"
    r"without|still|already|or|and|than|that|who|which|if|at|least|before|after)\b|n't|[\d(,]"
)
_ONCE = re.compile(r"did @ (?:debut|win|serve|publish|release|write|marry|found)\b|was @ created$")
_ORDINALS = (
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|thirteenth|"
    "fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth|twentieth|twenty first"
)
_YEAR = r"(?:ad )?\d{1,4}(?: (?:bc|ad|ce))?"
_CENTURY = rf"the (\d{{1,2}}(?:st|nd|rd|th)|{_ORDINALS}) century( bc| ad| ce)?"
_RELATIONS = (
    "in or before|on or before|in or after|on or after|before|prior to|earlier than|after|"
    "later than|since|by|in|during|between"
)
_QUESTION = re.compile(
    rf"(.+?) ({_RELATIONS}) ({_YEAR}(?: and {_YEAR})?|{_CENTURY}|the \d{{3}}0s)"
    r"(?P<open> or (?:later|after|earlier|before))?(?P<gloss> \( (?:the )?\d\d00s \))?"
)

Period = tuple[int, int, int, int]
"""The earliest and the latest reading of its start, then of its end."""


@lru_cache(maxsize=2**14)
def when(key: str) -> When | None:
    if key in ("is @ alive", "is @ dead", "has @ died"):
        years = NEVER if key == "is @ alive" else EVER
        return When(DIED, years, years)
    if not (found := _QUESTION.fullmatch(key)):
        return None
    stem, relation, named = found[1], found[2], found[3]
    event = _EVENTS.get(stem) or (
        stem if _ONCE.match(stem) and not _NOT_ONCE.search(stem) else None
    )
    period = _period(named)
    if not event or not period or (relation == "between") != (" and " in named):
        return None
    if found["gloss"] and str(period[0]) not in found["gloss"]:
        return None
    if found["open"]:
        if relation not in ("in", "during"):
            return None
        relation = "in or after" if found["open"].endswith(("later", "after")) else "in or before"
    surely, maybe = _years(relation, period)
    return When(event, surely, maybe) if surely else None


def _period(named: str) -> Period | None:
    if century := re.fullmatch(_CENTURY, named):
        word = century[1]
        number = int(word[:-2]) if word[0].isdigit() else _ORDINALS.split("|").index(word) + 1
        start = 1 - 100 * number if century[2] == " bc" else 100 * (number - 1)
        period = start, start + 1, start + 99, start + 100
    elif named.endswith("0s"):
        start = int(named[4:-1])
        period = start, start, start + 9, start + (99 if start % 100 == 0 else 9)
    else:
        texts = named.split(" and ")
        if len(texts) == 2 and texts[1].endswith("bc") and texts[0].isdigit():
            texts[0] += " bc"
        years = sorted(map(_year, texts))
        slack = len(years) - 1
        period = years[0], years[0] + slack, years[-1] - slack, years[-1]
        # "Before 40" may be an age, and "in 85" short for 1985.
        if any(text.isdigit() and len(text) < 3 for text in texts):
            return None
    return period if period[0] > FIRST and period[3] < LAST else None


def _year(text: str) -> int:
    number = int(re.sub(r"\D", "", text))
    return 1 - number if text.endswith("bc") else number


def _years(relation: str, period: Period) -> tuple[int, int]:
    early_start, late_start, early_end, late_end = period
    match relation:
        case "before" | "prior to" | "earlier than":
            return between(FIRST, early_start - 1), between(FIRST, late_start - 1)
        case "after" | "later than":
            return between(late_end + 1, LAST), between(early_end + 1, LAST)
        case "in or before" | "on or before":
            return between(FIRST, early_end), between(FIRST, late_end)
        case "in or after" | "on or after":
            return between(late_start, LAST), between(early_start, LAST)
        case "by":
            return between(FIRST, early_start - 1), between(FIRST, late_end)
        case "since":
            return between(late_end + 1, LAST), between(early_start, LAST)
    return between(late_start, early_end), between(early_start, late_end)
