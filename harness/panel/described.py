"""An imported subject as its source described it.

Our own description differs. A panel that is held against imported rulings, or that adds to them,
is told the source's, so that a different answer is the panel's doing and not the description's.
"""

from collections.abc import Iterable
from itertools import chain

from harness.game.subjects import Subject
from harness.importers.pools import is_imported, published_pool
from harness.store.lines import Header
from harness.store.store import Store


def as_described(ours: Subject, source: Subject) -> Subject:
    """Return the source's subject. Ours fills in what the source did not keep, such as aliases."""
    if not source.description:
        return ours
    return ours.model_copy(update={name: value for name, value in source if value})


class SourceSubjects:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._headers: dict[str, list[Header]] = {}

    def in_pool(self, ours: Subject, versions: Iterable[str], pool: str | None) -> Subject:
        """Return the subject as the pool's source described it.

        `versions` are the versions whose rulings hold for our subject as it is now.
        """
        return _newest(ours, versions, (h for h in self._imports(ours.id) if h.pool == pool))

    def in_edition(self, ours: Subject, versions: Iterable[str], edition: str) -> Subject:
        """Return the subject as the edition's source described it, for a question in no pool."""
        found = (header for header in self._imports(ours.id) if header.edition.name == edition)
        return _newest(ours, versions, found)

    def _imports(self, subject: str) -> list[Header]:
        """Return a header for each imported run, even a removed one, that ruled on the subject."""
        if subject not in self._headers:
            store, rulings = self._store, self._store.rulings(subject).all
            games = (
                ruling for ruling in rulings if is_imported(ruling.scope.pool) and not ruling.copy
            )
            names = {(game.run, game.scope): game.round for game in games if not game.scope.kept}
            held = chain(
                store.recordings(map(store.path, names.values())), store.logs(subject, "kept")
            )
            self._headers[subject] = [found.header for found in held if found.header.origin]
        return self._headers[subject]


def _newest(ours: Subject, versions: Iterable[str], headers: Iterable[Header]) -> Subject:
    """Return the subject as the newest import described it, preferring the published runs."""
    holding = set(versions)
    usable = [h for h in headers if h.subject.description and holding.intersection(h.versions())]
    if not usable:
        return ours
    newest = max(
        usable,
        key=lambda h: (h.pool == published_pool(h.edition), h.at.timestamp() if h.at else 0, h.run),
    )
    return as_described(ours, newest.subject)
