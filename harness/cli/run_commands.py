"""Commands that compare, list and tidy runs."""

from typing import TYPE_CHECKING, Annotated

import typer

import harness
from harness.cli import completion
from harness.cli.app import Invocation, command
from harness.errors import HarnessError
from harness.phrases import inert

if TYPE_CHECKING:
    from harness.commands.runs import Removal

JOB = "Iterate on a Guesser"
RunName = Annotated[str, typer.Argument(metavar="RUN", autocompletion=completion.runs)]


@command("compare", JOB, "baseline mine")
def compare(
    call: Invocation,
    a: Annotated[str, typer.Argument(metavar="A", autocompletion=completion.runs)],
    others: Annotated[
        list[str] | None, typer.Argument(metavar="B...", autocompletion=completion.runs)
    ] = None,
    gain: Annotated[
        float | None,
        typer.Option(metavar="QUESTIONS", help="Price the rounds that show this gain over A."),
    ] = None,
) -> None:
    """Show the paired difference of runs, each B minus A."""
    if gain is not None:
        if others:
            raise HarnessError("--gain takes one run: the one to be beaten.")
        call.finish(harness.price_gain(call.workspace, a, gain))
    result = harness.compare_several(call.workspace, a, others or [])
    if len(others or []) == 1:
        call.finish(result.comparisons[0])
    call.finish(result)


@command("runs", JOB, "hide mine")
def runs(call: Invocation) -> None:
    """List runs, or note, hide or remove one."""
    call.finish(harness.runs(call.workspace))


@command("runs note", JOB, 'mine "Asks about the century first"')
def note(call: Invocation, run: RunName, text: str) -> None:
    """Replace a run's note. An empty text removes it."""
    call.finish(harness.note_run(call.workspace, run, text))


@command("runs hide", JOB, "mine")
def hide(call: Invocation, run: RunName) -> None:
    """Take a run off boards, reports and gates."""
    call.finish(harness.hide_run(call.workspace, run))


@command("runs unhide", JOB, "mine")
def unhide(call: Invocation, run: RunName) -> None:
    """Bring a hidden run back."""
    call.finish(harness.unhide_run(call.workspace, run))


@command("runs rm", JOB, "mine")
def remove(
    call: Invocation,
    run: RunName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. Name it in full.")] = False,
) -> None:
    """Delete a run, and keep the rulings that it paid for."""

    def confirm(removal: "Removal") -> bool:
        call.status.close()
        try:
            return typer.confirm(inert(call.named(removal.question)), err=True)
        except typer.Abort:
            raise HarnessError("Nothing was removed. In a script, pass --yes.") from None

    result = harness.remove_run(call.workspace, run, None if yes else confirm)
    call.finish(result)


@command("runs source", JOB, "mine guesser.py")
def source(
    call: Invocation,
    run: RunName,
    file: Annotated[str | None, typer.Argument(help="Print only this file.")] = None,
) -> None:
    """Print the Guesser that a run played."""
    call.finish(harness.guesser_source(call.workspace, run, file))


@command("runs diff", JOB, "mine bold")
def diff(
    call: Invocation,
    a: Annotated[str, typer.Argument(metavar="A", autocompletion=completion.runs)],
    b: Annotated[str, typer.Argument(metavar="B", autocompletion=completion.runs)],
) -> None:
    """Show how two runs' Guessers differ."""
    call.finish(harness.diff_guessers(call.workspace, a, b))
