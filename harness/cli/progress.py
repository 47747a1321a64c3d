"""Progress on standard error, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

from rich import progress as bars

from harness.cli.tables import console
from harness.phrases import dollars


def _progress(*columns: bars.ProgressColumn) -> bars.Progress:
    out = console(stderr=True)
    return bars.Progress(*columns, console=out, transient=True, disable=not out.is_terminal)


@contextmanager
def counting(what: str) -> Iterator[Callable[[], None]]:
    with _progress(
        bars.SpinnerColumn(), bars.TextColumn(f"{{task.completed:,.0f}} {what}")
    ) as progress:
        task = progress.add_task("")
        yield lambda: progress.advance(task)


@contextmanager
def playing() -> Iterator[Callable[[int, int, float | None], None]]:
    """A bar with the spend. A Guesser's prints go beside it, and leave `--json` clean."""
    columns = (
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.description}"),
        bars.TimeElapsedColumn(),
    )
    with redirect_stdout(sys.stderr), _progress(*columns) as progress:
        task = progress.add_task("", total=None)

        def update(done: int, planned: int, spent: float | None) -> None:
            if not progress.disable:
                spend = f"spent: {dollars(spent)}"
                progress.update(task, completed=done, total=planned, description=spend)

        yield update
