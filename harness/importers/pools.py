"""Decides which pool an imported round's rulings join.

An edition's published runs share one pool, as they share one board. Any other trial joins it only
if a published round had the same panel, contract and subject text. The order of imports does not
matter: a trial is looked at again when published rounds arrive.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from harness.game.canon import digest
from harness.game.records import Turn
from harness.game.rules import Rules
from harness.store.lines import RoundHeader
from harness.store.recording import Round
from harness.store.store import Store

_PREFIX = "deep20bench-"
_REVIEWING = ("reviewer", "judge")


def published_pool(edition: Rules) -> str:
    return f"{_PREFIX}{edition.name}"


def is_imported(pool: str) -> bool:
    return pool.startswith(_PREFIX)


def is_apart(pool: str) -> bool:
    """Say whether a pool's name is one that `own_pool` gives."""
    return bool(re.fullmatch(f"{_PREFIX}.+-[0-9a-f]{{8}}", pool))


def is_published(header: RoundHeader) -> bool:
    """Say whether the round is on the website, and its run is not listed as a lab run there."""
    return bool(header.origin and header.origin.forms != ("raw",) and not header.origin.lab)


def own_pool(played: Round) -> str | None:
    """Return the pool for a trial that matches no published round, or None if it kept no turns."""
    origin = played.header.origin
    assert origin
    made_by = digest([_roles(played), origin.contract, origin.catalog], 8)
    return f"{published_pool(played.header.edition)}-{made_by}" if played.turns else None


def conditions(played: Round) -> str:
    """Return a digest that is equal for rounds whose rulings belong in one pool.

    A value that one source did not keep never equals one that another did keep.
    """
    header, subject = played.header, played.header.subject
    assert header.origin
    text = subject.name, subject.category, subject.description, subject.reference_url
    return digest([header.edition.name, _roles(played), header.origin.contract, text])


def _roles(played: Round) -> dict[str, list[str | None]]:
    """Return each role's model, effort and prompt version.

    The Reviewer's and Judge's prompt versions are left out, since not every form of a round has
    them.
    """
    return {
        role: [setup.model, setup.effort, None if role in _REVIEWING else setup.prompt_version]
        for role, setup in played.panels[0].roles.items()
    }


def moved(played: Round, pool: str | None) -> Round:
    """Return a copy of the round with its rulings in `pool`."""
    if played.header.pool == pool:
        return played
    panel = pool or published_pool(played.header.edition)
    return replace(
        played,
        header=played.header.model_copy(update={"pool": pool}),
        panels=[line.model_copy(update={"id": panel}) for line in played.panels],
        turns=[_ruled_by(turn, panel) for turn in played.turns],
    )


def _ruled_by(turn: Turn, panel: str) -> Turn:
    """Return the turn with `panel` on its ruling, and on any ruling that it reused.

    The benchmark reuses an answer only under equal conditions, so the source has the same panel.
    """
    if not (ruling := turn.ruling):
        return turn
    if reuse := ruling.reuse:
        sources = tuple(source.model_copy(update={"panel": panel}) for source in reuse.sources)
        reuse = reuse.model_copy(update={"sources": sources})
    ruling = ruling.model_copy(update={"panel": panel, "reuse": reuse})
    return turn.model_copy(update={"ruling": ruling})


def set_apart(store: Store, runs: Iterable[str]) -> Iterator[str]:
    """Yield the names of these runs' imported rounds that are in a pool of their own."""
    for run in filter(None, map(store.summary, runs)):
        for summary in run.rounds.values():
            header = summary.header
            if header.origin and is_apart(header.pool or ""):
                yield header.name


def settle(store: Store, names: Iterable[str]) -> dict[str, str | None]:
    """Put each of these unpublished rounds in its pool, and return the pools by round."""
    published: dict[str, set[str]] = {}
    pools = {}
    for played in store.rounds(map(store.path, names)):
        header = played.header
        if (subject := header.subject_id) not in published:
            published[subject] = _published_conditions(store, subject)
        matches = played.turns and conditions(played) in published[subject]
        pools[played.name] = pool = published_pool(header.edition) if matches else own_pool(played)
        if pool != header.pool:
            store.create(moved(played, pool), sync=True)
    return pools


def _published_conditions(store: Store, subject: str) -> set[str]:
    """Return the `conditions` of a subject's published rounds.

    Only a round that came with its run file says who ruled. Such a run is known by having a model.
    """
    folders = (f"{run}/{subject}" for run in store.runs() if store.model_of(run))
    rounds = store.rounds(path for folder in folders for path in store.paths(folder))
    return {conditions(played) for played in rounds if is_published(played.header)}
