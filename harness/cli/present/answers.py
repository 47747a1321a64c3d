"""Answers from the recordings, and how far they reach."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.text import Text

from harness.cli.names import named
from harness.cli.tables import ANSWER_STYLES, indented, text
from harness.cli.terminal import say, show
from harness.passages import evidence_lines, source_lines
from harness.phrases import new_spend

if TYPE_CHECKING:
    from harness.commands.ask import Asked, AskedAnswer


def present_asked(result: Asked) -> None:
    for said in result.answers:
        _present_said(said)
    missed = sum(said.answer is None for said in result.answers)
    panels = sorted({panel for said in result.answers for panel in said.panels})
    say(
        f"{len(result.answers) - missed} of {len(result.answers)} answered, under edition "
        f"{result.edition}. Panels: {', '.join(panels) or 'none'}."
    )
    if result.calls or result.lost_calls:
        say(new_spend(result.spent, result.calls, result.lost_calls, result.cached_share))
    for note in result.notes:
        say(note, colour="yellow")
    if missed and not result.notes:
        say("For a miss, add --stand-in for a cheap estimate, or --live for the panel's ruling.")


def _present_said(said: AskedAnswer) -> None:
    answer = said.answer or "MISS"
    sure = "" if said.confidence is None else f", an estimate with confidence {said.confidence:.1%}"
    tier = f"  ({said.match}{sure})" if said.match else ""
    asked = text(f"{said.subject}: {said.question}  ", "bold")
    indented(Text.assemble(asked, (answer, ANSWER_STYLES.get(answer, "bold")), tier), 0)
    if said.note:
        indented(said.note, 2)
    show(source_lines(said.sources, said.sources_in_all, 2), named)
    show(source_lines(said.nearest, None, 2, "nearest"), named)
    show(evidence_lines(said.evidence))
    say()
