"""`check`: replay, audit and report in one step, as the gate for a user's CI."""

from dataclasses import dataclass
from os import PathLike

from harness.audit.auditing import Audited
from harness.commands.arguments import public
from harness.commands.replay import Replayed, replay
from harness.commands.report import audit_and_report
from harness.errors import Problem
from harness.results import Result
from harness.scoring.scores import RunScore
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Checked(Result):
    TABLE = "runs"

    failures: list[str]
    replay: Replayed
    missing: list[str]
    """Planned rounds with no cassette. An import may be partial, so its rounds are not listed."""
    runs: list[RunScore]
    audit: Audited
    report: str
    problems: list[Problem]


@public
def check(
    workspace: Workspace,
    *,
    http: bool = False,
    max_wrong: int | None = None,
    max_error_rate: float | None = None,
    out: str | PathLike[str] | None = None,
) -> Checked:
    """Fails on a divergence, on an audit threshold, and where there is nothing to replay."""
    replayed = replay(workspace, http=http)
    limits = workspace.config.audit.unless(max_wrong=max_wrong, max_error_rate=max_error_rate)
    audited, reported, facts = audit_and_report(workspace, out, limits)
    failures = [f"{found.round} diverges at turn {found.turn}." for found in replayed.diverged]
    if not replayed.rounds and not replayed.problems:
        failures.append("There are no rounds to check. Import or record some.")
    store = workspace.store()
    planned = (
        f"{run.header.run}/{subject}/{number}"
        for run in facts.runs
        if not run.header.origin
        for subject, number in run.planned
    )
    return Checked(
        failures=failures + audited.failures,
        replay=replayed,
        missing=[name for name in planned if not store.path(name).exists()],
        runs=facts.leaderboard.runs,
        audit=audited,
        report=reported.path,
        problems=replayed.problems,
    )
