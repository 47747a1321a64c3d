"""`report`: write the leaderboard, the audit and every round as static HTML."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from harness.arguments import public
from harness.audit.audited import Audited
from harness.audit.auditing import conclude
from harness.audit.facts import Facts, gather
from harness.errors import Problem
from harness.report.folder import Folder
from harness.report.site import write_site
from harness.results import Block, Result, Verbatim
from harness.store import recent
from harness.workspace.config import AuditConfig
from harness.workspace.workspace import Workspace

SUSPECTS = 50
"""The number of suspects that `check --json` lists. The report has them all."""


@dataclass(frozen=True)
class Reported(Result):
    path: str
    rounds: int
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        yield Verbatim(f"Report: {self.path}")


@public
def write_report(workspace: Workspace, out: str | PathLike[str] | None = None) -> Reported:
    """Write the report into a folder, by default `report/`, or to a path that ends in `.html`."""
    return audit_and_report(workspace, out, workspace.config.audit)[1]


def audit_and_report(
    workspace: Workspace, out: str | PathLike[str] | None, limits: AuditConfig
) -> tuple[Audited, Reported, Facts]:
    folder = Folder(Path(out or workspace.root / "report"))
    with recent.remembering(), gather(workspace) as facts:
        audited = conclude(facts, sys.maxsize, limits, impact=True)
        rounds = write_site(facts, audited, folder)
    audited = replace(audited, suspects=audited.suspects[:SUSPECTS])
    return audited, Reported(str(folder.index), rounds, audited.problems), facts
