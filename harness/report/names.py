"""What the report calls runs, subjects, rounds and questions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from harness.audit.facts import Facts
from harness.boards.leaderboard import is_on_a_board
from harness.game.canon import digest
from harness.game.records import Action, Ask
from harness.phrases import renamed
from harness.store.lines import LOGS
from harness.store.rulings import key_of


@dataclass(frozen=True)
class Names:
    runs: dict[str, str]
    """Each run's name, by its id. An imported run is named for its model, as its id says little."""
    subjects: dict[str, str]
    has_logs: bool = False

    @classmethod
    def of(cls, facts: Facts) -> "Names":
        by_model = defaultdict(list)
        for run in facts.scores:
            if run.kind == "import" and run.guesser:
                by_model[run.guesser].append(run.run)
        models = {
            run: f"{model}, run {_own_part(run, runs)}" if runs[1:] else model
            for model, runs in by_model.items()
            for run in runs
        }
        hidden, folders = (
            facts.store.hidden(),
            [folder.split("/") for folder in facts.store.folders()],
        )
        defined = {subject.id: subject.name for subject in facts.workspace.subjects}
        recorded = sorted({subject for run, subject in folders if run not in hidden})
        # Lists begin with the runs that were asked for, and end with those of experiments.
        ordered = sorted(facts.scores, key=lambda run: (not is_on_a_board(run), not run.rank))
        return cls(
            {run.run: models.get(run.run, run.run) for run in ordered},
            {subject: defined.get(subject, subject) for subject in recorded},
            any(run == LOGS for run, _ in folders),
        )

    def only(self, a: str, b: str, subjects: Iterable[str]) -> "Names":
        """Keep only the names that a comparison of two runs needs, so no third run changes it."""
        return Names(
            {run: self.runs[run] for run in (a, b)}, {s: self.subject(s) for s in subjects}
        )

    @property
    def with_logs(self) -> dict[str, str]:
        return self.runs | ({LOGS: "Outside a game"} if self.has_logs else {})

    def subject(self, subject: str) -> str:
        return self.subjects.get(subject, subject)

    def of_subjects(self, subjects: Iterable[str]) -> list[str]:
        return list(map(self.subject, subjects))

    def turn(self, name: str, turn: str) -> str:
        run, subject, number = name.split("/")
        where = f"{self.with_logs[run]} · {self.subject(subject)}"
        return where if run == LOGS else f"{where}, round {number}, turn {turn}"

    def within(self, sentence: str) -> str:
        """Return the sentence with models in place of the ids of imported runs."""

        def name(run: str, rest: str) -> str:
            model = self.runs.get(run, run)
            return f"{run}{rest} ({model})" if rest and model != run else model + rest

        return renamed(sentence, name)


def _own_part(run: str, runs: list[str]) -> str:
    """Return the end of a run's id, from where the ids in `runs` begin to differ."""
    columns = zip(*(other.split("-") for other in runs), strict=False)
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, columns)))
    return "-".join(run.split("-")[shared:]) or run


@lru_cache(maxsize=2**14)
def question_id(action: Action) -> str:
    """Return an id that all wordings of a question share, as do all guesses of one name."""
    return digest([isinstance(action, Ask), key_of(action)], 10)
