"""An audit, and the rows of a query."""

from collections.abc import Sequence

import typer

from harness.audit.auditing import Audited, Finding, Tally
from harness.cli.present.transcripts import present_evidence
from harness.cli.tables import indented, table
from harness.cli.terminal import say
from harness.commands.sql import Queried
from harness.game.records import ANSWERS
from harness.phrases import inert, plural
from harness.workspace.sheets import sheet

_VERDICTS = [">Labelled", ">Acceptable", ">Wrong", ">Needless UNKNOWN", ">Outside set"]
_LISTED = 10


def present_audit(result: Audited, findings: int) -> None:
    if result.total.labelled:
        _present_tables(result)
        _present_findings(result.findings, findings)
    if result.suspects:
        say("Suspects that no golden covers", bold=True)
    for suspect in result.suspects:
        indented(f"{suspect.round}, turn {suspect.turn}", 2, "dim")
        indented(f"{suspect.question}  {suspect.answer}", 4)
        for reason in suspect.reasons:
            indented(f"- {reason}", 4, "yellow")
        say()
    _present_unmatched(result)
    for line in result.summary():
        say(line)
    for failure in result.failures:
        say(f"Failed: {failure}", colour="red", bold=True)


def _present_unmatched(result: Audited) -> None:
    if not result.unmatched:
        return
    say(f"{plural(len(result.unmatched), 'golden')} matched no ruling", bold=True)
    played = {tally.name for tally in result.by_subject}
    odd = [golden for golden in result.unmatched if golden.subject in played]
    for golden in odd[:_LISTED]:
        indented(
            f"{golden.file}, line {golden.line}: {golden.subject}: {golden.question}", 2, "dim"
        )
    if odd[_LISTED:]:
        indented(f"and {len(odd) - _LISTED} more; --json lists them all", 2, "dim")
    if waiting := sorted({golden.subject for golden in result.unmatched} - played):
        count = len(result.unmatched) - len(odd)
        indented(f"{count} for subjects with no rulings yet: {', '.join(waiting)}", 2, "dim")
    say()


def _present_tables(result: Audited) -> None:
    given = [a for a in ANSWERS if any(a in answers for answers in result.confusion.values())]
    rows = ([golden, *(row.get(a, 0) for a in given)] for golden, row in result.confusion.items())
    table("Rulings, by golden and by answer", ["Golden", *(f">{a}" for a in given)], rows)
    for heading, tallies in (("Subject", result.by_subject), ("Panel", result.by_panel)):
        table("", [heading, *_VERDICTS], (_cells(tally) for tally in tallies if tally.labelled))
    if result.by_role:
        rows = ([*_cells(tally), tally.fixed, tally.broke] for tally in result.by_role)
        table("", ["Votes kept", *_VERDICTS, ">Fixed", ">Broke"], rows)
    table(
        "Exposure: where wrong answers fell, not what they cost (`fork` measures that)",
        ["Run", ">Rounds touched", ">Wrong answers", ">Of labelled"],
        (
            (run.run, f"{run.rounds_touched}/{run.rounds}", run.wrong_answers, run.labelled_answers)
            for run in result.exposure
        ),
    )


def _cells(tally: Tally) -> list[object]:
    counts = tally.acceptable, tally.wrong, tally.needless_unknown, tally.outside_set
    return [tally.name, tally.labelled, *counts]


def _present_findings(findings: Sequence[Finding], count: int) -> None:
    if findings[:count]:
        say(f"Findings ({len(findings[:count])} of {len(findings)})", bold=True)
    for finding in findings[:count]:
        reused = f" ({finding.match} answer)" if finding.match else ""
        indented(f"{finding.round}, turn {finding.turn}: {finding.verdict}{reused}", 2, "red")
        indented(f"{finding.question}  {finding.answer}", 4, "bold")
        indented(f"Golden: {finding.expected} ({finding.golden}) {finding.note}", 4)
        present_evidence(finding.evidence)
        say()


def present_rows(result: Queried) -> None:
    first = result.rows[0] if result.rows else {}
    numeric = {name for name, value in first.items() if isinstance(value, int | float)}
    columns = [f">{name}" if name in numeric else name for name in result.columns]
    rows = (["NULL" if cell is None else cell for cell in row.values()] for row in result.rows)
    table("", columns, rows)
    say(plural(len(result.rows), "row"))


def present_csv(result: Queried) -> None:
    def printable(cell: object) -> object:
        return cell if cell is None or isinstance(cell, int | float) else inert(cell)

    rows = ([printable(cell) for cell in row.values()] for row in result.rows)
    typer.echo(sheet([result.columns, *rows]).encode(), nl=False)
