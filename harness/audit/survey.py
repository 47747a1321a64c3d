"""One pass over the cassettes, for what SQL cannot know: digests, scores and question matching."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.answers.goldens import Expected, Golden, Goldens
from harness.audit.sampling import Population, labelled_question
from harness.game.records import ANSWERS, Action, Ask
from harness.game.rules import points
from harness.matching import wording
from harness.runs.results import read_runs
from harness.runs.scoring import Leaderboard, rank, score_run
from harness.store.costs import round_costs
from harness.store.recording import Round
from harness.workspace.workspace import Workspace

Row = dict[str, Any]


@dataclass
class Junk:
    questions: int = 0
    answered: int = 0
    """Given a direction, where UNKNOWN was the only sensible answer."""


class Survey:
    """`population` is filled only if a sample was drawn or `sampling` says that one will be."""

    def __init__(
        self, workspace: Workspace, *watchers: Callable[[Round], None], sampling: bool = False
    ) -> None:
        self.goldens = Goldens(workspace)
        self.junk = Junk()
        self.cassettes: list[Row] = []
        self.expected: dict[tuple[str, Action], Expected] = {}
        self._uses: Counter[Golden] = Counter()
        self._shelf = shelf = workspace.shelf()

        self.population = Population()
        if sampling or any(golden.draw for golden in self.goldens.all):
            watchers += (self.population,)

        def watch(played: Round) -> None:
            for watcher in (self._list, self._match, *watchers):
                watcher(played)

        self.runs = list(read_runs(shelf, shelf.runs(), watch))
        self._sampled, self.outgrown = self.population.sampled(self.goldens.all)
        self.scores = rank(score_run(run, workspace) for run in self.runs)
        self.leaderboard = Leaderboard([s for s in self.scores if s.kind != "fork"], shelf.problems)

    @property
    def unmatched(self) -> list[Golden]:
        return [golden for golden in self.goldens.all if not self._uses[golden]]

    def _list(self, played: Round) -> None:
        header, outcome = played.header, played.end.outcome if played.end else None
        page = header.origin and header.origin.page
        self.cassettes.append(
            {
                "file": self._shelf.path(played.name).as_posix(),
                "turns": len(played.turns),
                "page": page and f"{page}/{header.subject_id}/{header.number}",
                "round": played.name,
                "run": header.run,
                "kind": header.kind,
                "subject": header.subject_id,
                "number": header.number,
                "edition": header.edition.name,
                "pool": header.pool,
                "outcome": outcome and outcome.reason,
                "count": played.count if played.kept_its_turns else None,
                "score": outcome and points(header.edition, outcome),
                "cost": round_costs(played).total,
                "ms": played.end and played.end.ms,
            }
        )

    def _match(self, played: Round) -> None:
        subject = played.header.subject_id
        for _, action, ruling in played.ruled():
            expected = self.expected.get((subject, action)) or self.goldens.expect(subject, action)
            self._uses.update(expected.goldens if expected else ())
            if isinstance(action, Ask) and wording.is_junk(action.question):
                self.junk.questions += not ruling.reuse
                self.junk.answered += not ruling.reuse and ruling.answer != "UNKNOWN"
            elif expected:
                self.expected[subject, action] = expected

    def expected_rows(self) -> Iterator[Row]:
        for (subject, action), expected in self.expected.items():
            first = expected.goldens[0]
            drawn = expected.match == "exact" and labelled_question(first) in self._sampled
            for answer in ANSWERS:
                yield {
                    "subject": subject,
                    "question": str(action),
                    "answer": answer,
                    "expected": "|".join(expected.answers),
                    "verdict": expected.verdict(answer),
                    "golden": first.place,
                    "golden_match": expected.match,
                    "note": first.note,
                    "drawn": first.place if drawn else None,
                }

    def golden_rows(self) -> Iterator[Row]:
        for golden in self.goldens.all:
            yield {
                **vars(golden),
                "question": str(golden.action),
                "answer": "|".join(golden.answers),
                "turns": self._uses[golden],
            }

    def score_rows(self) -> Iterator[Row]:
        for run in self.scores:
            low, high = run.ci or (None, None)
            yield {**vars(run), "ci_low": low, "ci_high": high, "cost": run.cost.total}
