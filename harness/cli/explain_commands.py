"""The command that says where a Guesser's questions go."""

from typing import Annotated

import typer

import harness
from harness.cli import completion
from harness.cli.app import Call, command

Runs = Annotated[
    list[str] | None, typer.Argument(metavar="[RUN]...", autocompletion=completion.runs)
]


@command("explain", "Iterate on a Guesser", "baseline")
def explain(call: Call, runs: Runs = None) -> None:
    """Show where a run's questions go, and its largest losses."""
    call.finish(harness.explain(call.workspace, runs or (), **call.options))
