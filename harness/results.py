"""What a command returns, and the blocks in which it says so.

A result words itself once, in `Result.blocks`. The terminal, notebooks and the report only lay
those blocks out.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, ClassVar, Literal

from harness.errors import HarnessError
from harness.phrases import inert, plural

_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 120
_REPR_CHARACTERS = 400

Tone = Literal["plain", "strong", "quiet", "good", "caution", "bad"]


@dataclass(frozen=True)
class Line:
    """A sentence of ours. A layout may explain its terms, and name an imported run's model.

    A terminal folds an indented line to fit, and leaves any other whole.
    """

    text: str
    tone: Tone = "plain"
    indent: int = 0


class Verbatim(Line):
    """A model's or a user's words, or a command to copy. A layout adds nothing to them."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    """A heading that starts with `>` is that of a column of figures, which are aligned right."""
    rows: Sequence[Sequence[object]]
    remarks: Sequence[str] = ()
    """The columns that a narrow layout may put under the first."""


class RunId(str):
    """A cell that names a run. A layout may add its model, or link it."""


class SubjectId(str):
    """A cell that names a subject. A layout may show its full name."""


Block = str | Line | Table
"""A string is a plain `Line`, and an empty one parts two paragraphs."""


def reworded(block: Block, reword: Callable[[str], str]) -> Block:
    """Return a block with our own texts reworded. In verbatim text, only a label is ours."""
    if isinstance(block, Verbatim):
        label, colon, words = block.text.partition(": ")
        is_label = colon and label.split() == [label]
        return dataclasses.replace(block, text=reword(label) + colon + words) if is_label else block
    if isinstance(block, Line):
        return dataclasses.replace(block, text=reword(block.text))
    if isinstance(block, str):
        return reword(block)
    rows = [
        [reword(str(cell)) if type(cell) in (str, SubjectId) else cell for cell in row]
        for row in block.rows
    ]
    columns = list(map(reword, block.columns))
    return dataclasses.replace(block, title=reword(block.title), columns=columns, rows=rows)


class Result:
    """A base for dataclasses. `TABLE` names the field that holds the main rows, if one does."""

    TABLE: ClassVar[str | None] = None
    # A slot keeps this out of the result's fields, its JSON and its pickle.
    __slots__ = ("_reword",)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def reword_in_notebooks(self, reword: Callable[[str], str]) -> None:
        """Have a notebook add what only the workspace knows, as the terminal does."""
        object.__setattr__(self, "_reword", reword)

    def __init_subclass__(cls) -> None:
        # `@dataclass` keeps a `__repr__` only if the class itself has one.
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        fields = ", ".join(
            f"{name}={_brief(value)}"
            for name, value in vars(self).items()
            if value not in ([], {}, ())
        )
        return f"<{type(self).__name__} {_cut(fields, _REPR_CHARACTERS)}>"

    def blocks(self) -> Iterator[Block]:
        """Yield what the result says to a reader. A subclass may add options with defaults."""
        yield Verbatim(repr(self))

    def to_dicts(self, field: str | None = None) -> list[dict[str, Any]]:
        """Return the main rows, or another field's, as plain values for any data frame library."""
        from pydantic_core import to_jsonable_python

        name = field or self.TABLE
        if name and not isinstance(getattr(self, name, None), list):
            lists = ", ".join(key for key, value in vars(self).items() if isinstance(value, list))
            raise HarnessError(f'{type(self).__name__} has no table "{name}". It has: {lists}.')
        rows = to_jsonable_python(getattr(self, name) if name else [self], fallback=str)
        return [row if isinstance(row, dict) else {str(name): row} for row in rows]

    def to_pandas(self, field: str | None = None) -> Any:
        try:
            import pandas
        except ModuleNotFoundError:
            raise HarnessError("to_pandas() needs pandas. Install it, or use to_dicts().") from None
        return pandas.DataFrame(self.to_dicts(field))

    def _repr_html_(self) -> str:
        """A notebook shows the blocks, and the main rows too unless the blocks have a table."""
        blocks = [*self.blocks(), *(Line(str(p), "bad") for p in getattr(self, "problems", ()))]
        has_table = any(isinstance(block, Table) for block in blocks)
        if self.TABLE and not has_table and (rows := self.to_dicts()):
            blocks.append(Table("", list(rows[0]), [list(row.values()) for row in rows]))
        blocks = [reworded(block, getattr(self, "_reword", str)) for block in blocks]
        # Jupyter would typeset a model's text between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, blocks))}</div>'


def _html(block: Block) -> str:
    if not isinstance(block, Table):
        line = Line(block or " ") if isinstance(block, str) else block
        weight = "bold" if line.tone in ("strong", "bad") else "normal"
        style = f"white-space: pre-wrap; margin-left: {line.indent}ch; font-weight: {weight}"
        return f'<div style="{style}">{escape(inert(line.text))}</div>'
    head = "".join(f"<th>{_cell(column.removeprefix('>'))}</th>" for column in block.columns)
    rows = ("".join(f"<td>{_cell(cell)}</td>" for cell in row) for row in block.rows[:_SHOWN_ROWS])
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    more = f"<p>{_SHOWN_ROWS} of {len(block.rows):,} rows</p>" if block.rows[_SHOWN_ROWS:] else ""
    return f"<table><caption>{_cell(block.title)}</caption><tr>{head}</tr>{body}</table>{more}"


def _brief(value: object) -> str:
    if isinstance(value, list | tuple | Mapping) and (len(value) > 10 or len(repr(value)) > 40):
        return f"[{plural(len(value), 'item')}]"
    if dataclasses.is_dataclass(value) or hasattr(value, "model_dump"):
        return f"{type(value).__name__}(…)"
    return _cut(f"{value:.4g}" if isinstance(value, float) else repr(value), 40)


def _cell(value: object) -> str:
    return escape(_cut(inert("" if value is None else value), _SHOWN_CHARACTERS))


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
