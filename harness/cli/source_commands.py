"""Commands that show the Guesser that a run played."""

from typing import Annotated

import typer

import harness
from harness.cli import completion, present
from harness.cli.app import Call, command
from harness.cli.run_commands import JOB, RunName


@command("runs source", JOB, "mine guesser.py")
def source(
    call: Call,
    run: RunName,
    file: Annotated[str | None, typer.Argument(help="Print only this file.")] = None,
) -> None:
    """Print the Guesser that a run played."""
    call.finish(harness.guesser_source(call.workspace, run, file), present.sources.present_source)


@command("runs diff", JOB, "mine bold")
def diff(
    call: Call,
    a: Annotated[str, typer.Argument(metavar="A", autocompletion=completion.runs)],
    b: Annotated[str, typer.Argument(metavar="B", autocompletion=completion.runs)],
) -> None:
    """Show how two runs' Guessers differ."""
    call.finish(harness.diff_guessers(call.workspace, a, b), present.sources.present_diff)
