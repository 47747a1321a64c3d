"""Tables and wrapped text, through rich with its markup turned off."""

import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from harness.phrases import inert

ANSWER_STYLES = {
    "YES": "bold green",
    "RATHER_YES": "green",
    "NO": "bold red",
    "RATHER_NO": "red",
    "UNKNOWN": "bold yellow",
}
_MANY_ROWS = 20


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
    out = console()
    cells = [[inert("" if cell is None else cell) for cell in row] for row in rows]
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column in columns:
        heading, right = text(column.removeprefix(">")), column.startswith(">")
        grid.add_column(heading, justify="right" if right else "left", overflow="fold")
    # Rich takes a millisecond for every few rows, which only those that must fold are worth.
    body = _unfolded(grid, cells, out.width) if len(cells) > _MANY_ROWS else ""
    for row in () if body else cells:
        grid.add_row(*map(Text, row))
    if title:
        out.print(text(title, "bold"))
    out.print(grid)
    out.file.write(body)
    out.print()


def _unfolded(grid: Table, cells: list[list[str]], room: int) -> str:
    """The rows as plain lines, with the grid's columns widened to match. Empty if unsure."""
    split = ([cell.split("\n") for cell in row] for row in cells)
    lines = [line for row in split for line in zip_longest(*row, fillvalue="")]
    headings = [str(column.header) for column in grid.columns]
    widths = [max(map(cell_len, own)) for own in zip_longest(headings, *lines, fillvalue="")]
    has_tabs = any("\t" in cell for row in cells for cell in row)
    if has_tabs or sum(widths) + 2 * (len(widths) - 1) > room:
        return ""
    for column, width in zip(grid.columns, widths, strict=True):
        column.header = Text(_padded(str(column.header), width, column))
    return "".join("  ".join(map(_padded, line, widths, grid.columns)) + "\n" for line in lines)


def _padded(cell: str, width: int, column: Column) -> str:
    gap = " " * (width - cell_len(cell))
    return gap + cell if column.justify == "right" else cell + gap
