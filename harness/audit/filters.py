"""The part of a workspace that `audit`, `label`, `retest` and `verify` look at."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Filters:
    """A run's rulings are those behind its answers, wherever they were made."""

    runs: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    edition: str | None = None

    @classmethod
    def of(
        cls,
        workspace: Workspace,
        runs: Sequence[str] = (),
        subjects: Sequence[str] = (),
        edition: str | None = None,
    ) -> "Filters":
        """From the names that a user gives. An unknown one is an error."""
        recorded = workspace.store().subjects() if subjects else []
        ids = {name if name in recorded else workspace.subjects[name].id for name in subjects}
        return cls(
            tuple(sorted(set(map(workspace.run, runs)))),
            tuple(sorted(ids)),
            workspace.edition(edition).name if edition else None,
        )

    def __str__(self) -> str:
        """As options of a command. Empty for the whole workspace."""
        words = [word for run in self.runs for word in ("--run", run)]
        words += [word for subject in self.subjects for word in ("--subject", subject)]
        return shlex.join([*words, "--edition", self.edition] if self.edition else words)

    def has(self, subject: str) -> bool:
        return not self.subjects or subject in self.subjects
