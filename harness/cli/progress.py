"""Progress on standard error, shown only on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from itertools import count
from typing import TYPE_CHECKING

from harness.phrases import dollars
from harness.progress import report, watching

if TYPE_CHECKING:
    from rich.status import Status


class StatusLine(ExitStack):
    """A spinner with whatever was last reported. It appears at the first report."""

    def __init__(self) -> None:
        super().__init__()
        self._status: Status | None = None
        if sys.stderr.isatty():
            self.enter_context(watching(self._show))

    def _show(self, state: str) -> None:
        if not self._status:
            from harness.cli.tables import console

            self._status = self.enter_context(console(stderr=True).status(""))
        self._status.update(state)


@contextmanager
def counting(what: str) -> Iterator[Callable[[], None]]:
    done = count(1)
    yield lambda: report(f"{next(done):,} {what}")


@contextmanager
def playing() -> Iterator[Callable[[int, int, float | None], None]]:
    """A bar with the spend. A Guesser's prints go beside it, and leave `--json` clean."""
    with redirect_stdout(sys.stderr):
        if not sys.stderr.isatty():
            yield lambda done, planned, spent: None
            return
        from rich import progress as bars

        from harness.cli.tables import console

        bar = bars.Progress(
            bars.BarColumn(),
            bars.TextColumn("{task.description}"),
            bars.TimeElapsedColumn(),
            console=console(stderr=True),
            transient=True,
        )
        task = bar.add_task("", total=None)

        def update(done: int, planned: int, spent: float | None) -> None:
            state = f"{done:,}/{planned:,} spent: {dollars(spent)}"
            bar.update(task, completed=done, total=planned, description=state)

        with bar, watching(lambda state: bar.update(task, description=state)):
            yield update
