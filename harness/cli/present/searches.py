"""Recorded questions, with the answers that they got."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.cli.names import named
from harness.cli.tables import ANSWER_STYLES, indented, text
from harness.cli.terminal import say
from harness.phrases import one_line, plural

if TYPE_CHECKING:
    from harness.commands.search import FoundQuestion, Searched


def present_search(result: Searched, *, limit: int, sources: bool) -> None:
    if not result.questions:
        say("No recorded question holds all of those words. Try fewer, or parts of words.")
        return
    places = sorted({_place(found) for found in result.questions})
    for found in result.questions[:limit]:
        remarks = [_place(found)] * (len(places) > 1) + ["the subject has changed"] * found.outdated
        indented(f"{found.subject}: {one_line(found.question)}", 0, "bold")
        if remarks:
            indented("; ".join(remarks), 2, "dim")
        _present_answers(found, sources)
    total = plural(len(result.questions), "question")
    shown = f"{limit:,} of {total} (--limit shows more)" if result.questions[limit:] else total
    say(f"\n{shown}; {places[0]}." if len(places) == 1 else f"\n{shown}.")


def _place(found: FoundQuestion) -> str:
    return f"edition {found.edition}, rulings by {found.panel}"


def _present_answers(found: FoundQuestion, sources: bool) -> None:
    for answer, count in found.answers.items():
        rulings = [one for one in found.rulings if one.answer == answer]
        line = text(f"{count:>3} ")
        line.append(f"{answer:<7}", ANSWER_STYLES[answer])
        if not sources:
            line.append(text(f"  {named(rulings[0].ruling)}{', ...' * (count > 1)}", "dim"))
        indented(line, 0)
        for one in rulings if sources else ():
            wording = f": {one_line(one.question)}" if one.question != found.question else ""
            indented(f"{named(one.ruling)}{wording}", 6, "dim")
