"""The report's pages."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from harness import phrases
from harness.audit.audited import Audited
from harness.audit.facts import Facts
from harness.audit.retests.saved import saved_retests
from harness.game.canon import digest
from harness.report import experiments, glossary
from harness.report.audit_data import SAMPLE_SIZES, write_audit
from harness.report.folder import Folder
from harness.report.names import Names
from harness.report.pairs import write_pairs
from harness.report.rendering import render
from harness.report.run_data import TURN_FIELDS, cited_goldens, ending, spending, write_runs

_STATIC = Path(__file__).parent / "static"
_PLAIN_PAGES = ("rounds", "round", "questions", "question", "compare", "experiments", "glossary")


@dataclass
class Played:
    """How a run's rounds ended."""

    limit: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    by_subject: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


def write_site(facts: Facts, audited: Audited, folder: Folder) -> int:
    """Returns the number of rounds. It needs the database of `facts` to be open."""
    folder.claim()
    names, played, cited = Names.of(facts), _played(facts), cited_goldens(facts)
    _write_site_data(facts, names, folder)
    write_runs(facts.store, cited, names, folder)
    write_audit(facts, audited, folder)
    write_pairs(facts.scores, facts.store, names, folder)
    shared = {
        "workspace": facts.workspace.root.name,
        "assets": {path.name: folder.write_asset(path) for path in _STATIC.iterdir()},
        "data_version": folder.write_versions(),
        "names": names,
        "audit": audited,
        "board": facts.leaderboard,
        "boards": sorted(
            facts.leaderboard.boards().items(),
            key=lambda board: (-sum(bool(run.rank) for run in board[1]), -len(board[1])),
        ),
        "played": played,
        "hidden": facts.store.hidden(),
        "spent": {
            run.run: facts.store.derived(
                spending, run.run, cited[run.run], list(run.subjects), run.rounds_of_each
            )
            for run in facts.leaderboard.runs
        },
        "sweeps": experiments.sweeps_in(facts),
        "optimizations": list(experiments.optimizations_in(facts)),
        "confirmations": experiments.confirmations_in(facts),
        "trials": experiments.stand_in_trials(facts),
        "retests": saved_retests(facts),
    }
    pages: dict[str | None, tuple[str, dict[str, object]]] = {
        **{f"{name}.html": (name, {}) for name in _PLAIN_PAGES},
        "audit.html": ("audit", {"quote_counts": _quote_counts(facts)}),
        "sample.html": ("sample", {"sizes": SAMPLE_SIZES}),
        "runs.html": ("overview", {"whole": True}),
        None: ("overview", {"whole": False}),
    }
    for page, (template, own) in pages.items():
        folder.write(page, render(template, **shared, **own, **folder.links(page)).encode())
    folder.prune()
    return sum(played[run].outcomes.total() for run in names.runs)


def _write_site_data(facts: Facts, names: Names, folder: Folder) -> None:
    root = facts.workspace.root
    site = {
        "runs": list(names.with_logs.items()),
        "subjects": list(names.subjects.items()),
        "sheetNames": [
            (subject.id, subject.readable)
            for subject in facts.workspace.subjects
            if subject.readable != subject.id
        ],
        "words": {"verdicts": phrases.VERDICTS, "confirmations": phrases.CONFIRMATIONS},
        "turnFields": TURN_FIELDS,
        # Copies of a workspace have the same content, so only its place tells it from others.
        "workspace": {"id": digest(root.resolve().as_uri(), 16), "name": root.name},
    }
    folder.write_data("site", site)
    folder.write_data("terms", glossary.GROUPS)


def _played(facts: Facts) -> dict[str, Played]:
    runs: dict[str, Played] = defaultdict(Played)
    for name, subject, reason, limit, count in facts.db.tuples(
        'SELECT run, subject, outcome, "limit", count(*) FROM kept.rounds GROUP BY ALL'
    ):
        run = runs[name]
        run.limit = limit
        run.outcomes[ending(reason)] += count
        run.by_subject[subject][ending(reason)] += count
    return runs


def _quote_counts(facts: Facts) -> dict[str, int]:
    counts = dict(
        facts.db.tuples(
            "SELECT status, count(DISTINCT (round, turn, url, excerpt)) FROM internal.quotes "
            f"SEMI JOIN {facts.scope()}.rulings USING (round, turn) GROUP BY status"
        )
    )
    return {status: counts[status] for status in phrases.QUOTE_STATUSES if status in counts}
