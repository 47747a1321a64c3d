"""Answers from the recordings, and how far they reach."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.text import Text

from harness.cli.names import named
from harness.cli.present.stand_ins import present_fidelity
from harness.cli.present.transcripts import present_evidence, some_sources
from harness.cli.tables import ANSWER_STYLES, indented, table, text
from harness.cli.terminal import say
from harness.phrases import new_spend, percent, plural

if TYPE_CHECKING:
    from harness.commands.ask import Asked, AskedAnswer
    from harness.commands.coverage import Coverage, Shares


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
    for label, sources in (("from", said.sources), ("nearest", said.nearest)):
        for source in sources:
            place = f"{named(source.round)}, turn {source.turn}"
            indented(f"{label} {place}: {source.question} {source.answer}", 2, "dim")
    if said.sources_in_all > len(said.sources):
        indented(some_sources(len(said.sources), said.sources_in_all), 2, "dim")
    present_evidence(said.evidence)
    say()


def present_coverage(result: Coverage) -> None:
    title = (
        f"Leaving out each of {plural(result.runs, 'run')} in turn "
        f"(edition {result.edition}, rulings by {', '.join(result.pools)})"
    )
    rows = [
        *_rows("questions", result, result.tiers),
        *_rows("guesses", result.guesses, result.guess_tiers),
    ]
    table(title, ["", ">Answered", ">Coverage", ">Agreement", ">Flips"], rows)
    say(
        f"Of {plural(result.rounds, 'round')}, {percent(result.rounds_offline)} would finish "
        f"offline, and {percent(result.rounds_unchanged)} with every answer as recorded."
    )
    if result.stand_in:
        say()
        present_fidelity(result.stand_in)
    if result.calls or result.lost_calls:
        say(new_spend(result.spent, result.calls, result.lost_calls, result.cached_share))
    if result.unanswered:
        say(f"{result.unanswered:,} of the sample are unanswered. The same command goes on.")
    for note in result.notes:
        say(note, colour="yellow")


def _rows(what: str, whole: Shares, tiers: dict[str, Shares]) -> Iterator[tuple[str, ...]]:
    named = {f"{whole.asked:,} {what}": whole, **{f"  {t}": tier for t, tier in tiers.items()}}
    for name, tier in named.items():
        shares = tier.coverage, tier.agreement, tier.flips
        yield name, f"{tier.answered:,}", *map(percent, shares)
