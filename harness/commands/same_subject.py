"""`same-subject`: keep subjects' rulings after an edit to their files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.arguments import public
from harness.errors import HarnessError, Problem
from harness.phrases import some
from harness.results import Block, Result
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Declared(Result):
    """`subject` and `file` are the first of `subjects` and of `files`."""

    subject: str
    rulings: int
    """The number of rulings that answer again, for all the subjects together."""
    file: str
    subjects: list[str]
    files: list[str]
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        yield f"{self.rulings:,} rulings answer again. Commit {some(self.files, 3)}."


@public
def same_subject(workspace: Workspace, subject: Sequence[str]) -> Declared:
    """Declare that every recorded version of each subject is the one in `subjects/` today."""
    store, subjects = workspace.store(), workspace.subjects
    if not (ids := list(dict.fromkeys(subjects[name].id for name in subject))):
        raise HarnessError("Name at least one subject.")
    played: dict[str, set[str]] = defaultdict(set)
    for run in filter(None, map(store.summary, store.runs())):
        for (name, _), summary in run.rounds.items():
            played[name].update(summary.versions)
    restored, written = 0, []
    for name in ids:
        recorded = store.rulings(name)
        restored += sum(not subjects.holds(name, ruling.scope.versions) for ruling in recorded.all)
        versions = played[name].union(*(scope.versions for scope in recorded.scopes))
        without_notes = {version.partition("+")[0] for version in versions}
        written.append(str(subjects.declare_same(name, versions | without_notes)))
    return Declared(ids[0], restored, written[0], ids, written, store.problems)
