"""An audit, and the rows of a query."""

import typer

from harness.audit.audited import Audited, StandInTally, Tally
from harness.cli.names import named
from harness.cli.present.impact import present_impact
from harness.cli.present.transcripts import present_evidence
from harness.cli.tables import indented, table
from harness.cli.terminal import say
from harness.commands.sql import Queried
from harness.game.records import ANSWERS
from harness.phrases import VERDICTS, inert, plural
from harness.workspace.sheets import sheet

_VERDICTS = [">Labelled", ">Acceptable", ">Wrong", ">Needless UNKNOWN", ">Outside set"]
_LISTED = 10


def present_audit(result: Audited, findings: int, impact: bool = False) -> None:
    if impact:
        present_impact(result, findings)
    else:
        _present_details(result, findings)
    for line in result.summary():
        say(line)
    for failure in result.failures:
        say(f"Failed: {failure}", colour="red", bold=True)


def _present_details(result: Audited, findings: int) -> None:
    """Where goldens cover little, "0 wrong" says little, so the suspects come first."""
    if result.covers_little and (result.suspects or result.total.labelled):
        say(f"{result.coverage}\n", bold=True)
        _present_suspects(result)
    if result.total.labelled:
        _present_tables(result)
    if result.by_stand_in:
        table(
            "Stand-in answers, counted apart from the panel's",
            ["Stand-in", *_VERDICTS, ">Of answers"],
            map(_stand_in_cells, result.by_stand_in),
        )
    _present_findings(result, findings)
    if not result.covers_little:
        _present_suspects(result)
    _present_unmatched(result)


def _present_suspects(result: Audited) -> None:
    if result.suspects:
        say("Suspects that no golden covers", bold=True)
    for suspect in result.suspects:
        indented(named(f"{suspect.round}#{suspect.turn}"), 2, "dim")
        indented(f"{suspect.question}  {suspect.answer}", 4)
        for reason in suspect.reasons:
            indented(f"- {reason}", 4, "yellow")
        say()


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
        listed = [tally for tally in tallies if tally.labelled]
        table(
            "", [heading, *_VERDICTS], map(_cells, [*listed, *[result.total] * (len(listed) > 1)])
        )
    if result.by_role:
        rows = ([*_cells(tally), tally.fixed, tally.broke] for tally in result.by_role)
        title = (
            "Each role's own votes, where kept. Fixed and Broke count its changes to the Oracle's"
        )
        table(title, ["Role", *_VERDICTS, ">Fixed", ">Broke"], rows)
    if touched := [run for run in result.exposure if run.wrong_answers]:
        table(
            "Where wrong answers fell, reused ones too. `audit --impact` weighs them",
            ["Run", ">Rounds touched", ">Wrong answers", ">Of labelled"],
            (
                (r.title, f"{r.rounds_touched}/{r.rounds}", r.wrong_answers, r.labelled_answers)
                for r in touched
            ),
        )


def _cells(tally: Tally) -> list[object]:
    counts = tally.acceptable, tally.wrong, tally.needless_unknown, tally.outside_set
    return [tally.name, tally.labelled, *counts]


def _stand_in_cells(tally: StandInTally) -> list[object]:
    name = f"{tally.name} ({tally.stand_in}), {'sure' if tally.sure else 'unsure'}"
    return [name, *_cells(tally)[1:], tally.rulings]


def _present_findings(result: Audited, count: int) -> None:
    if shown := result.findings[:count]:
        first = f". The first {len(shown)}:" if len(shown) < len(result.findings) else ""
        say(f"{result.findings_in_words}{first}", bold=True)
    for finding in shown:
        marks = [f"reused, {finding.match}"] * finding.reused + ["accepted"] * finding.accepted
        verdict = VERDICTS[finding.verdict] + "".join(f" ({mark})" for mark in marks)
        indented(named(f"{finding.round}#{finding.turn}: {verdict}"), 2, "red")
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
