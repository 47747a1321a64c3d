"""Editions: rules, and the subjects and rounds that a full run plays under them."""

from dataclasses import dataclass

from harness.game.names import slug
from harness.game.records import ANSWERS
from harness.game.rules import FIRM_ANSWERS, Rules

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


@dataclass(frozen=True)
class Edition:
    rules: Rules
    subjects: tuple[str, ...]
    rounds: int

    @property
    def name(self) -> str:
        return self.rules.name


def _targets(*numbers: int) -> tuple[str, ...]:
    return tuple(slug(TARGETS[f"T-{number:04}"]) for number in numbers)


EDITIONS = {
    "1.0": Edition(Rules(name="1.0", limit=50, answers=FIRM_ANSWERS), _targets(*range(1, 8)), 5),
    "1.1": Edition(
        Rules(name="1.1", limit=40, answers=ANSWERS), _targets(1, 2, 4, 5, 6, 8, 9, 10, 11, 12), 3
    ),
}
