"""Random samples of questions, and whether one still stands for the workspace.

A seed puts all possible questions in one order, and a sample is the first few that the workspace
has. New recordings therefore slot into a sample instead of reshuffling it, and can be counted.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import nsmallest

from harness.answers.goldens import Golden
from harness.game.canon import digest
from harness.game.records import Ask, spelled
from harness.matching import wording
from harness.store.recording import Recording
from harness.store.rulings import rulings_in

STILL_LABELLED = 0.9
"""A sample is outgrown once new questions have pushed out more than a tenth of it."""
_DRAW = re.compile(r"seed (-?\d{1,30}) no\. (\d{1,9})", re.IGNORECASE)

Sampled = tuple[str, str]
"""A subject's id, and a question's exact text."""


def draw_label(seed: int, position: int) -> str:
    """In words, which no spreadsheet takes for a time or a date."""
    return f"seed {seed} no. {position}"


def labelled_question(golden: Golden) -> Sampled:
    return golden.subject, wording.exact(str(golden.action))


@dataclass(frozen=True)
class Outgrown:
    seed: int
    size: int
    labelled: int
    """Of the questions that the same draw gives today."""


class Population:
    """Is shown every round, and keeps the distinct questions that a panel ruled on."""

    def __init__(self) -> None:
        self.wordings: dict[Sampled, str] = {}

    def __call__(self, played: Recording) -> None:
        for ruling in rulings_in(played):
            if isinstance(ruling.action, Ask) and not wording.is_junk(ruling.text):
                question = played.header.subject_id, wording.exact(ruling.text)
                self.wordings[question] = spelled(ruling.action)

    def draw(self, seed: int, size: int) -> list[Sampled]:
        return nsmallest(size, self.wordings, key=lambda question: digest([str(seed), *question]))

    def sampled(self, goldens: Iterable[Golden]) -> tuple[set[Sampled], list[Outgrown]]:
        """The questions that may give an error rate. A sample of the user's own is trusted."""
        random = [golden for golden in goldens if golden.random]
        labelled = set(map(labelled_question, random))
        valid = {labelled_question(golden) for golden in random if not _DRAW.fullmatch(golden.draw)}
        outgrown = []
        for seed, positions in _draws(random):
            today = self.draw(seed, max(positions))
            kept = labelled.intersection(today)
            if len(kept) < STILL_LABELLED * min(len(positions), len(today)):
                outgrown.append(Outgrown(seed, max(positions), len(kept)))
            else:
                valid |= kept
        return valid, outgrown


def _draws(goldens: Iterable[Golden]) -> Iterator[tuple[int, set[int]]]:
    positions = defaultdict(set)
    for golden in goldens:
        if found := _DRAW.fullmatch(golden.draw):
            positions[int(found[1])].add(int(found[2]))
    yield from sorted(positions.items())
