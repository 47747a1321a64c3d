"""The command that improves a model Guesser's prompt."""

from typing import Annotated

from typer import Option

import harness
from harness.cli.app import Invocation, command
from harness.cli.options import LIMITS, SOURCES, flag, value


@command(
    "optimize",
    "Iterate on a Guesser",
    "--guesser luna --stand-in --max-cost 5",
    f"{SOURCES} edition {LIMITS}",
    candidates=value(int, "--candidates N", "The most rewrites to try. Default: 20."),
    sample=value(int, "--sample N", "The dev subjects to choose on. Default: 30."),
    confirm=flag("--confirm", "Set the best prompt against the original, on test subjects."),
)
def optimize(
    call: Invocation,
    guesser: Annotated[str, Option(metavar="MODEL", help="A name in harness.toml.")],
) -> None:
    """Improve a model Guesser's prompt, with GEPA."""
    sourcing = call.take(harness.Sourcing)
    result = call.limited(harness.optimize, guesser, sourcing=sourcing, **call.options)
    call.finish(result, finished=result.finished)
