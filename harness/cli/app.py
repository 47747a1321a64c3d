"""What all commands share: the workspace, `--json`, grouped help and exit statuses."""

import os
from collections.abc import Callable, Iterable
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar

import typer
from typer.core import TyperGroup

from harness.cli.terminal import warn
from harness.errors import HarnessError

Command = TypeVar("Command", bound=Callable[..., None])
Result = TypeVar("Result")
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]

JOBS = ("Start", "Replay", "Record", "Audit the Oracle", "Iterate on a Guesser", "Publish")
_examples: dict[str, dict[str, str]] = {job: {} for job in JOBS}


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    UNFINISHED = 3


def unless_unfinished(finished: bool) -> Status:
    return Status.DONE if finished else Status.UNFINISHED


class _ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, examples in _examples.items():
            with formatter.section(job):
                for name, example in examples.items():
                    summary = self.commands[name].get_short_help_str(limit=120)
                    formatter.write(f"  {name:<9} {summary}\n  {'':<9}   $ {example}\n")

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except HarnessError as error:
            warn(f"Error: {error}")
            raise typer.Exit(Status.BAD_INPUT) from None


app = typer.Typer(
    cls=_ByJob,
    add_completion=False,
    no_args_is_help=True,
    # Rich help takes longer to import than a replay takes to run.
    rich_markup_mode=None,
    # Rich tracebacks can print local variables, and with them keys.
    pretty_exceptions_enable=False,
    epilog="Exit status: 0 done; 1 a check failed; 2 bad call or input; 3 unfinished, resumable.",
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _options(
    ctx: typer.Context,
    workspace: Annotated[
        Path,
        typer.Option("-C", metavar="WORKSPACE", help="Use this workspace.", show_default=False),
    ] = Path(os.curdir),
) -> None:
    """Record, replay, audit and reuse the rulings of Twenty Questions benchmarks."""
    ctx.obj = workspace


def command(name: str, job: str, example: str) -> Callable[[Command], Command]:
    example = f"harness {name} {example}".strip()
    _examples[job][name] = example
    return app.command(name, epilog=f"Example: {example}")


def finish(
    result: Result,
    present: Callable[[Result], None],
    as_json: bool,
    status: Status = Status.DONE,
) -> NoReturn:
    """Print a result and the files that it had to leave out, and exit."""
    if as_json:
        from pydantic_core import to_json

        # ASCII and bytes, so that neither the locale nor the platform changes the output.
        typer.echo(to_json(result, indent=2, ensure_ascii=True, inf_nan_mode="null"))
    else:
        present(result)
    for traceback in getattr(result, "tracebacks", ()):
        warn(traceback)
    problems: Iterable[object] = getattr(result, "problems", ())
    for problem in problems:
        warn(f"Error: {problem}")
    raise typer.Exit(Status.BAD_INPUT if problems and status != Status.FAILED else status)
