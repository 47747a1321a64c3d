"""What all commands share: the workspace, `--json`, grouped help and exit statuses."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cached_property, partial
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TypeVar

import typer
from typer.core import TyperGroup

import harness
from harness.cli.help import JOBS, GroupedOptions, write_first_commands, write_other_commands
from harness.cli.options import SHARED, Declared
from harness.cli.progress import status_line
from harness.cli.terminal import show, warn
from harness.errors import HarnessError
from harness.phrases import dollars, renamed
from harness.progress import report
from harness.results import Block, Result, reworded

if TYPE_CHECKING:
    from harness.store.store import Store

Command = TypeVar("Command", bound=Callable[..., None])
T = TypeVar("T")
FAILED, BAD_INPUT, UNFINISHED = 1, 2, 3
_LIMITS = "max_cost", "jobs", "cluster", "command"

_jobs: dict[str, str] = {}
_examples: dict[str, str] = {}


class _ByJob(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        write_first_commands(formatter, _examples)
        write_other_commands(formatter, _jobs, self.commands)
        super().format_options(ctx, formatter)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write nothing, since `format_options` has listed the commands before the options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["command"] = ("harness", *args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except HarnessError as error:
            warn(f"Error: {error}")
            raise typer.Exit(BAD_INPUT) from None


app = typer.Typer(
    cls=_ByJob,
    no_args_is_help=True,
    # Rich help takes longer to import than a replay takes to run.
    rich_markup_mode=None,
    # Rich tracebacks can print local variables, and with them keys.
    pretty_exceptions_enable=False,
    epilog="Exit status: 0 done; 1 a check failed; 2 bad call or input; 3 unfinished, resumable.",
    context_settings={"help_option_names": ["-h", "--help"]},
)


runs_app = typer.Typer(rich_markup_mode=None, subcommand_metavar="[COMMAND [ARGS]...]")
app.add_typer(runs_app, name="runs")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"harness {harness.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    ctx: typer.Context,
    workspace: Annotated[
        Path,
        typer.Option("-C", metavar="WORKSPACE", help="Use this workspace.", show_default=False),
    ] = Path(os.curdir),
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Record, replay, audit and reuse the rulings of Twenty Questions benchmarks.

    A Guesser asks yes-or-no questions to find a hidden subject, and a panel of models answers
    them. `harness COMMAND --help` gives a command's options and an example.
    """
    ctx.obj = workspace


class Invocation:
    """One call of a command. `options` holds those that were given, as the library names them."""

    def __init__(self, folder: Path, given: dict[str, Any]) -> None:
        self.folder, self.as_json = folder, given.pop("as_json")
        values = {
            name.removeprefix("only_"): value for name, value in given.items() if value is not None
        }
        self._limits = {name: values.pop(name) for name in _LIMITS if name in values}
        self.options = values
        self.status = ExitStack()
        """This stack shows progress until it is closed, so close it before printing."""

    @cached_property
    def workspace(self) -> "harness.Workspace":
        return harness.Workspace(self.folder)

    @cached_property
    def _store(self) -> "Store":
        return self.workspace.store()

    def named(self, text: str) -> str:
        """Add the model's name after each imported run's id, which says nothing of its model."""

        def with_model(run: str, rest: str) -> str:
            if self._store.has_run(run):
                label = self._store.model_of(run)
            else:
                label = "removed" if rest and run in self._store.removed() else None
            return f"{run}{rest} [{label}]" if label else run + rest

        return renamed(text, with_model) if "workspace" in vars(self) else text

    def with_subject_names(self, text: str) -> str:
        return self.workspace.with_subject_names(text) if "workspace" in vars(self) else text

    def show(self, blocks: Iterable[Block]) -> None:
        show((reworded(block, self.with_subject_names) for block in blocks), self.named)

    def take(self, options: Callable[..., T]) -> T:
        """Remove a dataclass's fields from `self.options`, and return an instance made of them."""
        names = signature(options).parameters.keys() & self.options.keys()
        return options(**{name: self.options.pop(name) for name in names})

    def limited(self, function: Callable[..., T], *args: Any, **keywords: Any) -> T:
        """Call a function that may spend, under the limits that were given."""

        def progress(done: int, planned: int, spent: float | None) -> None:
            report(f"{done:,} of {planned:,} done, spent: {dollars(spent)}")

        limits = harness.Limits(**self._limits, progress=progress, survives_interrupt=True)
        return function(self.workspace, *args, **keywords, limits=limits)

    def finish(
        self,
        result: Result,
        blocks: Iterable[Block] | None = None,
        *,
        failed: object = False,
        finished: object = True,
    ) -> NoReturn:
        """Print a result and the files that it had to leave out, and exit.

        `blocks` is for a command whose options change what its result says.
        """
        self.status.close()
        if self.as_json:
            from pydantic_core import to_json

            # ASCII and bytes, so that neither the locale nor the platform changes the output.
            typer.echo(to_json(result, indent=2, ensure_ascii=True, inf_nan_mode="null"))
        else:
            self.show(result.blocks() if blocks is None else blocks)
        problems = getattr(result, "problems", ())
        for line in (*getattr(result, "tracebacks", ()), *(f"Error: {p}" for p in problems)):
            warn(line)
        status = BAD_INPUT if problems else 0 if finished else UNFINISHED
        raise typer.Exit(FAILED if failed else status)


def command(
    name: str, job: str, example: str, shared: str = "", **own: Declared
) -> Callable[[Command], Command]:
    """Register a function that takes an `Invocation`, and then the options that it reads itself.

    The others are in `Invocation.options`, so that their defaults are set only in the library:
    `shared` names some of `options.SHARED`, and `own` declares more. A name such as `runs hide`
    is a command under `runs`. `job` is the heading that `--help` lists it under, and `example`
    gives the arguments of its example.
    """
    assert job in JOBS
    example = f"harness {name} {example}".strip()
    group, _, own_name = name.rpartition(" ")
    if not group:
        _jobs[name], _examples[name] = job, example
    common = own | {option: SHARED[option] for option in (*shared.split(), "as_json")}

    def register(function: Command) -> Command:
        def run(ctx: typer.Context, **given: Any) -> None:
            if not ctx.invoked_subcommand:
                values = {option: given.pop(option) for option in common}
                values["as_json"] |= bool(ctx.parent and ctx.parent.params.get("as_json"))
                values["command"] = ctx.meta["command"]
                with (call := Invocation(ctx.obj, values)).status as status:
                    status.enter_context(status_line())
                    try:
                        function(call, **given)
                    except HarnessError as error:
                        raise HarnessError(call.with_subject_names(str(error))) from None

        keyword = partial(Parameter, kind=Parameter.KEYWORD_ONLY)
        first, *read = signature(function).parameters.values()
        added = (
            keyword(n, annotation=kind, default=default) for n, (kind, default) in common.items()
        )
        parameters = [first.replace(name="ctx", annotation=typer.Context), *read, *added]
        vars(run)["__signature__"] = Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        texts: dict[str, Any] = {"help": function.__doc__, "epilog": f"Example: {example}"}
        if name == "runs":
            runs_app.callback(invoke_without_command=True, **texts)(run)
        else:
            (runs_app if group else app).command(own_name, cls=GroupedOptions, **texts)(run)
        return function

    return register
