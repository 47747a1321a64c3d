"""Progress on standard error, shown only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout

from harness.progress import watching


@contextmanager
def status_line() -> Iterator[None]:
    """Show a spinner with whatever was last reported, from the first report on.

    A Guesser's prints go beside it, and so leave `--json` clean.
    """
    spinner = None

    def show(state: str) -> None:
        nonlocal spinner
        if not spinner:
            from rich.console import Console

            spinner = stack.enter_context(Console(stderr=True, markup=False).status(""))
        spinner.update(state)

    with redirect_stdout(sys.stderr), ExitStack() as stack:
        if sys.stderr.isatty():
            stack.enter_context(watching(show))
        yield
