"""Tables and wrapped text, through rich with its markup turned off."""

import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from harness.cli.terminal import show
from harness.phrases import inert
from harness.results import Table

ANSWER_STYLES = {
    "YES": "bold green",
    "RATHER_YES": "green",
    "NO": "bold red",
    "RATHER_NO": "red",
    "UNKNOWN": "bold yellow",
}


def console(*, stderr: bool = False) -> Console:
    # A pipe has no width, and folding a name in two there would defeat grep.
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    width = 2000 if piped else None
    return Console(markup=False, emoji=False, highlight=False, stderr=stderr, width=width)


def text(value: object, style: str = "") -> Text:
    return Text(inert(value), style)


def indented(value: object, indent: int, style: str = "") -> None:
    line = value if isinstance(value, Text) else text(value, style)
    console().print(Padding(line, (0, 0, 0, indent), expand=False))


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    show([Table(title, columns, list(rows))])
