"""Which of a run's rounds a board scores: the edition's, or a split's, as they are now.

A run's other rounds are extras. They take nothing from it, and count when a command asks for them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from harness.store.plans import RoundKey
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace

WHOLE = ""
"""`WHOLE` takes the place of a split's name, and stands for all of an edition's subjects."""


@dataclass(frozen=True)
class EditionRounds:
    subjects: dict[str, list[str]]
    """The subjects of `WHOLE`, and of each split."""
    rounds: int

    @cached_property
    def known(self) -> set[str]:
        """The subjects of the edition and of all splits."""
        return {subject for subjects in self.subjects.values() for subject in subjects}

    def keys(self, split: str) -> set[RoundKey]:
        return set(product(self.subjects[split], range(1, self.rounds + 1)))

    def split_of(self, subjects: Iterable[str]) -> str | None:
        """Return `WHOLE` or the split that has exactly these subjects, or else None."""
        given = set(subjects)
        return next((split for split, own in self.subjects.items() if set(own) == given), None)


def rounds_of_editions(workspace: Workspace) -> dict[str, EditionRounds]:
    subjects = workspace.subjects
    splits = sorted(set(filter(None, (subjects.split_of(subject.id) for subject in subjects))))
    found = {}
    for name, edition in workspace.editions.items():
        parts = {split: workspace.chosen((), split, edition) for split in splits}
        found[name] = EditionRounds({WHOLE: list(edition.subjects), **parts}, edition.rounds)
    return found


def scored_parts(run: RunSummary, today: EditionRounds | None) -> list[RunSummary]:
    """Return the run as each of its boards scores it, the main board first.

    A run stays on every board whose rounds it has finished, whatever else it has set out to play.
    """
    header, planned = run.header, set(run.planned)
    if not today or header.origin or header.experiment or run.was_finished_under_earlier_rules:
        return [run]
    asked = [today.known.intersection(plan.ids) for plan in run.plans]
    splits = [s for s, subjects in today.subjects.items() if s == WHOLE or set(subjects) in asked]
    held = {frozenset(keys): None for split in splits if (keys := today.keys(split)) <= planned}
    finished = [keys for keys in held if all(run.points(key) is not None for key in keys)]
    parts = (run if keys == planned else run.only(keys) for keys in finished or list(held)[:1])
    return list(filter(None, parts)) or [run]
