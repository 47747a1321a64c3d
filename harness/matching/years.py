"""Questions about when, as sets of years. A set is an int with one bit for each year."""

import re
from dataclasses import dataclass
from functools import lru_cache

from harness.matching.wording import DEAD_NOW, LIVING_NOW

FIRST, LAST = -5000, 3000
EVER = (1 << (LAST - FIRST + 1)) - 1
NEVER = EVER + 1
"""`NEVER` is one more bit, for an event that has not happened, such as a living person's death."""
LONGEST_LIFE = 125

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
    """Return the first and last year of a set that has any."""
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
    needs_person: bool = False
    """The question dates only a person.

    For other subjects, its number may be a title or an age, and "alive" may not mean now.
    """


_EVENTS = {
    "was @ born": BORN,
    "did @ die": DIED,
    "did @ first appear": DEBUT,
    "was @ alive": ALIVE,
    "did @ live at any point": ALIVE,
    "was @ alive at any point": ALIVE,
    **{stem: stem for stem in LIVING},
}
# Any other event is only known to have happened at least once in the period. Its object must be a
# bare noun, or the date may belong to that: "write about the war in 1812".
_ONCE = re.compile(
    r"did @ (?:debut|serve|marry|(?:publish|release|write) a (?:book|novel|album|film)|"
    r"win (?:a|the) (?:\w+|(?:\w+ ){1,2}(?:prize|award|medal)))|was @ created"
)
_ALIVE_NOW, _DEAD_NOW = re.compile(LIVING_NOW), re.compile(f"{DEAD_NOW}|has @ died")
_ENDINGS = (
    *("0s", "0s )", " bc", " ad", " ce", "century", "later", "after", "earlier", "before"),
    *("alive", "living", "today", " now", "dead", "deceased", "died"),
)
_ORDINALS = (
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|thirteenth|"
    "fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth|twentieth|twenty first"
)
_YEAR = r"(?:the year )?(?:ad )?\d{1,4}(?: (?:bc|ad|ce))?"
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
"""A period holds the earliest and the latest reading of its start, then of its end."""


def may_be_dated(key: str) -> bool:
    """Test cheaply whether a key may have a `when`. Every key that has one passes."""
    return key.endswith(_ENDINGS) or key[-1:].isdigit()


@lru_cache(maxsize=2**14)
def when(key: str) -> When | None:
    if _ALIVE_NOW.fullmatch(key):
        return When(DIED, NEVER, NEVER, needs_person=True)
    if _DEAD_NOW.fullmatch(key):
        return When(DIED, EVER, EVER, needs_person=True)
    return _dated(found) if (found := _QUESTION.fullmatch(key)) else None


def _dated(found: re.Match[str]) -> When | None:
    stem, relation, named = found[1], found[2], found[3]
    event = _EVENTS.get(stem) or (stem if _ONCE.fullmatch(stem) else None)
    period = _period(named)
    if not event or not period or (relation == "between") != (" and " in named):
        return None
    if found["gloss"] and str(period[0]) not in found["gloss"]:
        return None
    # "Served since 1990" says that it has not stopped.
    if relation == "since" and event not in (BORN, DIED):
        return None
    # One appears in "1984" or "2000 AD" as well as in a year.
    may_be_title = relation in ("in", "during") and not found["open"] and named[0].isdigit()
    if may_be_title and stem in ("did @ first appear", "did @ debut"):
        return None
    ages = [] if event == BORN else [int(n) for n in named.split(" and ") if n.isdigit()]
    if not named.endswith(("bc", "ad")) and any(age <= LONGEST_LIFE for age in ages):
        return None
    if found["open"]:
        if relation not in ("in", "during"):
            return None
        relation = "in or after" if found["open"].endswith(("later", "after")) else "in or before"
    surely, maybe = _years(relation, period)
    needs_person = may_be_title or any(age < 1000 for age in ages)
    return When(event, surely, maybe, needs_person) if surely else None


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
        texts = named.replace("the year ", "").split(" and ")
        if len(texts) == 2 and texts[1].endswith("bc") and texts[0].isdigit():
            texts[0] += " bc"
        years = sorted(map(_year, texts))
        slack = len(years) - 1
        period = years[0], years[0] + slack, years[-1] - slack, years[-1]
        # "In 85" may be short for 1985.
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
