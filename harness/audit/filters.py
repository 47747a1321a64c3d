"""The part of a workspace that `audit`, `label`, `retest`, `verify` and `search` look at."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Filters:
    """A choice of runs, subjects and an edition.

    A run's rulings are those behind its answers, wherever they were made.
    """

    runs: tuple[str, ...] = ()
    subjects: frozenset[str] = frozenset()
    edition: str | None = None
    options: str = ""
    """These filters as options of a command. The text is empty for the whole workspace."""

    @classmethod
    def of(
        cls,
        workspace: Workspace,
        runs: Sequence[str] = (),
        subjects: Sequence[str] = (),
        split: str | None = None,
        edition: str | None = None,
    ) -> "Filters":
        """Make filters from the names that a user gives. An unknown name is an error."""
        recorded = workspace.store().subjects() if subjects else []
        ids = sorted(
            {name if name in recorded else workspace.subjects[name].id for name in subjects}
        )
        runs = sorted(set(map(workspace.run, runs)))
        edition = workspace.edition(edition).name if edition else None
        words = [word for run in runs for word in ("--run", run)]
        words += [word for subject in ids for word in ("--subject", subject)]
        words += ["--split", split.strip().casefold()] if split else []
        words += ["--edition", edition] if edition else []
        return cls(tuple(runs), frozenset(workspace.chosen(ids, split)), edition, shlex.join(words))

    def __str__(self) -> str:
        return self.options

    def has(self, subject: str) -> bool:
        return not self.subjects or subject in self.subjects
