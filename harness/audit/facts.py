"""Fills a command's database with what SQL cannot work out: scores, matches and signs."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from harness.analysis.calls import guesser_calls
from harness.answers.goldens import Expected, Golden, Goldens
from harness.audit.database import Database, connect, quoted
from harness.audit.filters import Filters
from harness.audit.sampling import Population, Samples, check_samples
from harness.audit.suspects import Suspect, weights
from harness.audit.tables import Row
from harness.boards.leaderboard import Leaderboard, all_scores, leaderboard
from harness.game.records import ANSWERS, action_from
from harness.scoring.scores import RunScore
from harness.store.store import Store
from harness.workspace.workspace import Workspace


@contextmanager
def gather(workspace: Workspace, filters: Filters | None = None) -> Iterator["Facts"]:
    store = workspace.store()
    with connect(store) as db:
        yield Facts(workspace, store, db, filters or Filters())


@dataclass
class Facts:
    """The facts that an audit, a query or a report draws on.

    Each is worked out when first asked for, so bad goldens stop only what needs them.
    """

    workspace: Workspace
    store: Store
    db: Database
    filters: Filters
    _scopes: set[str] = field(default_factory=set)

    @cached_property
    def goldens(self) -> Goldens:
        return Goldens(self.workspace)

    @property
    def disputed(self) -> list[str]:
        disputes = self.goldens.disputes
        return [
            str(dispute) for dispute in disputes if self.filters.has(dispute.goldens[0].subject)
        ]

    @cached_property
    def scores(self) -> list[RunScore]:
        return all_scores(self.workspace, self.store)

    @cached_property
    def leaderboard(self) -> Leaderboard:
        return leaderboard(self.workspace, self.store)

    def scope(self, name: str = "scope", filters: Filters | None = None) -> str:
        """Make the schema of `queries/scope.sql`, and return its name.

        The schema includes a hidden run only if the filters name that run.
        """
        if name not in self._scopes:
            self._scopes.add(name)
            only = filters or self.filters
            runs = _among("run", only.runs) or f"NOT {_among('run', self.store.hidden()) or False}"
            editions = _among("edition", [only.edition] if only.edition else [])
            topic = f"{_among('subject', only.subjects) or True} AND {editions or True}"
            self.db.run("scope", scope=name, runs=runs, topic=topic, all_runs=str(not only.runs))
        return name

    @cached_property
    def covered(self) -> dict[tuple[str, str], Expected]:
        """What goldens expect, by subject and `action`. Reading this fills `internal.expected`."""
        goldens = self.goldens
        asked = self.db.tuples(
            "SELECT subject, action, key FROM kept.turns WHERE NOT junk "
            "UNION SELECT subject, action, key FROM kept.stand_in"
        )
        found = {
            (subject, text): expected
            for subject, text, key in asked
            if goldens.may_cover(subject, key)
            if (expected := goldens.expect(subject, action_from(text)))
        }
        self.db.insert("internal.expected", _expected_rows(found))
        return found

    def fill_expected_of_opinions(self) -> None:
        """Add to `internal.expected` the goldens of opinions that are about no recorded ruling.

        Each is filed under its opinion's `described` subject.
        """
        goldens = self.goldens
        own_ids = {golden.subject for golden in (*goldens.all, *goldens.unscored)}
        found = {}
        for subject, described, text in self.db.tuples(
            "SELECT DISTINCT subject, described, action FROM kept.opinions WHERE ruling IS NULL"
        ):
            known_as = described if described in own_ids else subject
            if expected := goldens.expect(known_as, action_from(text)):
                found[described, text] = expected
        self.db.insert("internal.expected", _expected_rows(found))

    @cached_property
    def uses(self) -> Counter[Golden]:
        """The number of turns that each golden covers."""
        covered, uses = self.covered, Counter[Golden]()
        for subject, text, turns in self.db.tuples(
            "SELECT subject, action, count(*) FROM kept.turns "
            "SEMI JOIN internal.expected USING (subject, action) GROUP BY ALL"
        ):
            uses.update(dict.fromkeys(covered[subject, text].goldens, turns))
        return uses

    def population(self, filters: Filters) -> Population:
        """Return the questions to sample from. `filters` must be this command's own, or empty."""
        scope = self.scope() if filters == self.filters else self.scope("whole", filters)
        rows = self.db.tuples(
            f"SELECT subject, exact, min(action) FROM {scope}.rulings "
            "WHERE kind = 'question' AND NOT junk GROUP BY ALL"
        )
        return Population({(subject, exact): text for subject, exact, text in rows})

    @cached_property
    def samples(self) -> Samples:
        """The state of the random samples. Reading this fills `internal.drawn`."""
        found = check_samples(self.workspace, self.goldens, self.filters, self.population)
        self.db.insert("internal.drawn", ({"subject": s, "exact": q} for s, q in found.valid))
        return found

    def suspects(self, count: int, *, changed_first: bool = False) -> list[Suspect]:
        """Return the most suspect rulings that no golden covers.

        `changed_first` puts those that a retest changed before the others.
        """
        if count <= 0:
            return []
        self.fill_suspects()
        texts = {"scope": self.scope(), "count": str(min(count, 2**62))}
        rows = self.db.rows("suspects", **texts, changed_first=str(changed_first))
        return [Suspect(**row) for row in rows]

    def fill_suspects(self) -> None:
        _ = self.covered
        lines = self.store.derived(
            weights, {subject.id: subject for subject in self.workspace.subjects}
        )
        self.db.tuples("DELETE FROM internal.weights")
        self.db.load("internal.weights", self.db.file("weights.jsonl", lines))

    def fill_goldens(self) -> None:
        rows = (
            {
                **vars(golden),
                "action": None,
                "question": str(golden.action),
                "answer": "|".join(golden.answers),
                "turns": self.uses[golden],
                "disputed": golden in self.goldens.disputed,
            }
            for golden in self.goldens.all
        )
        self.db.insert("internal.goldens", list(rows))

    def fill_guesser_calls(self) -> None:
        """Fill `internal.guesser_calls`.

        This is slow, since calls are most of a workspace's bytes.
        """
        rows = (
            {"round": played.name, "run": played.header.run, **vars(call)}
            for played in self.store.rounds()
            for call in guesser_calls(self.store, played)
        )
        self.db.insert("internal.guesser_calls", rows)

    def fill_scores(self) -> None:
        rows = []
        for run in all_scores(self.workspace, self.store, hidden=True):
            low, high = run.ci or (None, None)
            plain = {**vars(run), "settings": None, "cost": run.cost.total}
            rows.append({**plain, "ci_low": low, "ci_high": high})
        self.db.insert("internal.scores", rows)


def _expected_rows(covered: dict[tuple[str, str], Expected]) -> Iterator[Row]:
    for (subject, text), expected in covered.items():
        for answer in ANSWERS:
            yield {
                "subject": subject,
                "action": text,
                "answer": answer,
                "expected": "|".join(expected.answers),
                "verdict": expected.verdict(answer),
                "golden": expected.goldens[0].place,
                "golden_match": expected.match,
                "note": expected.goldens[0].note,
            }


def _among(column: str, values: Collection[str]) -> str:
    return f"{column} IN ({', '.join(map(quoted, sorted(values)))})" if values else ""
