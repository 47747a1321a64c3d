"""Going on with a run whose set-up was mended after a server refused it."""

from collections.abc import Sequence
from dataclasses import replace

from harness.panel.panel import LivePanel
from harness.store.lines import RoundHeader
from harness.store.recording import Round
from harness.store.rulings import panels_in
from harness.store.store import Store


def mend(
    store: Store, stored: Sequence[Round], fresh: Sequence[Round], panel: LivePanel | None
) -> tuple[list[Round], list[str]]:
    """The stored rounds, once they agree with the planned ones on what may be mended, and notes.

    Any other difference is left for the resume to refuse.
    """
    if not stored or stored[0].header.kind != fresh[0].header.kind:
        return list(stored), []
    stored = _with_new_headers(store, stored, fresh)
    notes = _allow_a_lower_cap(stored, fresh)
    pool = stored[0].header.pool
    if panel and pool and stored[0].header.kind == "record" and panel.can_be(pool):
        panel.id = pool
        for played in fresh:
            played.header = played.header.model_copy(update={"pool": pool})
    return stored, notes


def _with_new_headers(store: Store, stored: Sequence[Round], fresh: Sequence[Round]) -> list[Round]:
    """A header that names a Guesser that never moved, or a panel that never ruled, is replaced."""
    planned = {played.name: played.header for played in fresh}
    refused = any(played.pause and played.pause.reason == "provider" for played in stored)
    if not refused or any(_game(p.header) != _game(planned.get(p.name)) for p in stored):
        return list(stored)
    moved = any(played.replies for played in stored)
    ruled = any(
        any(played.ruled()) or any(use.ruled for use in panels_in(played)) for played in stored
    )
    mended = []
    for played in stored:
        new = planned[played.name]
        changes: dict[str, object] = {} if ruled else {"pool": new.pool}
        changes |= {} if moved else {"guesser": new.guesser}
        if (header := played.header.model_copy(update=changes)) != played.header:
            panels = [one for one in played.panels if header.pool == played.header.pool]
            played = replace(played, header=header, panels=panels)
            store.create(played.copy())
        mended.append(played)
    return mended


def _game(header: RoundHeader | None) -> object:
    return header and (header.edition, header.subject, header.base_seed)


def _allow_a_lower_cap(stored: Sequence[Round], fresh: Sequence[Round]) -> list[str]:
    """The header keeps the cap that the run began with, and each reply notes its own."""
    began, now = _cap(stored[0].header), _cap(fresh[0].header)
    if not began or not now:
        return []
    lowest = min([began, *(r.max_tokens or began for played in stored for r in played.replies)])
    refused = any(played.pause and played.pause.role == "guesser" for played in stored)
    if now == lowest or (now < lowest and refused):
        for played in fresh:
            played.header = _with_cap(played.header, began)
        note = f"The Guesser's max_tokens was lowered from {began} to {now} during this run."
        return [note] * (now < began)
    if lowest < began:
        for played in stored:
            played.header = _with_cap(played.header, lowest)
    return []


def _cap(header: RoundHeader) -> int | None:
    return header.guesser.model.max_tokens if header.guesser.model else None


def _with_cap(header: RoundHeader, cap: int) -> RoundHeader:
    model = header.guesser.model and header.guesser.model.model_copy(update={"max_tokens": cap})
    return header.model_copy(update={"guesser": header.guesser.model_copy(update={"model": model})})
