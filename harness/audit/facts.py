"""One pass over the cassettes, for what SQL cannot know: scores and question matching."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.answers.goldens import Expected, Golden, Goldens
from harness.audit.sampling import Population, labelled_question
from harness.game.records import ANSWERS, Action, Ask
from harness.matching import wording
from harness.scoring.scores import Leaderboard, all_scores
from harness.store.recording import Recording
from harness.workspace.workspace import Workspace

Row = dict[str, Any]


@dataclass
class Junk:
    questions: int = 0
    answered: int = 0
    """Given a direction, where UNKNOWN was the only sensible answer."""


class Facts:
    """`population` is filled only if a sample was drawn or `sampling` says that one will be."""

    def __init__(
        self, workspace: Workspace, *watchers: Callable[[Recording], None], sampling: bool = False
    ) -> None:
        self.goldens, self.junk, self.store = Goldens(workspace), Junk(), workspace.store()
        self.names: list[str] = []
        self.expected: dict[tuple[str, Action], Expected] = {}
        self._uses: Counter[Golden] = Counter()
        self.population = Population()
        if sampling or any(golden.draw for golden in self.goldens.all):
            watchers += (self.population,)
        for held in self.store.recordings():
            self.names.append(held.name)
            for watcher in (self._match, *watchers):
                watcher(held)
        self._sampled, self.outgrown = self.population.sampled(self.goldens.all)
        self.scores = all_scores(workspace, self.store)
        self.runs = list(filter(None, map(self.store.summary, self.store.runs())))
        self.leaderboard = Leaderboard(
            [s for s in self.scores if s.kind != "fork"], self.store.problems
        )

    @property
    def unmatched(self) -> list[Golden]:
        return [golden for golden in self.goldens.all if not self._uses[golden]]

    def _match(self, played: Recording) -> None:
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
