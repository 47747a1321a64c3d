"""Words that mean the same in any company, as patterns.

No grammar shows that "hands" changes its sense beside "feet". So the rules that take a word out of
its surroundings work from these lists, and any other word gives a miss.
"""


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


FIELD = _any_of(
    r"""
    \w{3,}ology academia acting activism anatomy architecture arts? astronomy athletics aviation
    botany business chemistry comedy commerce dance design diplomacy economics education
    engineering entertainment entrepreneurship exploration fashion film finance genetics geography
    government healthcare industry invention journalism law linguistics literature mathematics
    medicine music obstetrics painting philanthropy philosophy photography physics poetry politics
    psychiatry psychoanalysis religion research science sculpture sports surgery television
    theat(?:er|re) writing
    """
)
CALLING = _any_of(
    r"""
    \w{3,}ologist activist actor actress adventurer architect astronaut astronomer athlete author
    business(?:man|woman|person) chemist comedian composer dancer diplomat economist
    engineer entertainer entrepreneur explorer filmmaker historian inventor journalist lawyer
    mathematician musician novelist painter philosopher photographer physician physicist
    playwright poet politician scientist sculptor singer songwriter theologian writer
    """
)
SPHERE = _any_of("military political religious spiritual")
"""A leader may be of one of these kinds."""
