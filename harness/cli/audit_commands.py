"""Commands that examine the rulings."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import harness
from harness.cli.app import Invocation, command
from harness.cli.options import LIMITS, LIMITS_OF_ONE_START, flag, value
from harness.cli.terminal import warn
from harness.errors import HarnessError
from harness.progress import report

AUDIT = "Audit the Oracle"
FILTERS = "only_runs subjects split only_edition"


@command(
    "audit",
    AUDIT,
    "--suspects 20 --max-wrong 0",
    f"{FILTERS} max_wrong max_error_rate {LIMITS_OF_ONE_START}",
    suspects=value(int, "--suspects N", "Suspects to list. Default: 10.", min=0),
    impact=flag("--impact", "Show what the mistakes could cost."),
    accept=flag("--accept", "Let today's findings pass the gate."),
    stand_in=flag("--stand-in", "Let it find more suspects."),
    sample=value(int, "--sample N", "Ask it the N most suspect questions.", min=1),
)
def audit(
    call: Invocation,
    findings: Annotated[int, Option(metavar="N", min=0, help="Findings to print.")] = 10,
) -> None:
    """Check rulings against goldens, and rank the suspects."""
    result = call.limited(harness.audit_rulings, **call.options)
    blocks = result.blocks(findings, call.options["impact"])
    call.finish(result, blocks, failed=result.failures, finished=result.finished)


@command(
    "label",
    AUDIT,
    "--sample 100 --out sample.csv",
    f"seed {FILTERS}",
    suspects=value(int, "--suspects N", "Suspects to walk. Default: 50.", min=1),
    sample=value(int, "--sample N", "A blind random sample.", min=1),
    by=value(str, "--by NAME", "Who labels. Default: your git name."),
)
def label(
    call: Invocation,
    share: Annotated[str, Option(metavar="K/N", help="Only the Kth of N shares.")] = "1/1",
    out: Annotated[Path | None, Option("--out", "--csv", help="Write it as .csv or .yml.")] = None,
) -> None:
    """Turn suspects, or a blind sample, into goldens."""
    from harness.cli.labeller import walk

    if not (part := re.fullmatch(r"(\d{1,6})/(\d{1,6})", share.strip())):
        raise HarnessError(f'"{share}" is no share. For the first of two, pass --share 1/2.')
    queue = harness.label_queue(call.workspace, share=(int(part[1]), int(part[2])), **call.options)
    if not queue.items:
        call.finish(queue)
    if not out:
        call.finish(queue, walk(call, queue))
    written = queue.write_to(out)
    parts, blank = ("rows", "the answers")
    if out.suffix.lower() != ".csv":
        parts, blank = "cases", "expected_answers"
    is_in_goldens = out.resolve().is_relative_to((call.workspace.root / "goldens").resolve())
    move = "" if is_in_goldens else ", and move it to goldens/"
    said = [f"Wrote {written} {parts} to {out}. Fill in {blank}{move}."]
    if guesses := len(queue.items) - written:
        said.append(f"A suite holds only questions. Guesses left out: {guesses}.")
    call.finish(queue, said)


@command("sql", AUDIT, '"SELECT answer, count(*) FROM rulings GROUP BY answer"')
def sql(
    call: Invocation,
    query: Annotated[str | None, Argument(metavar="[QUERY]")] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write .duckdb or .parquet.")] = None,
    force: Annotated[bool, Option("--force", help="Replace that file.")] = False,
) -> None:
    """Query the cassettes with DuckDB."""
    if out:
        call.finish(harness.export(call.workspace, out, query, force=force))
    if not query:
        raise HarnessError('Give a query, such as "SHOW TABLES", or --out FILE.duckdb.')
    result = harness.sql(call.workspace, query)
    if as_csv and not call.as_json:
        call.status.close()
        # As bytes, so that neither the locale nor the platform changes the output.
        echo(result.to_csv().encode(), nl=False)
    call.finish(result, [] if as_csv else None)


@command(
    "retest",
    AUDIT,
    "--panel strict --from-evidence --max-broke 0",
    f"seed {FILTERS} {LIMITS}",
    from_evidence=flag("--from-evidence", "Keep the recorded Oracle, and only review it again."),
    suspects=value(int, "--suspects N", "The top suspects, not what goldens cover.", min=1),
    sample=value(int, "--sample N", "Random questions, not what goldens cover.", min=1),
    max_broke=value(int, "--max-broke N", "Fail if a panel breaks more than N rulings.", min=0),
    max_failed=value(int, "--max-failed N", "Fail if a panel fails over N questions.", min=0),
    repeat=value(int, "--repeat N", "Ask each question N times, to find those that waver.", min=1),
    dry_run=flag("--dry-run", "Show the likely cost, and stop."),
)
def retest(
    call: Invocation,
    panel: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="[panels.NAME], once for each. Default: the main panel."),
    ] = None,
) -> None:
    """Test a panel on the goldens: what does it fix, break and waver on?"""
    result = call.limited(harness.retest, panel or (), announce=warn, **call.options)
    dry_run = call.options["dry_run"]
    # A dry run has done its job, but a gate must not pass on rulings that nobody asked about.
    is_gate = "max_broke" in call.options or "max_failed" in call.options
    finished = result.finished or (dry_run and not is_gate)
    call.finish(result, result.blocks(dry_run), failed=result.failures, finished=finished)


@command(
    "verify",
    AUDIT,
    "--subject Thor",
    FILTERS,
    allow_hosts=value(list[str], "--allow-host HOST", "Fetch from this private host too."),
    retry=flag("--retry", "Also fetch pages whose failure may have passed."),
    again=flag("--again", "Fetch every page again."),
)
def verify(call: Invocation) -> None:
    """Look for the quotes that rulings cite on their pages."""

    def progress(done: int, pages: int) -> None:
        report(f"{done:,} of {pages:,} pages fetched")

    result = harness.verify(call.workspace, progress=progress, **call.options)
    call.finish(result, finished=not result.unchecked)
