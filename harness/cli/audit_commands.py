"""Commands that examine the rulings."""

from pathlib import Path
from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.cli.app import AsJson, Status, command, finish
from harness.cli.terminal import say
from harness.errors import HarnessError


@command("audit", "Audit the Oracle", "--suspects 20 --max-wrong 0")
def audit(
    ctx: typer.Context,
    suspects: Annotated[int, typer.Option(metavar="N", min=0, help="Suspects to list.")] = 10,
    findings: Annotated[
        int, typer.Option(metavar="N", min=0, help="Findings to print. --json has them all.")
    ] = 10,
    max_wrong: options.MaxWrong = None,
    max_error_rate: options.MaxErrorRate = None,
    as_json: AsJson = False,
) -> None:
    """Check rulings against goldens, and rank the suspects."""
    from harness.cli.present.audits import present_audit

    result = harness.audit_rulings(
        harness.Workspace(ctx.obj),
        suspects=suspects,
        max_wrong=max_wrong,
        max_error_rate=max_error_rate,
    )
    status = Status.FAILED if result.failures else Status.DONE
    finish(result, lambda audited: present_audit(audited, findings), as_json, status)


@command("label", "Audit the Oracle", "--sample 100 --out sample.csv")
def label(
    ctx: typer.Context,
    suspects: Annotated[int, typer.Option(metavar="N", min=1, help="Suspects to walk.")] = 50,
    sample: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Label a blind random sample instead.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses the sample.")] = 0,
    by: Annotated[str, typer.Option(metavar="NAME", help="Who is labelling.")] = "",
    out: Annotated[
        Path | None,
        typer.Option("--out", "--csv", metavar="CSV", help="Write the queue as a sheet."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Turn suspects, or a blind sample, into goldens."""
    from harness.cli.labeller import walk

    workspace = harness.Workspace(ctx.obj)
    queue = harness.label_queue(workspace, suspects=suspects, sample=sample, seed=seed)
    if not queue.items:
        nothing = "Nothing to label: goldens cover it all already, or there are no rulings."
        finish(queue, lambda _: say(nothing), as_json)
    if out:
        queue.write_to(out)
    done = f"Wrote {len(queue.items)} rows to {out}. Fill in the answers, and move it to goldens/."
    finish(queue, lambda _: say(done) if out else walk(workspace, queue, by), as_json)


@command("sql", "Audit the Oracle", '"SELECT answer, count(*) FROM rulings GROUP BY answer"')
def sql(
    ctx: typer.Context,
    query: Annotated[str | None, typer.Argument(metavar="[QUERY]")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .duckdb or .parquet file.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace that file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Query the cassettes with DuckDB."""
    from harness.cli.present.audits import present_csv, present_rows

    workspace = harness.Workspace(ctx.obj)
    if out:
        exported = harness.export(workspace, out, query, force=force)
        finish(exported, lambda result: say(f"Wrote {result.file}."), as_json)
    if not query:
        raise HarnessError('Give a query, such as "SHOW TABLES", or --out FILE.duckdb.')
    finish(harness.sql(workspace, query), present_csv if as_csv else present_rows, as_json)
