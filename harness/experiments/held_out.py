"""The cassettes, and not a sheet, say which subjects are held out and how often they have served.

A subject is known here by all its names, so that renaming one does not make it new.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from math import ceil

from harness.game.names import fold
from harness.game.subjects import Subject
from harness.store import earlier
from harness.store.store import Store

CONFIRMING = "confirm-"
"""The name of a confirmation's run starts with this prefix."""
_CHOOSING = "sweep-", "optimize-"


@dataclass(frozen=True)
class _Use:
    """A use holds the subjects' names that one run of an experiment has played."""

    names: set[str]
    at: datetime | None


def chosen_on(
    store: Store, subjects: Iterable[Subject], before: datetime | None = None
) -> list[Subject]:
    """Return the subjects that a sweep or search has played. `before` leaves out later ones."""
    uses = _uses(store, _CHOOSING)
    prior = (use for use in uses if not (before and use.at) or use.at < before)
    names = {name for use in prior for name in use.names}
    return [subject for subject in subjects if names & _names([subject])]


def confirmations_on(store: Store, subjects: Iterable[Subject]) -> int:
    """Count the confirmations that have played any of the subjects. Each has two runs."""
    names = _names(subjects)
    return ceil(sum(bool(use.names & names) for use in _uses(store, CONFIRMING)) / 2)


def _uses(store: Store, prefixes: str | tuple[str, ...]) -> list[_Use]:
    runs = (run for run in store.runs() if run.startswith(prefixes))
    return list(filter(None, (store.derived(_use_in, run) for run in runs)))


def _use_in(store: Store, name: str) -> _Use | None:
    """Earlier formats did not note a run's experiment, so there its name alone tells."""
    if not (run := store.summary(name)):
        return None
    if not run.header.experiment and earlier.notes_its_experiment(run.header):
        return None
    subjects = (played.header.subject for played in run.rounds.values())
    return _Use(_names(subjects), run.began)


def _names(subjects: Iterable[Subject]) -> set[str]:
    return {fold(name) for subject in subjects for name in (subject.name, *subject.aliases)}
