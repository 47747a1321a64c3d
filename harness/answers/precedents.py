"""The rulings of a workspace, each counted once, sorted into pools."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.errors import HarnessError, suggest
from harness.game.records import Action, Answer, Source
from harness.game.subjects import Subject
from harness.store.recording import Round


@dataclass(frozen=True, slots=True)
class RecordedRuling:
    """A ruling without its evidence, light enough to hold by the million."""

    round: str
    turn: int
    action: Action
    answer: Answer
    panel: str
    cost: float | None = None
    settles: bool = False
    """It was made to settle a conflict."""

    @property
    def run(self) -> str:
        return self.round.partition("/")[0]

    @property
    def text(self) -> str:
        return str(self.action)

    def source(self) -> Source:
        return Source(
            round=self.round,
            turn=self.turn,
            question=self.text,
            answer=self.answer,
            panel=self.panel,
        )


def precedents(played: Round) -> Iterator[tuple[str, RecordedRuling]]:
    """A round's new rulings with their pools, and any that an imported round took from another."""
    name = played.name
    for turn, action, ruling in played.ruled():
        pool = ruling.pool or played.header.pool or ""
        if not ruling.reuse:
            panel, settles = ruling.panel or "", ruling.fills == "conflict"
            yield (
                pool,
                RecordedRuling(name, turn, action, ruling.answer, panel, ruling.cost, settles),
            )
        elif played.header.origin:
            origin = ruling.reuse.sources[0]
            yield (
                pool,
                RecordedRuling(origin.round, origin.turn, action, ruling.answer, origin.panel),
            )


class Recordings:
    """One edition's rulings, by subject and pool. Fixed when made: later ones are not seen."""

    def __init__(
        self, rounds: Iterable[Round], edition: str, defined: Iterable[Subject] = ()
    ) -> None:
        self.edition = edition
        self.subjects: dict[str, Subject] = {}
        self.pools: set[str] = set()
        self._begun: dict[tuple[str, Action], list[tuple[str, int]]] = defaultdict(list)
        self._filled: set[tuple[str, Action]] = set()
        self._descriptions: dict[str, set[str | None]] = defaultdict(set)
        self._rulings: dict[str, dict[str, dict[tuple[str, int], RecordedRuling]]] = defaultdict(
            dict
        )
        self._pools_of_runs: dict[str, set[str]] = defaultdict(set)
        self._other_editions: dict[str, set[str]] = defaultdict(set)
        for played in rounds:
            self._add(played)
        # The workspace's own definitions have the aliases that published episodes lack.
        self.subjects |= {subject.id: subject for subject in defined if subject.id in self.subjects}

    def _add(self, played: Round) -> None:
        header, name = played.header, played.name
        if header.edition.name != self.edition:
            if next(precedents(played), None):
                self._other_editions[header.subject_id].add(header.edition.name)
            return
        self._pools_of_runs[header.run].update(filter(None, [header.pool]))
        if header.kind != "record" and played.panels and (action := played.unanswered):
            self._begun[header.subject_id, action].append((name, len(played.replies)))
        self._filled.update((header.subject_id, a) for _, a, r in played.ruled() if r.fills)
        for pool, found in precedents(played):
            self.pools.add(pool)
            if not header.origin:
                self._descriptions[header.subject_id].add(header.subject.description)
            self.subjects.setdefault(header.subject_id, header.subject)
            self._pools_of_runs[header.run].add(pool)
            rulings = self._rulings[header.subject_id].setdefault(pool, {})
            if found.round == name or (found.round, found.turn) not in rulings:
                rulings[found.round, found.turn] = found

    def pool(self, subject: str, wanted: str | None) -> str | None:
        """The pool to answer from. `wanted` names a pool, or a run that drew on one."""
        own = self._rulings.get(subject, {}).keys()
        named = self.pools & {wanted} or self._pools_of_runs.get(wanted or "", set())
        if wanted and not named:
            hint = suggest(wanted, self.pools | self._pools_of_runs.keys())
            raise HarnessError(f'Edition {self.edition} has no pool or run "{wanted}". {hint}')
        choices = sorted(named & own or named or own)
        if len(choices) > 1:
            raise HarnessError(
                f"{subject} has rulings by several panels in edition {self.edition}: "
                f"{', '.join(choices)}. Choose one with --answers-from."
            )
        # A subject without rulings joins the edition's only pool, so that no miss starts one.
        return next(iter(choices or (self.pools if len(self.pools) == 1 else ())), None)

    def rulings(self, subject: str, pool: str | None) -> list[RecordedRuling]:
        return list(self._rulings.get(subject, {}).get(pool or "", {}).values())

    def half_made(self) -> dict[tuple[str, Action], list[tuple[str, int]]]:
        """The rounds and turns that began a ruling on a miss, if no round has finished one."""
        return {miss: turns for miss, turns in self._begun.items() if miss not in self._filled}

    def redefined(self, subject: str) -> str | None:
        """A warning, if a panel was told otherwise about the subject. Imports always were."""
        told = self._descriptions.get(subject)
        if not told or told == {self.subjects[subject].description}:
            return None
        return (
            f"Some rulings on {subject} were made under another description. "
            "If it is now a different subject, give it a different name."
        )

    def elsewhere(self, subject: str) -> str | None:
        """A hint, if the subject's rulings are all in other editions."""
        editions = sorted(self._other_editions.get(subject, ()))
        if subject in self.subjects or not editions:
            return None
        return (
            f"{subject} has no rulings in edition {self.edition}, but has some in edition "
            f"{' and '.join(editions)}. Pass --edition {editions[0]} to use them."
        )
