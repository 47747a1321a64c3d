"""Draws random samples of questions, and checks that each is whole and still representative.

A seed puts all possible questions in one order, and a sample is the first few that the workspace
has. New recordings therefore slot into a sample instead of reshuffling it, and can be counted.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from heapq import nsmallest

from harness.answers.goldens import Golden, Goldens, question_of, sample_of
from harness.audit.filters import Filters
from harness.errors import FileError
from harness.game.canon import digest
from harness.matching import wording
from harness.workspace.workspace import Workspace

STILL_LABELLED = 0.9
"""A sample is outgrown once new questions have pushed out more than a tenth of it."""
_DRAW = re.compile(
    r"seed (-?\d{1,30}) no\. (\d{1,9})(?: of (\d{1,9}))?(?: with (--.+))?", re.IGNORECASE
)

Sampled = tuple[str, str]
"""A subject's id, and a question's exact text."""


def draw_label(seed: int, position: int, size: int, filters: Filters) -> str:
    """Describe a row's place in a draw, in words that no spreadsheet takes for a time or a date."""
    return f"seed {seed} no. {position} of {size} with {filters}".removesuffix(" with ")


def labelled_question(golden: Golden) -> Sampled:
    return golden.subject, wording.exact(str(golden.action))


@dataclass(frozen=True)
class Population:
    """The distinct questions that a panel ruled on, each with one of its spellings."""

    wordings: dict[Sampled, str]

    def draw(self, seed: int, size: int) -> list[Sampled]:
        return nsmallest(size, self.wordings, key=lambda question: digest([str(seed), *question]))


@dataclass(frozen=True)
class LabelSample:
    seed: int | None
    """The seed is None for rows that the user drew and marked `random`."""
    size: int
    labelled: int
    """How many of the questions that the same draw gives today have a label."""
    filters: str = ""

    @property
    def remedy(self) -> str:
        if self.seed is None:
            return "Fill in its empty answers."
        options = f"--sample {self.size} --seed {self.seed} {self.filters}".strip()
        return f"Label the rest: `harness label {options}`"


@dataclass
class Samples:
    valid: set[Sampled] = field(default_factory=set)
    """The questions that may give an error rate."""
    outgrown: list[LabelSample] = field(default_factory=list)
    unfinished: list[LabelSample] = field(default_factory=list)
    other_filters: list[str] = field(default_factory=list)
    """The filters of the samples that were drawn from another part of the workspace."""


def check_samples(
    workspace: Workspace,
    goldens: Goldens,
    filters: Filters,
    population: Callable[[Filters], Population],
) -> Samples:
    """Work out which random labels may give an error rate under `filters`.

    A sample of the whole workspace stands for any part of it, but not the reverse.
    """
    random = [golden for golden in goldens.all if golden.random and golden not in goldens.disputed]
    labelled, population = set(map(labelled_question, random)), cache(population)
    found = _own_sample(workspace, goldens, labelled)
    for (seed, part), (size, own) in sorted(_draws(goldens).items()):
        today = set(population(filters if part else Filters()).draw(seed, size))
        # Other filters may have left nothing out, as --edition does where there is only one.
        if part not in ("", str(filters)) and not (own and own <= today):
            if part not in found.other_filters:
                found.other_filters.append(part)
            continue
        kept, pushed_out = labelled & today, own - today
        sample = LabelSample(seed, size, len(kept), part)
        if pushed_out and len(kept) < STILL_LABELLED * min(len(own), len(today)):
            found.outgrown.append(sample)
            continue
        found.valid |= kept
        if len(kept) + len(pushed_out) < len(today):
            found.unfinished.append(sample)
    return found


def _own_sample(workspace: Workspace, goldens: Goldens, labelled: set[Sampled]) -> Samples:
    """Rows that are marked `random` without a draw are trusted to stand for the workspace."""
    rows = {labelled_question(g) for g in goldens.all if g.random and not _DRAW.fullmatch(g.draw)}
    for row in goldens.unlabelled:
        if sample_of(row) == "random" and not _DRAW.fullmatch(row["draw"]):
            with suppress(FileError):
                subject, action = question_of(row, workspace)
                rows.add((subject, wording.exact(str(action))))
    unfinished = [LabelSample(None, len(rows), len(rows & labelled))] if rows - labelled else []
    return Samples(valid=rows & labelled, unfinished=unfinished)


def _draws(goldens: Goldens) -> dict[tuple[int, str], tuple[int, set[Sampled]]]:
    """Return each draw's latest size and its labelled questions, by its seed and filters."""
    rows = [(golden.draw, {labelled_question(golden)}) for golden in goldens.all if golden.random]
    rows += [(row["draw"], set()) for row in goldens.unlabelled if sample_of(row) == "random"]
    places = defaultdict(list)
    questions: dict[tuple[int, str], set[Sampled]] = defaultdict(set)
    for text, labelled in rows:
        if found := _DRAW.fullmatch(text):
            key = int(found[1]), found[4] or ""
            places[key].append((int(found[2]), int(found[3] or found[2])))
            questions[key] |= labelled
    return {key: (max(places[key])[1], questions[key]) for key in places}
