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
    """`by` is a digest of the model, its settings, its prompt and the edition's answers."""
    model: str | None
    edition: str
    version: str
    """`version` is the version of the subject and its notes that the stand-in saw."""
    action: Action
    answer: Answer
    sure: bool
    support: float
    cost: float | None
    about: str | None = None
    """`about` is the panel's ruling that the answer was drawn to be measured against, if any."""
    ms: int | None = None

    def ruling(self, note: str | None = None) -> Ruling:
        reuse = Reuse(match=MATCH, note=note, by=self.by, sure=self.sure, support=self.support)
        return Ruling(answer=self.answer, model=self.model, reuse=reuse)


def read_answers(store: Store, subject: str) -> list[SavedAnswer]:
    """Return the logged answers, earliest first.

    The earliest stands if two branches asked alike.
    """
    entries = [(log, entry) for log in store.logs(subject, MATCH) for entry in log.entries]
    entries.sort(key=lambda logged: (str(logged[1].ruling.at), logged[0].name, logged[1].turn))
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
    """Return each stand-in's first answer to each question, with the ruling it was measured on."""
    first: dict[tuple[str, ...], SavedAnswer] = {}
    for answer in answers:
        key = answer.by, answer.version, same_as(answer.action)
        earlier = first.setdefault(key, answer)
        first[key] = replace(earlier, about=answer.about) if answer.about else earlier
    return list(first.values())


def saved_answers(store: Store, subject: str) -> list[SavedAnswer]:
    """Return the standing answers on a subject, read through the store's index."""
    return standing(store.derived(read_answers, subject))
