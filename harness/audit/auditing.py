"""Audits the rulings under some filters against the goldens."""

from collections.abc import Collection
from dataclasses import replace

from harness.audit import gate
from harness.audit.accepted import Accepted, read_accepted, write_accepted
from harness.audit.audited import (
    Audited,
    ErrorRate,
    Exposure,
    Finding,
    Junk,
    StandInTally,
    Tally,
    Unmatched,
)
from harness.audit.database import quoted
from harness.audit.facts import Facts
from harness.audit.impact import impact_on_runs
from harness.audit.tables import Row
from harness.errors import HarnessError
from harness.game.records import Evidence, action_from
from harness.matching import wording
from harness.scoring.statistics import proportion
from harness.workspace.config import AuditConfig


def conclude(
    facts: Facts, suspects: int, limits: AuditConfig, *, impact: bool = False, accept: bool = False
) -> Audited:
    """Run the audit, listing up to `suspects` suspects. `accept` first accepts today's findings."""
    db, goldens, samples = facts.db, facts.goldens, facts.samples
    _ = facts.covered  # Reading this fills `internal.expected`, which the queries need.
    facts.scope()
    db.run("touched")
    by: dict[str, list[Tally]] = {"all": [], "subject": [], "panel": [], "kind": []}
    for row in db.rows("breakdown"):
        by[row.pop("by")].append(Tally(**row))
    confusion: dict[str, dict[str, int]] = {}
    for row in db.rows("confusion"):
        confusion.setdefault(row["expected"], {})[row["answer"]] = row["rulings"]
    panels = db.rows("error_rates")
    findings, no_longer_apply = _findings(facts, accept)
    impacts, stakes = impact_on_runs(facts) if impact else ([], [])
    titles = {run.run: run.title for run in facts.scores}
    (junk,) = db.tuples(
        "SELECT count(*), count(*) FILTER (answer <> 'UNKNOWN') FROM scope.rulings WHERE junk"
    )
    audited = Audited(
        total=by["all"][0],
        findings=findings,
        suspects=facts.suspects(suspects),
        failures=[],
        filters=str(facts.filters),
        by_subject=by["subject"],
        by_panel=by["panel"],
        by_kind=by["kind"],
        by_role=[Tally(**row) for row in db.rows("roles")],
        by_stand_in=[StandInTally(**row) for row in db.rows("stand_in")],
        confusion=confusion,
        error_rates=[_error_rate(row) for row in panels if row["sampled"]],
        outgrown=samples.outgrown,
        unfinished_samples=samples.unfinished,
        other_samples=samples.other_filters,
        exposure=[
            Exposure(**row, title=titles.get(row["run"]) or row["run"])
            for row in db.rows("exposure")
        ],
        impact=impacts,
        at_stake=stakes,
        junk=Junk(*junk),
        goldens=len(goldens.all),
        labelled_by=sorted({golden.labelled_by or "unknown" for golden in goldens.all}),
        unlabelled=len(goldens.unlabelled),
        unread=goldens.unread,
        unmatched=_unmatched(facts),
        disputed=facts.disputed,
        no_longer_apply=no_longer_apply,
        problems=facts.store.problems,
    )
    questions = {row["panel"]: row["questions"] for row in panels}
    return replace(audited, failures=gate.failures(audited, limits, questions))


def _unmatched(facts: Facts) -> list[Unmatched]:
    uses = facts.uses
    return [
        Unmatched(golden.file, golden.line, golden.subject, str(golden.action))
        for golden in facts.goldens.all
        if not uses[golden] and golden not in facts.goldens.disputed
        if facts.filters.has(golden.subject) and not wording.is_junk(str(golden.action))
    ]


def _findings(facts: Facts, accept: bool) -> tuple[list[Finding], list[Accepted]]:
    """Return the findings, with accepted ones last, and the accepted entries that are gone."""
    root, findings = facts.workspace.root, list(map(_finding, facts.db.rows("findings")))
    if accept:
        if facts.store.problems or facts.goldens.unread:
            name = [*(problem.file for problem in facts.store.problems), *facts.goldens.unread][0]
            raise HarnessError(f"Nothing was accepted, because {name} was not read. Run `audit`.")
        today = [finding.entry for finding in findings if not finding.reused]
        write_accepted(root, today, dropped=set(_gone(facts, read_accepted(root).values())))
    entries = read_accepted(root).values()
    keys = {entry.key for entry in entries}
    rulings = {f.ruling for f in findings if not f.reused and f.entry.key in keys}
    marked = [replace(f, accepted=True) if f.ruling in rulings else f for f in findings]
    return sorted(marked, key=lambda f: f.accepted), _gone(facts, entries)


def _gone(facts: Facts, entries: Collection[Accepted]) -> list[Accepted]:
    """Return the accepted entries that are no longer findings.

    The whole workspace is searched, since a finding that the filters leave out still applies.
    """
    if not entries:
        return []
    faulty = facts.db.tuples(
        "SELECT ruling, question, answer, verdict FROM internal.rulings "
        "JOIN internal.expected USING (subject, action, answer) WHERE verdict <> 'acceptable'"
    )
    keys = {Accepted(*row).key for row in faulty}
    return [entry for entry in entries if entry.key not in keys and not _is_disputed(facts, entry)]


def _is_disputed(facts: Facts, entry: Accepted) -> bool:
    """Say whether the entry's goldens are disputed. Such an entry may yet apply, so it is kept."""
    ruled = f"SELECT subject, action FROM internal.rulings WHERE ruling = {quoted(entry.ruling)}"
    return bool(facts.goldens.disputes) and any(
        facts.goldens.disputes_about(subject, action_from(text))
        for subject, text in facts.db.tuples(ruled)
    )


def _finding(row: Row) -> Finding:
    return Finding(**{**row, "evidence": [Evidence(**item) for item in row["evidence"]]})


def _error_rate(row: Row) -> ErrorRate:
    names = "wrong", "needless_unknown", "faulty"
    shares = (proportion(row[name], row["sampled"]) for name in names)
    return ErrorRate(row["panel"], row["sampled"], *shares)
