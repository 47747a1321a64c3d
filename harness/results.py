"""What a command returns, as a notebook shows it."""

import dataclasses
from collections.abc import Mapping
from html import escape
from typing import Any, ClassVar

from harness.errors import HarnessError
from harness.phrases import inert, plural

_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 120
_REPR_CHARACTERS = 400


class Result:
    """A base for dataclasses. `TABLE` names the field that holds the main rows, if one does."""

    TABLE: ClassVar[str | None] = None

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

    def to_dicts(self, field: str | None = None) -> list[dict[str, Any]]:
        """The main rows, or another field's, as plain values that any data frame library takes."""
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
        rows = self.to_dicts()
        columns = list(rows[0]) if rows else []
        head = "".join(f"<th>{_cell(column)}</th>" for column in columns)
        body = "".join(
            f"<tr>{''.join(f'<td>{_cell(row.get(column))}</td>' for column in columns)}</tr>"
            for row in rows[:_SHOWN_ROWS]
        )
        more = f"<p>{_SHOWN_ROWS} of {len(rows):,} rows</p>" if rows[_SHOWN_ROWS:] else ""
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        # Jupyter would typeset a model's text between two dollar signs.
        plain = 'class="tex2jax_ignore mathjax_ignore"'
        return f"<div {plain}><p>{escape(repr(self))}</p>{table}{more}</div>"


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
