"""The blocks that several results have in common: turns, evidence, diffs and long lists."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from harness.game.records import Evidence, Guess, Source, Turn
from harness.phrases import CONFIRMATIONS, VIOLATIONS
from harness.results import Line, Tone, Verbatim

if TYPE_CHECKING:
    from harness.store.quote_checks import QuoteCheck

MARGIN = 7
"""The indent of what is said about a turn."""


def turn_line(turn: Turn) -> Line:
    why = turn.violation and f"Malformed reply: {VIOLATIONS[turn.violation]} ({turn.violation})"
    free = "  not counted" if isinstance(turn.action, Guess) and turn.count < turn.turn else ""
    answer = turn.answer or "FORMAT_ERROR"
    return Verbatim(f"{turn.turn:>3}  {turn.action or why}  {answer}{free}", "strong")


def evidence_lines(
    evidence: Iterable[Evidence], checks: Iterable["QuoteCheck"] = ()
) -> Iterator[Line]:
    checked = {(check.url, check.excerpt): check for check in checks}
    for number, item in enumerate(evidence, 1):
        quoted = f'"{item.excerpt}"' if item.kind == "quotation" else f"Summary: {item.excerpt}"
        yield Verbatim(f"[{number}] {quoted}", indent=MARGIN)
        yield Verbatim(f"{_source_of(item)} ({CONFIRMATIONS[item.confirmed]})", "quiet", MARGIN + 4)
        if check := checked.get((item.url or "", item.excerpt)):
            yield Verbatim(str(check), "good" if check.status == "found" else "caution", MARGIN + 4)


def _source_of(item: Evidence) -> str:
    if address := item.url or item.host:
        return address
    # The subject's notes are the only text without an address in which a quote can be found.
    return "the subject's notes" if item.confirmed == "quote_found" else "no source given"


def source_lines(
    sources: Sequence[Source], in_all: int | None, indent: int, label: str = "from"
) -> Iterator[Line]:
    """Yield a line for each ruling that an answer rests on. `in_all` counts the unlisted too."""
    for source in sources:
        place = f"{source.round}, turn {source.turn}"
        yield Line(f"{label} {place}: {source.question} {source.answer}", "quiet", indent)
    if in_all and in_all > len(sources):
        some = f"These are {len(sources)} of {in_all:,} sources."
        yield Line(f"{some} `harness search --sources` lists rulings in full.", "quiet", indent)


def diff_lines(diff: str, margin: str = "") -> Iterator[Line]:
    tones: dict[str, Tone] = {"+": "good", "-": "bad"}
    return (Verbatim(margin + line, tones.get(line[:1], "plain")) for line in diff.splitlines())


def first_lines(
    lines: Sequence[str], limit: int = 10, rest: str = "--json lists them all"
) -> Iterator[Line]:
    """Yield the first few of a list, and a last line that says where the `rest` are."""
    yield from (Line(f"  {line}") for line in lines[:limit])
    if lines[limit:]:
        yield Line(f"  and {len(lines) - limit:,} more; {rest}")
