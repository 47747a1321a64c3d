"""Which pool answers for each subject, and which of its rulings can be trusted."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from harness.answers.goldens import Expected, Goldens
from harness.answers.pool import Pool
from harness.answers.source import Sourcing
from harness.errors import HarnessError, suggest
from harness.game.editions import Edition
from harness.game.records import Action, Answer
from harness.matching.actions import same_as
from harness.store.rulings import RecordedRuling
from harness.store.store import Store
from harness.workspace.workspace import Workspace

if TYPE_CHECKING:
    from harness.answers.predict.predictor import Predictor


class Pools:
    """A subject's rulings are fixed when first asked for, so later ones change no answer.

    Nothing is inferred from a ruling that the goldens in use reject, or from one `under_test`.
    """

    def __init__(
        self,
        workspace: Workspace,
        store: Store,
        edition: Edition,
        sourcing: Sourcing,
        under_test: Action | None = None,
    ) -> None:
        self.workspace, self.store = workspace, store
        self.edition, self.sourcing = edition, sourcing
        self.goldens = Goldens(workspace) if sourcing.goldens else None
        self.notes: list[str] = []
        self._under_test = under_test and same_as(under_test)
        self._hidden_run: str | None = None
        self._names: dict[str, str | None] = {}
        self._pools: dict[str, Pool] = {}
        self._predictors: dict[str | None, Predictor] = {}

    def without(self, run: str) -> Pools:
        """The same pools with one run hidden, and nothing fitted on it."""
        other = copy.copy(self)
        other._hidden_run, other._pools, other._predictors = run, {}, {}
        return other

    def __getitem__(self, subject: str) -> Pool:
        if subject not in self._pools:
            rulings = self.rulings(subject, self.name(subject))
            trusts = partial(self.trusts, subject)
            self._pools[subject] = Pool(self.workspace.subjects[subject], rulings, trusts)
        return self._pools[subject]

    def load(self, subjects: Iterable[str]) -> None:
        for subject in subjects:
            self[subject]
            if self.sourcing.predict:
                self.predictor(subject)

    def rulings(self, subject: str, pool: str | None) -> list[RecordedRuling]:
        wanted, hidden = (self.edition.name, pool), self._hidden_run
        found = (one for one in self.store.rulings(subject) if (one.edition, one.pool) == wanted)
        return [one for one in found if not hidden or one.run != hidden]

    def name(self, subject: str) -> str | None:
        """The pool that answers for a subject, and that new rulings on it join."""
        if subject not in self._names:
            own = self._pools_of(subject)
            choices = sorted(self._wanted & own or self._wanted or own)
            if len(choices) > 1:
                raise HarnessError(
                    f"{subject} has rulings by several panels in edition {self.edition.name}: "
                    f"{', '.join(choices)}. Choose one with --answers-from."
                )
            # A subject without rulings joins the edition's only pool, so that no miss starts one.
            choices = choices or (list(self.known) if len(self.known) == 1 else [])
            self._names[subject] = next(iter(choices), None)
        return self._names[subject]

    def _pools_of(self, subject: str) -> set[str]:
        return {one.pool for one in self.store.rulings(subject) if one.edition == self.edition.name}

    @cached_property
    def known(self) -> set[str]:
        return {pool for subject in self.store.subjects() for pool in self._pools_of(subject)}

    @cached_property
    def _wanted(self) -> set[str]:
        """`--answers-from` names a pool, or a run that drew on one."""
        if not (wanted := self.sourcing.answers_from or self.workspace.config.answers_from):
            return set()
        if wanted in self.known:
            return {wanted}
        run = self.store.summary(wanted) if wanted in self.store.runs() else None
        if run and run.pools and run.header.edition.name == self.edition.name:
            return run.pools
        hint = suggest(wanted, [*self.known, *self.store.runs()])
        raise HarnessError(f'Edition {self.edition.name} has no pool or run "{wanted}". {hint}')

    def elsewhere(self, subject: str) -> str | None:
        """A hint, if the subject's rulings are all in other editions."""
        editions = sorted({ruling.edition for ruling in self.store.rulings(subject)})
        if not editions or self.edition.name in editions:
            return None
        return (
            f"{subject} has no rulings in edition {self.edition.name}, but has some in edition "
            f"{' and '.join(editions)}. Pass --edition {editions[0]} to use them."
        )

    def expected(self, subject: str, action: Action) -> Expected | None:
        return self.goldens.expect(subject, action) if self.goldens else None

    def rejects(self, subject: str, action: Action, answer: Answer) -> bool:
        expected = self.expected(subject, action)
        return bool(expected and expected.verdict(answer) != "acceptable")

    def trusts(self, subject: str, action: Action, answer: Answer) -> bool:
        tested = self._under_test and same_as(action) == self._under_test
        return not (tested or self.rejects(subject, action, answer))

    def predictor(self, subject: str) -> Predictor:
        """Fitted on the trusted rulings of the subject's whole pool."""
        if (pool := self.name(subject)) not in self._predictors:
            try:
                from harness.answers.predict.predictor import Predictor
            except ModuleNotFoundError as error:
                remedy = "In a clone of deep20-harness: pip install '.[predict]'"
                raise HarnessError(f"--predict needs {error.name}. {remedy}") from None
            trusted = [
                (one, [r for r in self.rulings(one.id, pool) if self.trusts(one.id, *r[2:4])])
                for one in self.workspace.subjects
            ]
            self._predictors[pool] = Predictor(trusted, self.sourcing.target or 1)
            self.notes += self._predictors[pool].notes
        return self._predictors[pool]
