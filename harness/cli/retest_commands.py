"""Commands that take a second look at recorded rulings."""

from typing import Annotated

from typer import Option

import harness
from harness.cli import present
from harness.cli.app import Call, command
from harness.cli.audit_commands import AUDIT
from harness.cli.options import FILTERS, LIMITS
from harness.cli.terminal import warn


@command("retest", AUDIT, "--panel strict --from-evidence --max-broke 0", f"{FILTERS} {LIMITS}")
def retest(
    call: Call,
    panels: Annotated[
        list[str],
        Option(
            "--panel", metavar="NAME", help="[panels.NAME] in harness.toml. Repeat it for more."
        ),
    ],
    from_evidence: Annotated[
        bool, Option("--from-evidence", help="Keep the recorded Oracle, and only review it again.")
    ] = False,
    suspects: Annotated[
        int | None, Option(metavar="N", min=1, help="The top suspects, not what goldens cover.")
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", min=1, help="Random questions, not what goldens cover.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Chooses the sample.")] = 0,
    max_broke: Annotated[
        int | None, Option(metavar="N", min=0, help="Fail if a panel breaks more than N rulings.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the likely cost, and stop.")] = False,
) -> None:
    """Put recorded questions to a candidate panel: what does it fix, and break?"""
    result = call.limited(
        harness.retest,
        panels,
        from_evidence=from_evidence,
        suspects=suspects,
        sample=sample,
        seed=seed,
        max_broke=max_broke,
        dry_run=dry_run,
        announce=warn,
        **call.filters,
    )
    # A dry run has done its job, but a gate must not pass on rulings that nobody asked about.
    finished = result.finished or (dry_run and max_broke is None)
    presenter = present.retests.present_dry_run if dry_run else present.retests.present_retested
    call.finish(result, presenter, failed=result.failures, finished=finished)


@command("verify", AUDIT, "--subject Thor", FILTERS)
def verify(
    call: Call,
    allow_hosts: Annotated[
        list[str] | None,
        Option("--allow-host", metavar="HOST", help="Fetch from this private host too."),
    ] = None,
    retry: Annotated[
        bool, Option("--retry", help="Also fetch pages whose failure may have passed.")
    ] = False,
    again: Annotated[bool, Option("--again", help="Fetch every page again.")] = False,
) -> None:
    """Look for the quotes that rulings cite on their pages."""
    from harness.cli.progress import playing

    with playing() as progress:
        result = harness.verify(
            call.workspace,
            allow_hosts=allow_hosts or (),
            retry=retry,
            again=again,
            progress=lambda done, pages: progress(done, pages, 0),
            **call.filters,
        )
    call.finish(result, present.quotes.present_verified, finished=not result.unchecked)
