"""`audit`: the rulings against the goldens, and the suspects among the rest."""

from harness.audit.auditing import Audited, conclude
from harness.audit.facts import Facts
from harness.audit.suspects import Suspects
from harness.commands.arguments import public
from harness.workspace.workspace import Workspace


@public
def audit_rulings(
    workspace: Workspace,
    *,
    suspects: int = 10,
    max_wrong: int | None = None,
    max_error_rate: float | None = None,
) -> Audited:
    """Audit every ruling. Thresholds default to those under `[audit]` in `harness.toml`."""
    queue = Suspects(workspace.subjects)
    facts = Facts(workspace, queue)
    limits = workspace.config.audit.unless(max_wrong=max_wrong, max_error_rate=max_error_rate)
    return conclude(facts, queue.ranked(suspects, facts.expected), limits)
