"""What the report calls runs, subjects, rounds and questions."""

from collections import defaultdict
from functools import lru_cache
from itertools import takewhile

from harness.audit.facts import Facts
from harness.game.canon import digest
from harness.game.records import Action, Ask
from harness.phrases import renamed
from harness.store.lines import LOGS
from harness.store.rulings import key_of


class Names:
    """An imported run's id says nothing, so it goes by its model wherever that is enough."""

    def __init__(self, facts: Facts) -> None:
        by_model = defaultdict(list)
        for run in facts.scores:
            if run.kind == "import" and run.guesser:
                by_model[run.guesser].append(run.run)
        self.models = {
            run: f"{model}, run {_own_part(run, runs)}" if runs[1:] else model
            for model, runs in by_model.items()
            for run in runs
        }
        self.runs = {run.run: self.models.get(run.run, run.run) for run in facts.scores}
        hidden = facts.store.hidden()
        folders = [one.split("/") for one in facts.store.folders()]
        self.with_logs = self.runs | {run: "Outside a game" for run, _ in folders if run == LOGS}
        defined = {subject.id: subject.name for subject in facts.workspace.subjects}
        recorded = sorted({subject for run, subject in folders if run not in hidden})
        self.subjects = {subject: defined.get(subject, subject) for subject in recorded}

    def subject(self, subject: str) -> str:
        return self.subjects.get(subject, subject)

    def turn(self, name: str, turn: str) -> str:
        run, subject, number = name.split("/")
        where = f"{self.with_logs[run]} · {self.subject(subject)}"
        return where if run == LOGS else f"{where}, round {number}, turn {turn}"

    def within(self, sentence: str) -> str:
        return with_models(sentence, self.models)


def with_models(sentence: str, models: dict[str, str]) -> str:
    """The sentence, with models in place of the ids of imported runs."""

    def name(run: str, rest: str) -> str:
        if run not in models:
            return run + rest
        return f"{run}{rest} ({models[run]})" if rest else models[run]

    return renamed(sentence, name)


def _own_part(run: str, runs: list[str]) -> str:
    """The end of an id, from where it differs from the others."""
    columns = zip(*(one.split("-") for one in runs), strict=False)
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, columns)))
    return "-".join(run.split("-")[shared:]) or run


@lru_cache(maxsize=2**14)
def question_id(action: Action) -> str:
    """The same for one question in any wording, and for all guesses of one name."""
    return digest([isinstance(action, Ask), key_of(action)], 10)
