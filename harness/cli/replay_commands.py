"""Commands that make a workspace and read what it holds."""

from pathlib import Path
from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.cli.app import AsJson, Status, command, finish


@command("init", "Start", "demo")
def init(
    ctx: typer.Context,
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]")] = None,
    empty: Annotated[bool, typer.Option("--empty", help="Leave the starter out.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a workspace. Files that are there already are kept."""
    from harness.cli.present.imports import present_init

    finish(harness.init(ctx.obj / (folder or ""), empty=empty), present_init, as_json)


@command("import", "Start", "deep-20-bench/docs/data")
def import_(
    ctx: typer.Context,
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Files, folders or a run's address.")
    ],
    as_json: AsJson = False,
) -> None:
    """Turn Deep20Bench rounds into cassettes."""
    from harness.cli.present.imports import present_import
    from harness.cli.progress import counting

    with counting("files read") as progress:
        result = harness.import_rounds(harness.Workspace(ctx.obj), sources, progress)
    finish(result, present_import, as_json)


@command("replay", "Replay", "baseline")
def replay(
    ctx: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[RUN or ROUND]...")] = None,
    http: options.Http = False,
    as_json: AsJson = False,
) -> None:
    """Play recordings again, and report where they diverge."""
    from harness.cli.present.replays import present_replay

    result = harness.replay(harness.Workspace(ctx.obj), names or (), http=http)
    status = (
        Status.FAILED if result.diverged else Status.UNFINISHED if result.cut_off else Status.DONE
    )
    finish(result, present_replay, as_json, status)


@command("score", "Replay", "--json")
def score(
    ctx: typer.Context,
    runs: Annotated[list[str] | None, typer.Argument(metavar="[RUN]...")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the leaderboard, with intervals and costs."""
    from harness.cli.present.scores import present_leaderboard

    finish(harness.score(harness.Workspace(ctx.obj), runs or ()), present_leaderboard, as_json)


@command("show", "Replay", "baseline/ada-lovelace/1")
def show(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="ROUND")],
    raw: Annotated[bool, typer.Option("--raw", help="Add the prompt and the raw replies.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a round's transcript, with evidence and votes."""
    from harness.cli.present.transcripts import present_transcript

    result = harness.show(harness.Workspace(ctx.obj), name)
    finish(result, lambda transcript: present_transcript(transcript, raw=raw), as_json)
