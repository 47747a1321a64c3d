"""Commands that make a workspace, read what it holds, and publish it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import harness
from harness.cli import completion
from harness.cli.app import Invocation, command
from harness.errors import HarnessError


@command("init", "Start", "demo")
def init(
    call: Invocation,
    folder: Annotated[Path | None, Argument(metavar="[DIR]")] = None,
    empty: Annotated[bool, Option("--empty", help="Leave the starter out.")] = False,
    pack: Annotated[bool, Option("--pack", help="Add 300 subjects, with splits.")] = False,
    ci: Annotated[bool, Option("--ci", help="Add a GitHub Actions workflow for check.")] = False,
) -> None:
    """Make a workspace. Files that are there already are kept."""
    call.finish(harness.init(call.folder / (folder or ""), empty=empty, pack=pack, ci=ci))


@command("import", "Start", "deep-20-bench/docs/data")
def import_(call: Invocation, sources: Annotated[list[str], Argument(metavar="SOURCE...")]) -> None:
    """Turn Deep20Bench rounds into cassettes, from files, folders or an address."""
    call.finish(harness.import_rounds(call.workspace, sources))


@command("same-subject", "Start", "thor")
def same_subject(
    call: Invocation, names: Annotated[list[str], Argument(metavar="SUBJECT...")]
) -> None:
    """Keep subjects' rulings after an edit to their files."""
    call.finish(harness.same_subject(call.workspace, names))


@command("replay", "Replay", "baseline", "http split")
def replay(
    call: Invocation,
    names: Annotated[
        list[str] | None, Argument(metavar="[RUN or ROUND]...", autocompletion=completion.rounds)
    ] = None,
) -> None:
    """Play recordings again, and report where they diverge."""
    result = harness.replay(call.workspace, names or (), **call.options)
    call.finish(result, failed=result.diverged, finished=not result.cut_off)


@command("score", "Replay", "--json")
def score(
    call: Invocation,
    runs: Annotated[
        list[str] | None, Argument(metavar="[RUN]...", autocompletion=completion.runs)
    ] = None,
) -> None:
    """Show the leaderboard, with intervals and costs."""
    call.finish(harness.score(call.workspace, runs or ()))


@command("show", "Replay", "baseline/ada-lovelace/1")
def show(
    call: Invocation,
    name: Annotated[str, Argument(metavar="ROUND[#TURN]", autocompletion=completion.rounds)],
    raw: Annotated[bool, Option("--raw", help="Add the prompt and the raw replies.")] = False,
    brief: Annotated[bool, Option("--brief", help="One line a turn.")] = False,
) -> None:
    """Print a round or one turn, with evidence and votes."""
    if raw and brief:
        raise HarnessError("Give --raw or --brief, not both.")
    result = harness.show(call.workspace, name)
    call.finish(result, result.blocks(raw, brief))


@command("search", "Replay", '"born before" --subject ada-lovelace', "subjects split only_edition")
def search(
    call: Invocation,
    words: Annotated[list[str] | None, Argument(metavar="[WORD]...")] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="Questions to print.")] = 20,
    sources: Annotated[bool, Option("--sources", help="List every ruling's id.")] = False,
) -> None:
    """Find recorded questions, with every answer that each got."""
    result = harness.search(call.workspace, " ".join(words or ()), **call.options)
    call.finish(result, result.blocks(limit, sources))


@command("report", "Publish", "--out site", "out")
def report(call: Invocation) -> None:
    """Write the leaderboard, the audit and every round as HTML."""
    call.finish(harness.write_report(call.workspace, **call.options))


@command("check", "Publish", "--http --max-wrong 0", "http max_wrong max_error_rate out")
def check(call: Invocation) -> None:
    """Replay, audit and report in one step: the gate for CI."""
    result = harness.check(call.workspace, **call.options)
    call.finish(result, failed=result.failures, finished=result.finished)
