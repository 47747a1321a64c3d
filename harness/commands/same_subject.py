"""`same-subject`: keep a subject's rulings after an edit to its file."""

from dataclasses import dataclass

from harness.commands.arguments import public
from harness.errors import Problem
from harness.results import Result
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Kept(Result):
    subject: str
    rulings: int
    """Those that answer again."""
    file: str
    problems: list[Problem]


@public
def same_subject(workspace: Workspace, subject: str) -> Kept:
    """Declare that every recorded version of a subject is the one in its file today."""
    store, subjects, name = workspace.store(), workspace.subjects, workspace.subjects[subject].id
    recorded = store.rulings(name)
    runs = filter(None, map(store.summary, store.runs()))
    played = [one.versions for run in runs for key, one in run.rounds.items() if key[0] == name]
    versions = {
        v for some in (*played, *(scope.versions for scope in recorded.scopes)) for v in some
    }
    restored = sum(not subjects.holds(name, one.scope.versions) for one in recorded.all)
    path = subjects.declare_same(
        name, versions | {version.partition("+")[0] for version in versions}
    )
    return Kept(name, restored, str(path), store.problems)
