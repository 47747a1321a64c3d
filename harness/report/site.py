"""The report's pages."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from harness import phrases
from harness.audit.audited import Audited
from harness.audit.facts import Facts
from harness.audit.retests.saved import saved_retests
from harness.report import experiments
from harness.report.folder import Folder, links
from harness.report.names import Names
from harness.report.pairs import PAIRED_RUNS, pairs_of
from harness.report.remarks import remarks_on
from harness.report.rendering import render, script
from harness.report.round_pages import ending, write_rounds
from harness.store.lines import LOGS
from harness.store.quote_checks import quote_checks

FIRST_PAGE_RUNS = 10
"""The first page shows no more of a board, so it opens as fast however many runs there are."""


@dataclass
class Played:
    """How a run's rounds ended."""

    limit: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    by_subject: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


def write_site(facts: Facts, audited: Audited, folder: Folder) -> int:
    """Returns the number of rounds. It needs the database of `facts` to be open."""
    folder.claim()
    names = Names(facts)
    remarks = remarks_on(facts, audited, names)
    frame: dict[str, object] = {
        "workspace": facts.workspace.root.name,
        "credits": facts.leaderboard.credits(),
    }
    write_rounds(facts, names, remarks, folder, frame)
    paired = list(names.runs)[:PAIRED_RUNS]
    _write_scripts(folder, names, audited)
    folder.write("pairs-data.js", script(PAIRS=pairs_of(paired, facts.store, names)))
    logs = sum(name.startswith(f"{LOGS}/") for name in names.rounds)
    shared = {
        **frame,
        "names": names,
        "audit": audited,
        "board": facts.leaderboard,
        "scores": {run.run: run for run in facts.scores},
        "played": _played(facts),
        "quotes": cache(partial(quote_checks, facts.store)),
        "sweeps": experiments.sweeps_in(facts),
        "trials": experiments.stand_in_trials(facts),
        "retests": saved_retests(facts),
    }
    pages: dict[str | None, tuple[str, dict[str, object]]] = {
        "rounds.html": ("rounds.html", {"has_logs": logs}),
        "questions.html": ("questions.html", {}),
        "question.html": ("question.html", {}),
        "audit.html": ("audit.html", {"remarks": remarks, "quote_counts": _quote_counts(facts)}),
        "compare.html": ("compare.html", {"paired": paired}),
        "experiments.html": ("experiments.html", {}),
        "glossary.html": ("glossary.html", {}),
        "runs.html": ("overview.html", {"most": None}),
        None: ("overview.html", {"most": FIRST_PAGE_RUNS}),
    }
    for page, (template, own) in pages.items():
        folder.write(
            page, render(template, **shared, **own, **links(folder.index.name, page)).encode()
        )
    folder.prune()
    return len(names.rounds) - logs


def _write_scripts(folder: Folder, names: Names, audited: Audited) -> None:
    for asset in (Path(__file__).parent / "static").iterdir():
        folder.write(asset.name, asset.read_bytes())
    data = script(
        RUN_NAMES=list(names.runs.items()),
        SUBJECT_NAMES=list(names.subjects.items()),
        SUSPECTS={f"{one.round}#{one.turn}": one.reasons for one in audited.suspects},
        VERDICTS=phrases.VERDICTS,
    )
    folder.write("rounds-data.js", data)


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
