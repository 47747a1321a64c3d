"""Writes the report: every page, with its scripts and its data."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from harness import phrases
from harness.analysis.spending import Spending
from harness.audit.audited import Audited
from harness.audit.facts import Facts
from harness.audit.retests.saved import saved_retests
from harness.boards.edition_rounds import rounds_of_editions
from harness.game.canon import digest
from harness.report import experiments, glossary
from harness.report.audit_data import SAMPLE_SIZES, write_audit
from harness.report.folder import Folder
from harness.report.names import Names
from harness.report.pairs import write_pairs
from harness.report.rendering import render
from harness.report.run_data import TURN_FIELDS, Cited, cited_goldens, ending, spending, write_runs
from harness.scoring.scores import RunScore
from harness.store.plans import RoundKey

_STATIC = Path(__file__).parent / "static"
_PLAIN_PAGES = ("rounds", "round", "questions", "question", "compare", "experiments", "glossary")


@dataclass
class Endings:
    """How a run's rounds on one board ended."""

    limit: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    by_subject: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


def write_site(facts: Facts, audited: Audited, folder: Folder) -> int:
    """Write the report, and return its number of rounds. The database of `facts` must be open."""
    folder.claim()
    names, cited = Names.of(facts), cited_goldens(facts)
    rounds, boards = _rounds(facts), facts.leaderboard.boards()
    _write_site_data(facts, names, folder)
    write_runs(facts.store, cited, names, folder)
    write_audit(facts, audited, folder)
    write_pairs(facts.scores, rounds_of_editions(facts.workspace), facts.store, names, folder)
    shared = {
        "workspace": facts.workspace.root.name,
        "assets": {path.name: folder.write_asset(path) for path in _STATIC.iterdir()},
        "data_version": folder.write_versions(),
        "names": names,
        "audit": audited,
        "board": facts.leaderboard,
        "boards": sorted(
            boards.items(),
            key=lambda board: (-sum(bool(run.rank) for run in board[1]), -len(board[1])),
        ),
        # A run may be on several boards, with other rounds on each.
        "played": {
            title: {run.run: _endings(run, rounds[run.run]) for run in runs}
            for title, runs in boards.items()
        },
        "hidden": facts.store.hidden(),
        "spent": {
            title: {run.run: _spending(facts, run, cited[run.run]) for run in runs}
            for title, runs in boards.items()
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
    return sum(len(rounds[run]) for run in names.runs)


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


def _rounds(facts: Facts) -> dict[str, dict[RoundKey, tuple[str, int]]]:
    """Return each round's ending and limit, by run."""
    runs: dict[str, dict[RoundKey, tuple[str, int]]] = defaultdict(dict)
    for run, subject, number, reason, limit in facts.db.tuples(
        'SELECT run, subject, number, outcome, "limit" FROM kept.rounds'
    ):
        runs[run][subject, number] = ending(reason), limit
    return runs


def _endings(run: RunScore, rounds: dict[RoundKey, tuple[str, int]]) -> Endings:
    endings = Endings()
    for key, (outcome, limit) in rounds.items():
        endings.limit = limit
        if run.covers(key):
            endings.outcomes[outcome] += 1
            endings.by_subject[key[0]][outcome] += 1
    return endings


def _spending(facts: Facts, run: RunScore, goldens: Cited) -> Spending:
    return facts.store.derived(spending, run.run, goldens, list(run.subjects), run.rounds_of_each)


def _quote_counts(facts: Facts) -> dict[str, int]:
    """Count the distinct checked quotes, by their status."""
    counts = dict(
        facts.db.tuples(
            "SELECT status, count(DISTINCT (round, turn, url, excerpt)) FROM internal.quotes "
            f"SEMI JOIN {facts.scope()}.rulings USING (round, turn) GROUP BY status"
        )
    )
    return {status: counts[status] for status in phrases.QUOTE_STATUSES if status in counts}
