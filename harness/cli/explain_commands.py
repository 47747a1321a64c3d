"""The command that says where a Guesser's questions go."""

from typing import Annotated

import typer

import harness
from harness.cli import completion
from harness.cli.app import Call, command

Runs = Annotated[
    list[str] | None, typer.Argument(metavar="[RUN]...", autocompletion=completion.runs)
]


@command("explain", "Iterate on a Guesser", "baseline", "subjects split")
def explain(
    call: Call,
    runs: Runs = None,
    by_subject: Annotated[bool, typer.Option("--by-subject", help="Add each subject.")] = False,
) -> None:
    """Show where a run's questions go, and its largest losses."""
    result = harness.explain(call.workspace, runs or (), **call.options)
    call.finish(result, result.blocks(by_subject))
