"""Which pool answers for each subject, and which of its rulings can be used and trusted."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from harness.answers.goldens import Expected, Goldens
from harness.answers.hiding import Hiding
from harness.answers.pool import Pool
from harness.answers.source import Sourcing
from harness.errors import HarnessError, suggest
from harness.game.records import Action, Answer
from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.importers.pools import is_apart, published_pool
from harness.matching.actions import same_as
from harness.panel.panel import ConfiguredPanel
from harness.store.rulings import RecordedRuling, Scope
from harness.store.store import Store
from harness.workspace.subjects import CHANGED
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
        edition: Rules,
        sourcing: Sourcing,
        under_test: Action | None = None,
        panel: ConfiguredPanel | None = None,
    ) -> None:
        self.workspace, self.store = workspace, store
        self.edition, self.sourcing = edition, sourcing
        self.goldens = Goldens(workspace) if sourcing.goldens else None
        self.notes: dict[str, None] = {}
        self.under_test = same_as(under_test) if under_test else None
        self._panel = panel
        self.hidden_run: str | None = None
        self._names: dict[str, str | None] = {}
        self._pools: dict[str, Pool] = {}
        self._whole = self
        self._hiding: dict[str, Hiding] = {}
        self._predictors: dict[str | None, Predictor] = {}

    def without(self, run: str) -> Pools:
        """Return the same pools with one run hidden, and nothing fitted on it."""
        other = copy.copy(self)
        other.hidden_run, other._pools, other._predictors = run, {}, {}
        return other

    def __getitem__(self, subject: str) -> Pool:
        if subject not in self._pools and self.hidden_run:
            if subject not in self._hiding:
                self._hiding[subject] = Hiding(self._whole[subject])
            self._pools[subject] = self._hiding[subject].without(self.hidden_run)
        elif subject not in self._pools:
            about, name = self.workspace.subjects[subject], self.name(subject)
            if self.goldens or self.under_test:
                pool = Pool(about, self.rulings(subject, name), partial(self.trusts, subject))
            else:
                pool = self.store.remembered(_plain, subject, about, self._usable(subject, name))
            self._pools[subject] = pool
        return self._pools[subject]

    def load(self, subjects: Iterable[str]) -> None:
        for subject in subjects:
            self[subject]
            if self.sourcing.predict:
                self.predictor(subject)

    def rulings(self, subject: str, pool: str | None) -> list[RecordedRuling]:
        held, usable = self.store.rulings(subject), self._usable(subject, pool)
        found = held.all if usable == held.scopes else [r for r in held.all if r.scope in usable]
        hidden = f"{self.hidden_run}/"
        return [r for r in found if not r.round.startswith(hidden)] if self.hidden_run else found

    def _usable(self, subject: str, pool: str | None) -> set[Scope]:
        """Return the scopes that fit today's subject, from the pool's panel or an allowed guest."""
        versions = self.workspace.subjects.versions(subject)
        in_pool = {scope for scope in self._scopes(subject) if scope.pool == pool}
        current = {scope for scope in in_pool if not versions.isdisjoint(scope.versions)}
        usable = {s for s in current if s.panel == pool or s.panel in self._guests}
        if current != in_pool:
            self.note(CHANGED.format(subject))
        for guest in sorted({scope.panel for scope in current - usable}):
            self.note(
                f"Rulings on {subject} by {guest} were left out, because that panel is not "
                f"configured. To use them, pass --answers-from {guest}."
            )
        return usable

    def note(self, *notes: str) -> None:
        self.notes.update(dict.fromkeys(notes))

    def _scopes(self, subject: str) -> list[Scope]:
        return [s for s in self.store.rulings(subject).scopes if s.holds_under(self.edition)]

    def cites_notes(self, subject: str) -> bool:
        with_notes = self.workspace.subjects[subject].version_with_notes
        return any(with_notes in s.versions for s in self._usable(subject, self.name(subject)))

    def name(self, subject: str) -> str | None:
        """Return the pool that answers for a subject, and that new rulings on it join."""
        if subject not in self._names:
            scopes, (wanted, _) = self._scopes(subject), self._asked_for
            held = {scope.pool for scope in scopes}
            choices = sorted(wanted & held or wanted or self._pools_of(scopes))
            if len(choices) > 1:
                raise HarnessError(
                    f"{subject} has rulings by several panels in edition {self.edition.name}: "
                    f"{', '.join(choices)}. Choose one with --answers-from."
                )
            # A subject without rulings joins the edition's only pool, so that no miss starts one.
            choices = choices or (list(self.known) if len(self.known) == 1 else [])
            self._names[subject] = next(iter(choices), None)
        return self._names[subject]

    @cached_property
    def known(self) -> set[str]:
        return self._pools_of(self._all_scopes)

    @cached_property
    def _all_scopes(self) -> list[Scope]:
        return [scope for scope in self.store.scopes() if scope.holds_under(self.edition)]

    def _pools_of(self, scopes: list[Scope]) -> set[str]:
        """An edition's own pools come before those that it shares with others.

        Beside the published pool, a trial that was set apart from it answers only if it is named.
        """
        own = {scope.pool for scope in scopes if scope.edition == self.edition.name}
        if published_pool(self.edition) in own:
            return {pool for pool in own if not is_apart(pool)}
        return own or {scope.pool for scope in scopes} & self._shared

    @cached_property
    def _shared(self) -> set[str]:
        """Return the pools that answer without being named: the game's own, or else the policy's.

        A live panel is never made a guest in another game's pool unasked, as that costs the rank.
        """
        rules, scopes = self.edition, self._all_scopes
        if same_game := {s.pool for s in scopes if s.edition == rules.name or s.rules == rules.key}:
            return same_game
        others = {scope.pool for scope in scopes}
        return others & self._guests if self.sourcing.live else others

    @cached_property
    def _asked_for(self) -> tuple[set[str], set[str]]:
        """Return the pools and guests of `--answers-from`, which names a pool, a guest or a run."""
        if not (wanted := self.sourcing.answers_from or self.workspace.config.answers_from):
            return set(), set()
        if any(scope.pool == wanted for scope in self._all_scopes):
            return {wanted}, set()
        if filled := {scope.pool for scope in self._all_scopes if scope.panel == wanted}:
            return filled, {wanted}
        run = self.store.summary(found) if (found := self.workspace.find_run(wanted)) else None
        if run and run.pools and run.header.edition.policy == self.edition.policy:
            return run.pools, run.panels
        hint = suggest(wanted, [*self.known, *self.store.runs()])
        raise HarnessError(f'Edition {self.edition.name} has no pool or run "{wanted}". {hint}')

    @cached_property
    def _guests(self) -> set[str]:
        panel = self._panel
        if not panel and self.workspace.config.oracle:
            panel = ConfiguredPanel(self.workspace, self.store, self.edition)
        return self._asked_for[1] | ({panel.id} if panel else set())

    def elsewhere(self, subject: str) -> str | None:
        """Return a hint if none of the subject's rulings holds in this edition."""
        editions = sorted({scope.edition for scope in self.store.rulings(subject).scopes})
        if not editions or self._scopes(subject):
            return None
        if self.edition.name in editions:
            return (
                f"The rulings on {subject} were made before edition {self.edition.name}'s answers "
                "were changed, so they are not used. Undo the change, or add --live or --stand-in."
            )
        return (
            f"{subject} has no rulings in edition {self.edition.name}, but has some in edition "
            f"{' and '.join(editions)}. Pass --edition {editions[0]} to use them."
        )

    def expected(self, subject: str, action: Action) -> Expected | None:
        return self.goldens.expect(subject, action) if self.goldens else None

    def allowed(self, subject: str, action: Action) -> str | None:
        """Return the golden's answers, in the form that `Ruling.under` keeps them."""
        return "|".join(found.answers) if (found := self.expected(subject, action)) else None

    def rejects(self, subject: str, action: Action, answer: Answer) -> bool:
        expected = self.expected(subject, action)
        return bool(expected and expected.verdict(answer) != "acceptable")

    def trusts(self, subject: str, action: Action, answer: Answer) -> bool:
        tested = self.under_test and same_as(action) == self.under_test
        return not (tested or self.rejects(subject, action, answer))

    def trusted(self, subject: str, pool: str | None) -> list[RecordedRuling]:
        """Return the rulings that a source may infer from."""
        # A copy takes the notes, since the user may not have asked about this subject.
        quiet = copy.copy(self)
        quiet.notes = {}
        found = [ruling for ruling in quiet.rulings(subject, pool) if not ruling.under]
        if not (self.goldens or self.under_test):
            return found
        return [ruling for ruling in found if self.trusts(subject, ruling.action, ruling.answer)]

    def predictor(self, subject: str) -> Predictor:
        """Return the predictor that is fitted on the trusted rulings of the subject's pool."""
        if (pool := self.name(subject)) in self._predictors:
            return self._predictors[pool]
        trusted = [(known, self.trusted(known.id, pool)) for known in self.workspace.subjects]
        # Settings that are used in turn have a place each, so that none displaces another.
        uses = (
            self.edition.name,
            pool,
            self.sourcing.goldens,
            bool(self.under_test),
            self.hidden_run,
        )
        name, agreement = "/".join(map(str, uses)), self.sourcing.target or 1
        try:
            from harness.answers.predict.predictor import Predictor

            made = Predictor(self.store, name, trusted, agreement, once=bool(self.hidden_run))
        except ModuleNotFoundError as error:
            remedy = "In a clone of deep20-harness: pip install '.[predict]'"
            raise HarnessError(f"--predict needs {error.name}. {remedy}") from None
        if made.why_not:
            self.note(made.why_not)
        return self._predictors.setdefault(pool, made)


def _plain(store: Store, subject: str, about: Subject, usable: set[Scope]) -> Pool:
    """Build a pool that trusts every ruling."""
    return Pool(about, (ruling for ruling in store.rulings(subject).all if ruling.scope in usable))
