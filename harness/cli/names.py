"""Runs as the terminal names them. An imported run's id says nothing of its model."""

import re
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.store.store import Store

presented: ContextVar["Store | None"] = ContextVar("presented", default=None)
"""The store whose results are being printed."""
_ID = re.compile(r"(?<![\w/.-])(\w(?:[\w.-]*\w)?)(?:/[\w.#/-]*\w)?")


def named(text: object) -> str:
    """An id or a sentence, with the model's name after each imported run, round or ruling."""
    if not (store := presented.get()):
        return str(text)

    def with_model(found: re.Match[str]) -> str:
        if store.has_run(run := found[1]):
            label = store.model_of(run)
        else:
            label = "removed" if "/" in found[0] and run in store.removed() else None
        return f"{found[0]} [{label}]" if label else found[0]

    return _ID.sub(with_model, str(text))
