"""The answers that stand-ins have given, as the logs hold them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Final

from harness.game.records import Action, Answer, Reuse, Ruling
from harness.matching.actions import same_as
from harness.store.store import Store

MATCH: Final = "stand_in"


@dataclass(frozen=True, slots=True)
class SavedAnswer:
    by: str
    """A digest of the model, its settings, its prompt and the edition's answers."""
    model: str | None
    edition: str
    version: str
    """Of the subject and its notes, as the stand-in saw them."""
    action: Action
    answer: Answer
    sure: bool
    support: float
    cost: float | None
    about: str | None = None
    """The panel's ruling that it was measured against, if it was drawn for that."""
    ms: int | None = None

    def ruling(self, note: str | None = None) -> Ruling:
        reuse = Reuse(match=MATCH, note=note, by=self.by, sure=self.sure, support=self.support)
        return Ruling(answer=self.answer, model=self.model, reuse=reuse)


def read_answers(store: Store, subject: str) -> list[SavedAnswer]:
    """The earliest comes first. It stands where two branches asked one question."""
    entries = [(log, entry) for log in store.logs(subject, MATCH) for entry in log.entries]
    entries.sort(key=lambda one: (str(one[1].ruling.at), one[0].name, one[1].turn))
    return [
        SavedAnswer(
            reuse.by,
            ruling.model,
            log.header.edition.name,
            log.header.subject.version_with_notes,
            entry.action,
            ruling.answer,
            bool(reuse.sure),
            reuse.support or 0,
            ruling.cost,
            entry.about,
            ruling.ms,
        )
        for log, entry in entries
        if (reuse := (ruling := entry.ruling).reuse) and reuse.by
    ]


def standing(answers: Iterable[SavedAnswer]) -> list[SavedAnswer]:
    """Each stand-in's first answer to each question, with the ruling that it was measured on."""
    first: dict[tuple[str, ...], SavedAnswer] = {}
    for one in answers:
        key = one.by, one.version, same_as(one.action)
        earlier = first.setdefault(key, one)
        first[key] = replace(earlier, about=one.about) if one.about else earlier
    return list(first.values())


def saved_answers(store: Store, subject: str) -> list[SavedAnswer]:
    """Through the index."""
    return standing(store.derived(read_answers, subject))
