"""The command that says where a Guesser's questions go."""

from typing import Annotated

import typer

import harness
from harness.cli import completion
from harness.cli.app import Invocation, command
from harness.cli.options import flag

Runs = Annotated[list[str] | None, typer.Argument(metavar="RUN", autocompletion=completion.runs)]
_STAND_IN = flag("--stand-in", "Let that model find guesses that ignored an answer.")


@command(
    "explain",
    "Iterate on a Guesser",
    "baseline",
    "subjects split only_max_cost jobs",
    stand_in=_STAND_IN,
)
def explain(
    call: Invocation,
    runs: Runs = None,
    by_subject: Annotated[bool, typer.Option("--by-subject", help="Add each subject.")] = False,
) -> None:
    """Show where a run's questions go, and its largest losses."""
    result = call.limited(harness.explain, runs or (), **call.options)
    finished = not result.contradictions or result.contradictions.finished
    call.finish(result, result.blocks(by_subject), finished=finished)
