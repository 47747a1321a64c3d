"""Tables and wrapped text, through rich with its markup turned off."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from harness.phrases import inert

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
    """Print a table. A column whose heading starts with `>` is aligned right."""
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column in columns:
        heading, right = text(column.removeprefix(">")), column.startswith(">")
        grid.add_column(heading, justify="right" if right else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(text("" if cell is None else cell) for cell in row))
    out = console()
    if title:
        out.print(text(title, "bold"))
    out.print(grid)
    out.print()
