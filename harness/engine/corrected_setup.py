"""Going on with a run whose set-up was mended after a server refused it."""

from collections.abc import Sequence
from dataclasses import replace

from harness.answers.order import Sources
from harness.engine.spec import Changed, RunSpec
from harness.store.recording import Round
from harness.store.rulings import panels_in


def mend(
    spec: RunSpec, stored: Sequence[Round], sources: Sources
) -> tuple[RunSpec, list[Round], list[str]]:
    """The spec and the stored rounds, once they agree on what may be mended, and notes on that.

    Any other difference is left for the resume to refuse.
    """
    if stored[0].header.kind != spec.kind:
        return spec, list(stored), []
    mended = _with_new_headers(spec, stored, sources)
    pool, panel = mended[0].header.pool, sources.panel and sources.panel.panel
    if panel and pool and spec.kind == "record" and panel.can_be(pool):
        panel.id = pool
    return _with_its_first_cap(spec, mended)


def _with_new_headers(spec: RunSpec, stored: Sequence[Round], sources: Sources) -> list[Round]:
    """A header that names a model that never moved, or a panel that never ruled, is replaced."""
    if not any(played.pause and played.pause.reason == "provider" for played in stored):
        return list(stored)
    pools, mended = sources.load(spec.plan.subjects), []
    moved = any(played.replies for played in stored)
    ruled = any(any(p.ruled()) or any(use.ruled for use in panels_in(p)) for p in stored)
    for played in stored:
        old = played.header
        setup = spec.guesser.setup.model_copy(update={"begin": old.guesser.begin})
        changes: dict[str, object] = {} if ruled else {"pool": pools.get(old.subject_id, old.pool)}
        changes |= {} if moved else {"guesser": setup}
        if (header := old.model_copy(update=changes)) != old and old.edition == spec.rules:
            panels = played.panels if header.pool == old.pool else []
            played = replace(played, header=header, panels=panels)
            sources.pools.store.create(played.copy())
        mended.append(played)
    return mended


def _with_its_first_cap(
    spec: RunSpec, stored: list[Round]
) -> tuple[RunSpec, list[Round], list[str]]:
    """A token cap that a server refused may be lowered. Each reply notes the one that it had."""
    old, new = stored[0].header.guesser.model, spec.guesser.setup.model
    if not (old and new and (began := old.max_tokens) and (now := new.max_tokens)):
        return spec, stored, []
    lowest = min([began, *(r.max_tokens or began for played in stored for r in played.replies)])
    refused = any(played.pause and played.pause.role == "guesser" for played in stored)
    if now != lowest and not (now < lowest and refused):
        raise Changed.of(spec.name, [f"guesser.model.max_tokens ({lowest} -> {now})"])
    if now == began:
        return spec, stored, []
    model = new.model_copy(update={"max_tokens": began})
    guesser = replace(spec.guesser, setup=spec.guesser.setup.model_copy(update={"model": model}))
    note = f"The Guesser's max_tokens was lowered from {began} to {now} during this run."
    return replace(spec, guesser=guesser), stored, [note]
