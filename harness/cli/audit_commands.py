"""Commands that examine the rulings."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import harness
from harness.cli import present
from harness.cli.app import Call, command
from harness.cli.terminal import say
from harness.errors import HarnessError

AUDIT = "Audit the Oracle"


@command("audit", AUDIT, "--suspects 20 --max-wrong 0", "max_wrong max_error_rate")
def audit(
    call: Call,
    suspects: Annotated[int, Option(metavar="N", min=0, help="Suspects to list.")] = 10,
    findings: Annotated[int, Option(metavar="N", min=0, help="Findings to print.")] = 10,
) -> None:
    """Check rulings against goldens, and rank the suspects."""
    limits = call.pick("max_wrong", "max_error_rate")
    result = harness.audit_rulings(call.workspace, suspects=suspects, **limits)
    call.finish(
        result, lambda found: present.audits.present_audit(found, findings), failed=result.failures
    )


@command("label", AUDIT, "--sample 100 --out sample.csv")
def label(
    call: Call,
    suspects: Annotated[int, Option(metavar="N", min=1, help="Suspects to walk.")] = 50,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="A blind random sample.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Chooses the sample.")] = 0,
    by: Annotated[str, Option(metavar="NAME", help="Who is labelling.")] = "",
    out: Annotated[Path | None, Option("--out", "--csv", help="Write the queue as CSV.")] = None,
) -> None:
    """Turn suspects, or a blind sample, into goldens."""
    from harness.cli.labeller import walk

    queue = harness.label_queue(call.workspace, suspects=suspects, sample=sample, seed=seed)
    if not queue.items:
        nothing = "Nothing to label: goldens cover it all already, or there are no rulings."
        call.finish(queue, lambda _: say(nothing))
    if out:
        queue.write_to(out)
    done = f"Wrote {len(queue.items)} rows to {out}. Fill in the answers, and move it to goldens/."
    call.finish(queue, lambda _: say(done) if out else walk(call.workspace, queue, by))


@command("sql", AUDIT, '"SELECT answer, count(*) FROM rulings GROUP BY answer"')
def sql(
    call: Call,
    query: Annotated[str | None, Argument(metavar="[QUERY]")] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write .duckdb or .parquet.")] = None,
    force: Annotated[bool, Option("--force", help="Replace that file.")] = False,
) -> None:
    """Query the cassettes with DuckDB."""
    if out:
        exported = harness.export(call.workspace, out, query, force=force)
        call.finish(exported, lambda result: say(f"Wrote {result.file}."))
    if not query:
        raise HarnessError('Give a query, such as "SHOW TABLES", or --out FILE.duckdb.')
    result = harness.sql(call.workspace, query)
    call.finish(result, present.audits.present_csv if as_csv else present.audits.present_rows)
