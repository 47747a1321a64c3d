"""Blocks, laid out for a terminal. Whatever a model wrote is printed, and never obeyed."""

import re
import shutil
import sys
from collections.abc import Callable, Iterable
from itertools import zip_longest
from textwrap import wrap

import typer

from harness.phrases import inert
from harness.results import Block, Line, RunId, Table, Verbatim

_COLOURS = {"good": "green", "caution": "yellow", "bad": "red"}
_ANSWER_COLOURS = {"YES": "green", "NO": "red", "UNKNOWN": "yellow"}
_ANSWER = re.compile(r"\b((?:RATHER_)?(?:YES|NO|UNKNOWN))\b")
_GAP = "  "


def show(blocks: Iterable[Block], named: Callable[[str], str] = str) -> None:
    """Print blocks. `named` adds the models of the imported runs that a text mentions."""
    # A pipe has no width, and folding a name in two there would defeat grep.
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for block in blocks:
        if isinstance(block, Table):
            typer.echo(_table(block, room, named))
        else:
            typer.echo(_line(Line(block) if isinstance(block, str) else block, room, named))


def warn(text: object) -> None:
    typer.echo(inert(text), err=True)


def _line(line: Line, room: int, named: Callable[[str], str]) -> str:
    text = inert(line.text if isinstance(line, Verbatim) else named(line.text))
    if line.indent:
        text = "\n".join(" " * line.indent + part for part in _folded(text, room - line.indent))
    return "".join(
        typer.style(
            part,
            fg=_ANSWER_COLOURS.get(part.removeprefix("RATHER_"), _COLOURS.get(line.tone)),
            bold=line.tone == "strong",
            dim=line.tone == "quiet",
        )
        for part in _ANSWER.split(text)
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _folded(text: str, width: int) -> list[str]:
    lines = text.expandtabs().split("\n")
    fitted = ([line] if _width(line) <= width else wrap(line, max(width, 1)) for line in lines)
    return [part for parts in fitted for part in parts] or [""]


def _table(table: Table, room: int, named: Callable[[str], str]) -> str:
    """Lay out a table. Rich is not used, since it is too slow for the result of a query."""
    headings = (
        named(column).replace(" [", "\n[") if isinstance(column, RunId) else column
        for column in table.columns
    )
    texts = [[inert(heading.removeprefix(">")) for heading in headings]]
    for row in table.rows:
        cells = (named(cell) if isinstance(cell, RunId) else cell for cell in row)
        texts.append(["" if cell is None else inert(cell) for cell in cells])
    gaps = len(_GAP) * (len(table.columns) - 1)
    widths = _widths(line for row in texts for line in _lines(row, room))
    if table.remarks and sum(widths) + gaps > room:
        return _table(_stacked(table), room, named)
    # The widest columns give way, and their cells are folded.
    most = max(widths)
    while most > 1 and sum(min(width, most) for width in widths) + gaps > room:
        most -= 1
    head, *body = (_lines(row, most) for row in texts)
    lines = [*head, *(line for row in body for line in row)]
    widths = _widths(lines)
    printed = [_GAP.join(map(_padded, line, widths, table.columns)).rstrip() for line in lines]
    printed.insert(len(head), "─" * (sum(widths) + gaps))
    title = [typer.style(inert(table.title), bold=True)] if table.title else []
    return "\n".join([*title, *printed, ""])


def _stacked(table: Table) -> Table:
    """Move the remarks under each row's id to make room, since a folded id cannot be copied."""
    rows = []
    for row in table.rows:
        cells = dict(zip(table.columns, row, strict=True))
        first = filter(None, map(cells.pop, (table.columns[0], *table.remarks)))
        rows.append(["\n  ".join(map(str, first)), *cells.values()])
    return Table(
        table.title, [column for column in table.columns if column not in table.remarks], rows
    )


def _lines(row: list[str], width: int) -> list[tuple[str, ...]]:
    return list(zip_longest(*(_folded(cell, width) for cell in row), fillvalue=""))


def _widths(lines: Iterable[tuple[str, ...]]) -> list[int]:
    return [max(map(_width, column)) for column in zip_longest(*lines, fillvalue="")]


def _padded(cell: str, width: int, column: str) -> str:
    gap = " " * (width - _width(cell))
    return gap + cell if column.startswith(">") else cell + gap
