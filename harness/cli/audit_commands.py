"""Commands that examine the rulings."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import harness
from harness.cli import present
from harness.cli.app import Call, T, command
from harness.cli.options import FILTERS, LIMITS
from harness.cli.terminal import say
from harness.errors import HarnessError

AUDIT = "Audit the Oracle"


@command(
    "audit", AUDIT, "--suspects 20 --max-wrong 0", f"{FILTERS} max_wrong max_error_rate {LIMITS}"
)
def audit(
    call: Call,
    suspects: Annotated[int, Option(metavar="N", min=0, help="Suspects to list.")] = 10,
    findings: Annotated[int, Option(metavar="N", min=0, help="Findings to print.")] = 10,
    impact: Annotated[bool, Option("--impact", help="Show what the mistakes could cost.")] = False,
    accept: Annotated[bool, Option("--accept", help="Let today's findings pass the gate.")] = False,
    stand_in: Annotated[bool, Option("--stand-in", help="Let it find more suspects.")] = False,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="Ask it N questions.")] = None,
) -> None:
    """Check rulings against goldens, and rank the suspects."""
    options = {**call.filters, **call.pick("max_wrong", "max_error_rate"), "sample": sample}
    run = partial(harness.audit_rulings, suspects=suspects, impact=impact, accept=accept, **options)
    result = call.limited(run, stand_in=True) if stand_in else _reading(run, call)
    shown = partial(present.audits.present_audit, findings=findings, impact=impact)
    call.finish(result, shown, failed=result.failures, finished=result.finished)


@command("label", AUDIT, "--sample 100 --out sample.csv", FILTERS)
def label(
    call: Call,
    suspects: Annotated[int, Option(metavar="N", min=1, help="Suspects to walk.")] = 50,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="A blind random sample.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Chooses the sample.")] = 0,
    by: Annotated[str, Option(metavar="NAME", help="Who labels. Default: your git name.")] = "",
    share: Annotated[str, Option(metavar="K/N", help="Only the Kth of N parts.")] = "1/1",
    out: Annotated[Path | None, Option("--out", "--csv", help="Write the queue as CSV.")] = None,
) -> None:
    """Turn suspects, or a blind sample, into goldens."""
    from harness.cli.labeller import walk

    if not (part := re.fullmatch(r"(\d{1,6})/(\d{1,6})", share.strip())):
        raise HarnessError(f'"{share}" is no share. For the first of two, pass --share 1/2.')
    chosen = {"suspects": suspects, "sample": sample, "seed": seed, **call.filters}
    queue = _reading(harness.label_queue, call, by=by, share=(int(part[1]), int(part[2])), **chosen)
    if not queue.items:
        nothing = "Nothing is left to label there. For more, try --sample N, or a larger N."
        call.finish(queue, lambda _: say(nothing))
    if out:
        queue.write_to(out)
    done = f"Wrote {len(queue.items)} rows to {out}. Fill in the answers, and move it to goldens/."
    call.finish(queue, lambda _: say(done) if out else walk(call.workspace, queue))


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
        exported = _reading(harness.export, call, out, query, force=force)
        call.finish(exported, lambda result: say(f"Wrote {result.file}."))
    if not query:
        raise HarnessError('Give a query, such as "SHOW TABLES", or --out FILE.duckdb.')
    result = _reading(harness.sql, call, query)
    call.finish(result, present.audits.present_csv if as_csv else present.audits.present_rows)


def _reading(function: Callable[..., T], call: Call, *args: Any, **keywords: Any) -> T:
    """With progress, because the first command after an import reads every cassette."""
    from harness.cli.progress import counting

    with counting("folders read") as progress:
        return function(call.workspace, *args, **keywords, progress=progress)
