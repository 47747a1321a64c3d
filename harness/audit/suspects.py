"""Rulings that look wrong without any golden, most suspect first."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from heapq import nlargest

from harness.audit.signs import Profile, Sign, own_signs, signs
from harness.game.records import Action, Answer
from harness.game.subjects import Subject
from harness.store.recording import Recording
from harness.store.rulings import RecordedRuling


@dataclass(frozen=True)
class Suspect:
    round: str
    turn: int
    subject: str
    question: str
    answer: Answer
    weight: float
    """For ranking only; not a probability."""
    reasons: list[str]


class Suspects:
    """Is shown every round, then ranks their rulings."""

    def __init__(self, defined: Iterable[Subject]) -> None:
        self._profiles = {subject.id: Profile(subject) for subject in defined}

    def __call__(self, played: Recording) -> None:
        profile = self._profiles.setdefault(
            played.header.subject_id, Profile(played.header.subject)
        )
        profile.add(played, partial(own_signs, profile.subject))

    def ranked(self, count: int, labelled: Container[tuple[str, Action]]) -> list[Suspect]:
        """The most suspect rulings that no golden covers."""
        top = nlargest(count, self._with_reasons(labelled), key=lambda entry: _weight(entry[2]))
        return [
            Suspect(
                round=ruling.round,
                turn=ruling.turn,
                subject=subject,
                question=ruling.text,
                answer=ruling.answer,
                weight=_weight(found),
                reasons=[reason for _, reason in sorted(found, key=lambda s: -s[0]) if reason],
            )
            for subject, ruling, found in top
        ]

    def _with_reasons(
        self, labelled: Container[tuple[str, Action]]
    ) -> Iterator[tuple[str, RecordedRuling, list[Sign]]]:
        for subject, profile in self._profiles.items():
            for case in profile.cases:
                if (subject, case.ruling.action) not in labelled:
                    found = signs(case, profile)
                    if any(reason for _, reason in found):
                        yield subject, case.ruling, found


def _weight(found: list[Sign]) -> float:
    return round(sum(weight for weight, _ in found), 3)
