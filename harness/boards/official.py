"""Finding replaced imports, since Deep20Bench ranks only each model's latest official run."""

from collections.abc import Iterable
from typing import NamedTuple

from harness.store.store import Store


class _Official(NamedTuple):
    began: float
    run: str
    edition: str
    name: str
    model_id: str | None

    def is_model_of(self, other: "_Official") -> bool:
        """Compare by id, or by name where an earlier release's import noted no id."""
        if self.model_id and other.model_id:
            return self.model_id == other.model_id
        return self.name == other.name


def replaced_runs(store: Store, runs: Iterable[str]) -> dict[str, str]:
    """Map each official run whose model has a later one in its edition to the latest."""
    imported = (store.derived(_official, run) for run in runs if store.model_of(run))
    official = sorted(filter(None, imported), reverse=True)
    replaced = {}
    for run in official:
        latest = next(o for o in official if o.edition == run.edition and o.is_model_of(run))
        if latest.began > run.began:
            replaced[run.run] = latest.run
    return replaced


def _official(store: Store, name: str) -> _Official | None:
    """Return None for a run that is not official, or whose source did not date it."""
    run = store.summary(name)
    headers = [summary.header for summary in run.rounds.values()] if run else []
    times = [header.at.timestamp() for header in headers if header.at]
    if not times:
        return None
    for header in headers:
        origin, model = header.origin, header.guesser.name
        if origin and model and "published" in origin.forms and not origin.lab:
            return _Official(min(times), name, header.edition.name, model, origin.model_id)
    return None
