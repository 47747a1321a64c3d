"""`audit`: the rulings against the goldens, and the suspects among the rest."""

from collections.abc import Sequence

from harness.audit.audited import Audited
from harness.audit.auditing import conclude
from harness.audit.database import Progress
from harness.audit.facts import gather
from harness.audit.filters import Filters
from harness.commands.arguments import public
from harness.workspace.workspace import Workspace


@public
def audit_rulings(
    workspace: Workspace,
    *,
    runs: Sequence[str] = (),
    subjects: Sequence[str] = (),
    edition: str | None = None,
    suspects: int = 10,
    impact: bool = False,
    accept: bool = False,
    max_wrong: int | None = None,
    max_error_rate: float | None = None,
    progress: Progress | None = None,
) -> Audited:
    """Audit the rulings. Limits default to those under `[audit]` in `harness.toml`.

    `accept` first writes today's findings to `accepted.csv`, so that `max_wrong` passes them.
    """
    filters = Filters.of(workspace, runs, subjects, edition)
    limits = workspace.config.audit.unless(max_wrong=max_wrong, max_error_rate=max_error_rate)
    with gather(workspace, filters, progress) as facts:
        return conclude(facts, suspects, limits, impact=impact, accept=accept)
