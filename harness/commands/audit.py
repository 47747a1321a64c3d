"""`audit`: check the rulings against the goldens, and find the suspects among the rest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from harness.answers.source import Sourcing
from harness.arguments import public
from harness.audit.audited import Audited, StandInAsked
from harness.audit.auditing import conclude
from harness.audit.facts import gather
from harness.audit.filters import Filters
from harness.audit.own_run_hidden import ask_blind
from harness.engine.limits import Limits
from harness.engine.session import Session
from harness.errors import HarnessError
from harness.phrases import plural
from harness.workspace.workspace import Workspace


@public
def audit_rulings(
    workspace: Workspace,
    *,
    runs: Sequence[str] = (),
    subjects: Sequence[str] = (),
    split: str | None = None,
    edition: str | None = None,
    suspects: int = 10,
    impact: bool = False,
    accept: bool = False,
    stand_in: bool = False,
    sample: int | None = None,
    max_wrong: int | None = None,
    max_error_rate: float | None = None,
    limits: Limits | None = None,
) -> Audited:
    """Audit the rulings. Limits default to those under `[audit]` in `harness.toml`.

    `accept` first writes today's findings to `accepted.csv`, so that `max_wrong` passes them.
    `stand_in` first puts the questions to the stand-in, under `limits`. The likeliest mistakes
    go first, and a `sample` is that many of them.
    """
    filters = Filters.of(workspace, runs, subjects, split, edition)
    gate = workspace.config.audit.unless(max_wrong=max_wrong, max_error_rate=max_error_rate)
    if sample is not None and not (stand_in and sample > 0):
        raise HarnessError("--sample N limits the questions that --stand-in asks. Pass both.")
    asked = _ask_stand_in(workspace, filters, sample, limits) if stand_in else None
    with gather(workspace, filters) as facts:
        return replace(conclude(facts, suspects, gate, impact=impact, accept=accept), asked=asked)


def _ask_stand_in(
    workspace: Workspace, filters: Filters, sample: int | None, limits: Limits | None
) -> StandInAsked:
    """Ask the stand-in, and save its answers for every later audit and label queue."""
    with gather(workspace, filters) as facts:
        # This also reads the goldens, so bad ones stop the audit before it has spent anything.
        facts.fill_suspects()
        rows = facts.db.tuples(
            f"SELECT ruling, subject, key FROM {facts.scope()}.rulings "
            "JOIN internal.weights USING (round, turn) ORDER BY weight DESC, folder, seq"
        )
    drawn = set(list(dict.fromkeys(row[1:] for row in rows))[:sample])
    chosen = {ruling: subject for ruling, subject, key in rows if (subject, key) in drawn}
    by_pool = defaultdict(list)
    with Session(workspace, limits) as session:
        subjects = [subject for subject in set(chosen.values()) if subject in workspace.subjects]
        stored = (ruling for subject in subjects for ruling in session.store.rulings(subject).all)
        by_id = {ruling.id: ruling for ruling in stored}
        for ruling_id, subject in chosen.items():
            ruling = by_id.get(ruling_id)
            if ruling and workspace.subjects.holds(subject, ruling.scope.versions):
                by_pool[ruling.scope.edition, ruling.scope.pool].append((subject, ruling))
        answered = 0
        for (edition, pool), recorded in by_pool.items():
            sourcing = Sourcing(stand_in=True, answers_from=pool or None)
            sources = session.sources(workspace.rules(edition), sourcing)
            answers = ask_blind(session, sources, recorded)
            answered += sum(ruling.id in answers for _, ruling in recorded)
        spent = session.spent()
    rulings = sum(map(len, by_pool.values()))
    if left_out := len(chosen) - rulings:
        spent.notes.append(f"Left out: {plural(left_out, 'ruling')} on subjects that have changed.")
    return StandInAsked(rulings, answered, spent.spent, spent.calls, spent.lost_calls, spent.notes)
