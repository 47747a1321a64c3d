"""Every source of answers that needs no panel, in order of authority."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.answers.book import Book, Found, Miss
from harness.answers.goldens import Goldens
from harness.answers.own import OwnAnswers
from harness.answers.precedents import Precedent, Recordings
from harness.errors import HarnessError
from harness.game.editions import Edition
from harness.game.records import Action, Answer, Ruling
from harness.workspace.workspace import Workspace

if TYPE_CHECKING:
    from harness.answers.predicting import Predictor

DEFAULT_AGREEMENT = 0.97


@dataclass(frozen=True)
class Sourcing:
    """Where answers may come from."""

    edition: str | None = None
    answers_from: str | None = None
    """A pool, or a run that drew on one."""
    goldens: bool = False
    predict: bool = False
    agreement: float | None = None
    """How often predicted answers should agree with the panel."""
    live: bool = False

    def __post_init__(self) -> None:
        if self.agreement is not None and not (self.predict and 0.5 < self.agreement < 1):
            raise HarnessError("--agreement goes with --predict, and lies between 0.5 and 1.")

    @property
    def target(self) -> float:
        return self.agreement or DEFAULT_AGREEMENT


class Answerer:
    """Goldens if asked for, a round's own rulings, the pool, and last predictions if asked for."""

    def __init__(
        self, workspace: Workspace, edition: Edition, subjects: Iterable[str], sourcing: Sourcing
    ) -> None:
        shelf = workspace.shelf()
        recordings = Recordings(shelf.rounds(), edition.name, workspace.subjects)
        wanted = sourcing.answers_from or workspace.config.answers_from
        self.edition, self.sourcing, self.problems = edition, sourcing, shelf.problems
        self.goldens = Goldens(workspace)
        self.pools = {subject: recordings.pool(subject, wanted) for subject in subjects}
        self.books = {
            subject: Book(workspace.subjects[subject], recordings.rulings(subject, pool))
            for subject, pool in self.pools.items()
        }
        self.elsewhere = list(filter(None, map(recordings.elsewhere, self.pools)))
        self.notes: list[str] = []
        self._predictors: dict[str | None, Predictor] = {}
        if sourcing.predict:
            for pool in dict.fromkeys(self.pools.values()):
                self._predictors[pool] = predictor = fit_predictor(recordings, pool, sourcing)
                self.notes += predictor.notes

    def answer(
        self, subject: str, action: Action, own: OwnAnswers | None = None, turn: int = 0
    ) -> Ruling | Miss:
        expected = self.goldens.expect(subject, action) if self.sourcing.goldens else None
        allowed = self.edition.answers_to(action)
        ruling = own.look_up(turn, action) if own else None
        found = self._from_pool(subject, action) if not ruling else None
        if isinstance(found, Found):
            ruling = found.ruling()
        right = expected.answers[0] if expected and len(expected.answers) == 1 else None
        # Where a recorded ruling agrees, the golden changes nothing and takes no credit.
        if expected and right and right in allowed and not _is_recorded(ruling, right):
            return Found(right, "golden", note=expected.goldens[0].place).ruling()
        if not ruling:
            return found if isinstance(found, Miss) else Miss()
        settled = isinstance(found, Found) and found.is_settled
        if expected and expected.verdict(ruling.answer) != "acceptable" and not settled:
            return Miss(vetoed=True)
        unjudged = self.sourcing.live and ruling.reuse and ruling.reuse.match == "name_only"
        return Miss() if unjudged or ruling.answer not in allowed else ruling

    def _from_pool(self, subject: str, action: Action) -> Found | Miss:
        found = self.books[subject].look_up(action)
        predictor = self._predictors.get(self.pools[subject])
        if predictor and isinstance(found, Miss) and not found.conflict:
            return predictor.predict(subject, action) or found
        return found

    def nearest(self, subject: str, action: Action, miss: Miss) -> Sequence[Precedent]:
        """What to show beside a miss: the rulings in conflict, or else the likest ones."""
        return miss.conflict or self.books[subject].nearest(action)

    def is_disputed(self, subject: str, action: Action, miss: Miss) -> bool:
        """Whether a live ruling on this miss has the last word, over recordings and golden sets."""
        return bool(
            miss.conflict or (self.sourcing.goldens and self.goldens.expect(subject, action))
        )


def _is_recorded(ruling: Ruling | None, answer: Answer) -> bool:
    match = ruling.reuse.match if ruling and ruling.reuse and ruling.answer == answer else None
    return match in ("exact", "reworded", "implied")


def fit_predictor(
    recordings: Recordings, pool: str | None, sourcing: Sourcing, without: str | None = None
) -> Predictor:
    """A predictor fitted on a pool, leaving out the run named by `without`."""
    try:
        from harness.answers.predicting import Predictor
    except ModuleNotFoundError as error:
        raise HarnessError(
            f"--predict needs {error.name}. In a clone of deep20-harness: pip install '.[predict]'"
        ) from None
    rulings = [
        (subject, [ruling for ruling in recordings.rulings(name, pool) if ruling.run != without])
        for name, subject in recordings.subjects.items()
    ]
    return Predictor(rulings, sourcing.target)
