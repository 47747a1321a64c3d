"""Every source of answers that needs no panel, in order of authority."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from harness.answers.goldens import Expected, Goldens
from harness.answers.own import OwnAnswers
from harness.answers.pool import Found, Miss, Pool, same_as
from harness.answers.precedents import RecordedRuling, Recordings
from harness.errors import HarnessError
from harness.game.editions import Edition
from harness.game.records import Action, Answer, Ask, Ruling
from harness.workspace.workspace import Workspace

if TYPE_CHECKING:
    from harness.answers.predict.predictor import Predictor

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
    """Goldens if asked for, a round's own rulings, the pool, and last predictions if asked for.

    Nothing is inferred from a ruling that the goldens in use reject, or from one `under_test`.
    """

    def __init__(
        self,
        workspace: Workspace,
        edition: Edition,
        subjects: Iterable[str],
        sourcing: Sourcing,
        under_test: Action | None = None,
    ) -> None:
        shelf = workspace.shelf()
        recordings = Recordings(shelf.rounds(), edition.name, workspace.subjects)
        wanted = sourcing.answers_from or workspace.config.answers_from
        self.edition, self.sourcing, self.problems = edition, sourcing, shelf.problems
        self.goldens = Goldens(workspace)
        self._under_test = same_as(under_test) if under_test else None
        self.known_pools, self.half_made = recordings.pools, recordings.half_made()
        self.pools = {subject: recordings.pool(subject, wanted) for subject in subjects}
        self.books = {
            subject: Pool(
                workspace.subjects[subject],
                recordings.rulings(subject, pool),
                partial(self._is_doubted, subject),
            )
            for subject, pool in self.pools.items()
        }
        self.elsewhere = list(filter(None, map(recordings.elsewhere, self.pools)))
        self.notes = list(filter(None, map(recordings.redefined, self.pools)))
        self._predictors: dict[str | None, Predictor] = {}
        if sourcing.predict:
            for pool in dict.fromkeys(self.pools.values()):
                self._predictors[pool] = predictor = fit_predictor(recordings, pool, sourcing)
                self.notes += predictor.notes

    def answer(
        self, subject: str, action: Action, own: OwnAnswers | None = None, turn: int = 0
    ) -> Ruling | Miss:
        expected = self._expected(subject, action)
        allowed = self.edition.answers_to(action)
        ruling = own.look_up(turn, action) if own else None
        if ruling and not self._stands(subject, action, ruling):
            ruling = None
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
        if self._is_rejected(subject, action, ruling.answer) and not settled:
            return Miss(vetoed=True)
        return Miss() if self._is_unjudged(ruling) or ruling.answer not in allowed else ruling

    def _stands(self, subject: str, action: Action, own: Ruling) -> bool:
        """If a round's own answer will not do, the pool may have a later ruling that will."""
        premises = own.reuse.sources if own.reuse and own.reuse.match == "implied" else ()
        return not (
            self._is_rejected(subject, action, own.answer)
            or self._is_unjudged(own)
            or any(self._is_doubted(subject, Ask(p.question), p.answer) for p in premises)
        )

    def _expected(self, subject: str, action: Action) -> Expected | None:
        return self.goldens.expect(subject, action) if self.sourcing.goldens else None

    def _is_rejected(self, subject: str, action: Action, answer: Answer) -> bool:
        expected = self._expected(subject, action)
        return bool(expected and expected.verdict(answer) != "acceptable")

    def _is_doubted(self, subject: str, action: Action, answer: Answer) -> bool:
        return same_as(action) == self._under_test or self._is_rejected(subject, action, answer)

    def _is_unjudged(self, ruling: Ruling) -> bool:
        return bool(self.sourcing.live and ruling.reuse and ruling.reuse.match == "name_only")

    def _from_pool(self, subject: str, action: Action) -> Found | Miss:
        found = self.books[subject].look_up(action)
        predictor = self._predictors.get(self.pools[subject])
        if predictor and isinstance(found, Miss) and not found.conflict:
            return predictor.predict(subject, action) or found
        return found

    def nearest(self, subject: str, action: Action, miss: Miss) -> Sequence[RecordedRuling]:
        """What to show beside a miss: the rulings in conflict, or else the likest ones."""
        return miss.conflict or self.books[subject].nearest(action)

    def live_command(self, root: Path, *what: str) -> str | None:
        """A command that sends misses to the panel, if there is one that sees the same misses."""
        if self._under_test:
            return None
        words = ["harness", "-C", str(root), "ask", "--live"]
        words += ["--edition", self.edition.name, *["--goldens"] * self.sourcing.goldens]
        if pool := self.sourcing.answers_from:
            words += ["--answers-from", pool]
        return shlex.join([*words, *what])

    def is_disputed(self, subject: str, action: Action, miss: Miss) -> bool:
        """Whether a live ruling on this miss has the last word, over recordings and golden sets."""
        return bool(miss.conflict or self._expected(subject, action))


def _is_recorded(ruling: Ruling | None, answer: Answer) -> bool:
    match = ruling.reuse.match if ruling and ruling.reuse and ruling.answer == answer else None
    return match in ("exact", "reworded", "implied")


def fit_predictor(
    recordings: Recordings, pool: str | None, sourcing: Sourcing, without: str | None = None
) -> Predictor:
    """A predictor fitted on a pool, leaving out the run named by `without`."""
    try:
        from harness.answers.predict.predictor import Predictor
    except ModuleNotFoundError as error:
        raise HarnessError(
            f"--predict needs {error.name}. In a clone of deep20-harness: pip install '.[predict]'"
        ) from None
    rulings = [
        (subject, [ruling for ruling in recordings.rulings(name, pool) if ruling.run != without])
        for name, subject in recordings.subjects.items()
    ]
    return Predictor(rulings, sourcing.target)
