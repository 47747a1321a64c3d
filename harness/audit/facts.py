"""The database of one command, with what SQL cannot know: scores, question matching and signs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial

from harness.answers.goldens import Expected, Golden, Goldens
from harness.audit.database import Database, Row, connect, quoted
from harness.audit.filters import Filters
from harness.audit.sampling import Population, Samples, check_samples
from harness.audit.suspects import Suspect, weigh
from harness.game.canon import digest
from harness.game.records import ANSWERS, Action, action_from, spelled
from harness.game.subjects import Subject
from harness.progress import counted
from harness.scoring.scores import Leaderboard, RunScore, all_scores
from harness.store.lines import LOGS
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace


@contextmanager
def gather(workspace: Workspace, filters: Filters | None = None) -> Iterator["Facts"]:
    facts = Facts(workspace, filters or Filters())
    with connect(facts.store) as facts.db:
        facts.db.run("internal")
        yield facts


class Facts:
    """Each part is worked out when first asked for, so bad goldens stop only what needs them."""

    db: Database

    def __init__(self, workspace: Workspace, filters: Filters) -> None:
        self.workspace, self.filters = workspace, filters
        self.store = workspace.store()
        self._scopes: set[str] = set()

    @cached_property
    def goldens(self) -> Goldens:
        return Goldens(self.workspace)

    @property
    def disputed(self) -> list[str]:
        disputes = self.goldens.disputes
        return [str(one) for one in disputes if self.filters.has(one.goldens[0].subject)]

    @cached_property
    def scores(self) -> list[RunScore]:
        return all_scores(self.workspace, self.store)

    @cached_property
    def leaderboard(self) -> Leaderboard:
        return Leaderboard([run for run in self.scores if run.kind != "fork"], self.store.problems)

    @cached_property
    def runs(self) -> list[RunSummary]:
        return list(filter(None, map(self.store.summary, self.store.runs())))

    @cached_property
    def names(self) -> list[str]:
        """Of the rounds and logs that can be used."""
        left_out = {problem.file for problem in self.store.problems}
        hidden = self.store.hidden()
        shown = (name for name in self.store.names("") if name.partition("/")[0] not in hidden)
        return [name for name in shown if f"cassettes/{name}.jsonl" not in left_out]

    def scope(self, name: str = "scope", filters: Filters | None = None) -> str:
        """Make the schema of `queries/scope.sql`. A hidden run is in it only if it is named."""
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
        """What goldens say, by subject and `action`. It fills `internal.expected`."""
        said = defaultdict(list)
        for golden in self.goldens.all:
            said[golden.subject].append((spelled(golden.action), golden.answers))
        subjects = self.workspace.subjects
        by = {s: digest([said[s], subjects[s].is_person], 24) for s in said}
        found = {
            (subject, text): expected
            for subject in sorted(said)
            for text in self.store.listed(
                f"covered/{subject}",
                self.store.folders(subject=subject),
                list[str],
                partial(self._match, subject, by[subject]),
                by[subject],
            )
            if (expected := self.goldens.expect(subject, action_from(text)))
        }
        self.db.insert("internal.expected", _expected_rows(found))
        return found

    @cached_property
    def expected(self) -> dict[tuple[str, Action], Expected]:
        return {(key[0], action_from(key[1])): one for key, one in self.covered.items()}

    def _match(self, subject: str, goldens: str) -> list[str]:
        """Folder by folder, so that a new run is all that has to be matched."""
        where = f"WHERE subject = {quoted(subject)}"
        asked = dict(
            self.db.tuples(
                f"SELECT folder, list(action) FROM (SELECT folder, action FROM kept.turns {where} "
                f"AND NOT junk UNION SELECT folder, action FROM kept.stand_in {where}) GROUP BY 1"
            )
        )
        expect = cache(lambda text: self.goldens.expect(subject, action_from(text)))

        def covered_in(folder: str) -> list[str]:
            name, found = f"covered/{folder}", filter(expect, asked[folder])
            return self.store.listed(name, [folder], list[str], lambda: list(found), goldens)

        return sorted({text for folder in asked for text in covered_in(folder)})

    @cached_property
    def uses(self) -> Counter[Golden]:
        """The turns that each golden covers."""
        covered, uses = self.covered, Counter[Golden]()
        for subject, text, turns in self.db.tuples(
            "SELECT subject, action, count(*) FROM kept.turns "
            "SEMI JOIN internal.expected USING (subject, action) GROUP BY ALL"
        ):
            uses.update(dict.fromkeys(covered[subject, text].goldens, turns))
        return uses

    def population(self, filters: Filters) -> Population:
        """Under this command's filters, or none."""
        scope = self.scope() if filters == self.filters else self.scope("whole", filters)
        rows = self.db.tuples(
            f"SELECT subject, exact, min(action) FROM {scope}.rulings "
            "WHERE kind = 'question' AND NOT junk GROUP BY ALL"
        )
        return Population({(subject, exact): text for subject, exact, text in rows})

    @cached_property
    def samples(self) -> Samples:
        """It fills `internal.drawn`."""
        found = check_samples(self.workspace, self.goldens, self.filters, self.population)
        self.db.insert("internal.drawn", ({"subject": s, "exact": q} for s, q in found.valid))
        return found

    def suspects(self, count: int, *, changed_first: bool = False) -> list[Suspect]:
        """The most suspect rulings that no golden covers, or first those that a retest changed."""
        if count <= 0:
            return []
        self.fill_suspects()
        texts = {"scope": self.scope(), "count": str(min(count, 2**62))}
        rows = self.db.named("suspects", **texts, changed_first=str(changed_first))
        return [Suspect(**row) for row in rows]

    def fill_suspects(self) -> None:
        _ = self.covered
        self.db.insert_lines(
            "internal.weights",
            map(self._weights, counted(self.store.subjects(), "subjects weighed")),
        )

    def ruled_in(self, subject: str) -> list[str]:
        """A subject's folders with rulings or logs. A run that only reuses answers has none."""
        return [folder for folder in self.store.folders(subject=subject) if folder in self._ruled]

    @cached_property
    def _ruled(self) -> set[str]:
        ruled = self.db.tuples("SELECT DISTINCT folder FROM kept.turns WHERE origin IS NOT NULL")
        return {folder for (folder,) in ruled}.union(self.store.folders(run=LOGS))

    def _weights(self, subject_id: str) -> bytes:
        defined = next((one for one in self.workspace.subjects if one.id == subject_id), None)
        folders = self.ruled_in(subject_id) if defined else self.store.folders(subject=subject_id)

        def make() -> bytes:
            recorded = (
                held for f in folders for held in self.store.recordings(self.store.paths(f))
            )
            about = defined or next((h.header.subject for h in recorded), Subject(name=subject_id))
            return weigh(self.db, subject_id, about)

        return self.store.listed_bytes(f"suspects/{subject_id}", folders, make, defined)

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
