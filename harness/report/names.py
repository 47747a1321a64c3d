"""What the report calls runs, subjects, rounds and questions."""

from collections import defaultdict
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
        defined = {subject.id: subject.name for subject in facts.workspace.subjects}
        left_out, hidden = {problem.file for problem in facts.store.problems}, facts.store.hidden()
        places = {
            name: place
            for name in facts.store.names("")
            if len(place := name.split("/")) == 3 and place[0] not in hidden
            if f"cassettes/{name}.jsonl" not in left_out
        }
        recorded = sorted({place[1] for place in places.values()})
        self.subjects = {subject: defined.get(subject, subject) for subject in recorded}
        self.rounds = {name: self._round(*place) for name, place in places.items()}
        """Every round and log that has a page."""

    def _round(self, run: str, subject: str, number: str) -> str:
        if run == LOGS:
            return f"{self.subjects[subject]}, outside a game"
        return f"{self.runs.get(run, run)} · {self.subjects[subject]}, round {number}"

    def subject(self, subject: str) -> str:
        return self.subjects.get(subject, subject)

    def of_subjects(self, subjects: list[str]) -> list[str]:
        return list(map(self.subject, subjects))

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


def question_id(action: Action) -> str:
    """The same for one question in any wording, and for all guesses of one name."""
    return digest([isinstance(action, Ask), key_of(action)], 10)
