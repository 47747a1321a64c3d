"""Commands whose results are for others: the report, and the gate."""

from pathlib import Path
from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.cli.app import AsJson, Status, command, finish, unless_unfinished
from harness.cli.terminal import say

Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="PATH", help="A folder or .html file. Default: report/."),
]


@command("report", "Publish", "--out site")
def report(ctx: typer.Context, out: Out = None, as_json: AsJson = False) -> None:
    """Write the leaderboard, the audit and every round as HTML."""
    result = harness.write_report(harness.Workspace(ctx.obj), out)
    finish(result, lambda written: say(f"Report: {written.path}"), as_json)


@command("check", "Publish", "--http --max-wrong 0")
def check(
    ctx: typer.Context,
    http: options.Http = False,
    max_wrong: options.MaxWrong = None,
    max_error_rate: options.MaxErrorRate = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Replay, audit and report in one step: the gate for CI."""
    from harness.cli.present.checks import present_check

    result = harness.check(
        harness.Workspace(ctx.obj),
        http=http,
        max_wrong=max_wrong,
        max_error_rate=max_error_rate,
        out=out,
    )
    whole = not (result.replay.cut_off or result.missing)
    status = Status.FAILED if result.failures else unless_unfinished(whole)
    finish(result, present_check, as_json, status)
