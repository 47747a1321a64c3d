"""Commands that make a workspace, read what it holds, and publish it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import harness
from harness.cli import present
from harness.cli.app import Call, command
from harness.cli.terminal import say


@command("init", "Start", "demo")
def init(
    call: Call,
    folder: Annotated[Path | None, Argument(metavar="[DIR]")] = None,
    empty: Annotated[bool, Option("--empty", help="Leave the starter out.")] = False,
) -> None:
    """Make a workspace. Files that are there already are kept."""
    call.finish(
        harness.init(call.folder / (folder or ""), empty=empty), present.replays.present_init
    )


@command("import", "Start", "deep-20-bench/docs/data")
def import_(call: Call, sources: Annotated[list[str], Argument(metavar="SOURCE...")]) -> None:
    """Turn Deep20Bench rounds into cassettes, from files, folders or a run's address."""
    from harness.cli.progress import counting

    with counting("files read") as progress:
        result = harness.import_rounds(call.workspace, sources, progress)
    call.finish(result, present.replays.present_import)


@command("same-subject", "Start", "thor")
def same_subject(call: Call, subject: str) -> None:
    """Keep a subject's rulings after an edit to its file."""
    result = harness.same_subject(call.workspace, subject)
    call.finish(
        result, lambda kept: say(f"{kept.rulings} rulings answer again. Commit {kept.file}.")
    )


@command("replay", "Replay", "baseline", "http")
def replay(
    call: Call, names: Annotated[list[str] | None, Argument(metavar="[RUN or ROUND]...")] = None
) -> None:
    """Play recordings again, and report where they diverge."""
    result = harness.replay(call.workspace, names or (), **call.pick("http"))
    call.finish(
        result, present.replays.present_replay, failed=result.diverged, finished=not result.cut_off
    )


@command("score", "Replay", "--json")
def score(
    call: Call, runs: Annotated[list[str] | None, Argument(metavar="[RUN]...")] = None
) -> None:
    """Show the leaderboard, with intervals and costs."""
    call.finish(harness.score(call.workspace, runs or ()), present.scores.present_leaderboard)


@command("show", "Replay", "baseline/ada-lovelace/1")
def show(
    call: Call,
    name: Annotated[str, Argument(metavar="ROUND")],
    raw: Annotated[bool, Option("--raw", help="Add the prompt and the raw replies.")] = False,
) -> None:
    """Print a round's transcript, with evidence and votes."""
    result = harness.show(call.workspace, name)
    call.finish(result, lambda shown: present.transcripts.present_transcript(shown, raw=raw))


@command("report", "Publish", "--out site", "out")
def report(call: Call) -> None:
    """Write the leaderboard, the audit and every round as HTML."""
    result = harness.write_report(call.workspace, **call.pick("out"))
    call.finish(result, lambda written: say(f"Report: {written.path}"))


@command("check", "Publish", "--http --max-wrong 0", "http max_wrong max_error_rate out")
def check(call: Call) -> None:
    """Replay, audit and report in one step: the gate for CI."""
    result = harness.check(
        call.workspace, **call.pick("http", "max_wrong", "max_error_rate", "out")
    )
    whole = not (result.replay.cut_off or result.missing)
    call.finish(result, present.replays.present_check, failed=result.failures, finished=whole)
