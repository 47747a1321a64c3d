"""How values are worded, alike in the terminal and in the report. Unknown never reads as zero."""

import re
from collections.abc import Callable, Iterable, Mapping

CONFIRMATIONS = {
    "quote_found": "quote found in the retrieved text",
    "address_found": "address among the retrieved sources",
    "model_reported": "only reported by the model",
}
QUOTE_STATUSES = {
    "found": "on the page",
    "near": "the page says something close",
    "absent": "not on the page",
    "gone": "the page is gone",
    "unreadable": "the page could not be read",
    "refused": "the address was not fetched",
}
ENDINGS = {
    "success": "solved",
    "limit_exhausted": "final guess rejected",
    "validator_unknown": "the Validator ruled a guess UNKNOWN, which ends a round",
    "capped": "ended by --cap",
    "guesser_protocol_failure": "broke the protocol",
    "ask_after_question_limit": "asked a question on the final turn",
    "invalid_guesser_output": "malformed reply on the final turn",
    "consecutive_contract_violations_exhausted": "too many malformed replies in a row",
}
VIOLATIONS = {
    "invalid_json": "not one whole JSON value",
    "invalid_action": "JSON, but neither a valid ASK nor a valid GUESS",
    "output_limit_exceeded": "cut off at the token limit",
    "empty_output": "empty",
    "incomplete_output": "stopped before its end",
}
SOURCES = {
    "name_only": "guesses that no Validator judged",
    "golden": "goldens",
    "guest": "another panel's rulings",
    "stand_in": "a stand-in's answers",
    "capped": "a turn cap",
    "misses": "moves that got no answer",
    "altered": "a changed answer",
}
"""What an estimate rests on, where "NAME answers" would not say it."""
ORIGINS = {
    "exact": "from recordings of the same words",
    "reworded": "from recordings in other words",
    "implied": "implied by recordings",
    "name_only": "by a guess's name alone",
    "golden": "from goldens",
    "stand_in": "from the stand-in",
    "new": "new from the panel",
    "altered": "changed",
}
"""Where an answer came from, where its `match` would not say it."""
VERDICTS = {
    "acceptable": "Acceptable",
    "wrong": "Wrong",
    "needless_unknown": "Needless UNKNOWN",
    "outside_set": "Outside the acceptable set",
}
NO_RUNS = "No runs yet. Add some with `harness import` or `harness record`."
BOUNDS = "An unfinished run shows its bounds: the lowest and the highest score that it can get."
SUPERSEDED = "Imported costs leave out attempts that the source replaced, so its own may be higher."
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COMMAND_OR_ID = re.compile(
    r"`[^`]*`|\bharness .*|(?<![\w/.-])(?P<run>\w(?:[\w.-]*\w)?)(?P<round>/[\w.#/-]*\w)?"
)


def inert(text: object) -> str:
    """Return text with its control and direction characters spelled out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def renamed(sentence: str, name: Callable[[str, str], str]) -> str:
    """Return a sentence with `name(run, rest)` in place of each word that may be an id.

    `rest` is what follows the run in the id of a round or a ruling. A command stays as it is typed.
    """
    return _COMMAND_OR_ID.sub(
        lambda found: name(found["run"], found["round"] or "") if found["run"] else found[0],
        sentence,
    )


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def role_name(role: str) -> str:
    return "stand-in" if role == "stand_in" else role.title()


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def some(names: Iterable[str], limit: int = 10) -> str:
    """List the first `limit` names and count the rest, so that a message stays short."""
    listed = list(names)
    more = f" and {len(listed) - limit:,} more" if listed[limit:] else ""
    return ", ".join(listed[:limit]) + more


def dollars(amount: float | None, at_least: bool = False) -> str:
    if amount is None:
        return "unknown"
    if at_least:
        return f"≥{dollars(amount if amount >= 0.00005 else 0)}"
    if 0 < amount < 0.00005:
        return "<$0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def new_spend(amount: float | None, calls: int, lost: int, cached: float | None = None) -> str:
    spend = f"New spend: {dollars(amount, lost > 0)}, on {plural(calls + lost, 'model call')}"
    spend += "." if cached is None else f", with {percent(cached)} of the input cached."
    return f"{spend} {lost:,} got no whole reply, at a cost that is unknown." if lost else spend


def percent(share: float | None) -> str:
    """Word a share as a percentage. Rounding never turns nearly all into all, or few into none."""
    if share is None:
        return "unknown"
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}"


def span(interval: tuple[float, float] | None, style: str = ".2f") -> str:
    return f"{interval[0]:{style}} to {interval[1]:{style}}" if interval else "unknown"


def points(value: float | None, bounds: tuple[float, float], estimate: bool = False) -> str:
    """Word a score, or its bounds while it has none."""
    return ("≈" if estimate else "") + (span(bounds) if value is None else f"{value:.2f}")


def duration(ms: int | None) -> str:
    if ms is None:
        return "unknown"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes}m {seconds}s" if minutes else f"{ms / 1000:.1f}s"


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"


def shares(counts: Mapping[str, int]) -> str:
    whole = sum(counts.values())
    parts = (f"{n:,} {name} ({percent(n / whole)})" for name, n in counts.items() if n)
    return ", ".join(parts) or "none"
