"""Editions: the limit, the answers, and the rounds that a full run plays."""

from typing import Self

from pydantic import Field, model_validator

from harness.game.names import slug
from harness.game.records import ANSWERS, Action, Answer, Ask, Record

FIRM_ANSWERS: tuple[Answer, ...] = ("YES", "NO", "UNKNOWN")
MAX_ROUNDS = 1000

TARGETS = {
    "T-0001": "Albert Einstein",
    "T-0002": "Albert Schweitzer",
    "T-0003": "Stephen King",
    "T-0004": "Garfield",
    "T-0005": "Achilles",
    "T-0006": "Genghis Khan",
    "T-0007": "Mario",
    "T-0008": "Bike pump",
    "T-0009": "Spider web",
    "T-0010": "Eyebrow",
    "T-0011": "Moon",
    "T-0012": "Door handle",
}


class Edition(Record):
    name: str
    limit: int = Field(ge=1, le=1000)
    """Counted questions before the final guess."""
    answers: tuple[Answer, ...]
    subjects: tuple[str, ...] = Field(min_length=1)
    rounds: int = Field(ge=1, le=MAX_ROUNDS)
    streak_limit: int = Field(default=5, ge=1)
    """Consecutive violations that end a round."""

    @model_validator(mode="after")
    def _has_three_or_five_answers(self) -> Self:
        if set(self.answers) not in (set(FIRM_ANSWERS), set(ANSWERS)):
            raise ValueError(
                "answers must be YES, NO and UNKNOWN, with or without both RATHER_YES and RATHER_NO"
            )
        return self

    @property
    def qualified(self) -> bool:
        """Whether RATHER answers exist, and with them edition 1.1's evidence policy."""
        return "RATHER_YES" in self.answers

    @property
    def failure_score(self) -> int:
        return self.limit + 1

    def answers_to(self, action: Action) -> tuple[Answer, ...]:
        """A guess never gets a RATHER answer."""
        return self.answers if isinstance(action, Ask) else FIRM_ANSWERS


def _targets(*numbers: int) -> tuple[str, ...]:
    return tuple(slug(TARGETS[f"T-{number:04}"]) for number in numbers)


EDITIONS = {
    "1.0": Edition(
        name="1.0", limit=50, answers=FIRM_ANSWERS, subjects=_targets(*range(1, 8)), rounds=5
    ),
    "1.1": Edition(
        name="1.1",
        limit=40,
        answers=ANSWERS,
        subjects=_targets(1, 2, 4, 5, 6, 8, 9, 10, 11, 12),
        rounds=3,
    ),
}
