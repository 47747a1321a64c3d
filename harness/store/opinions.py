"""Second opinions on recorded rulings, read from the logs of `retest`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from harness.game.canon import digest
from harness.game.records import Action, Role, Ruling, spelled
from harness.game.subjects import Subject
from harness.matching.actions import exact_text
from harness.store.lines import LOGS, Entry
from harness.store.model_setup import ModelSetup
from harness.store.recording import Log
from harness.store.store import Store


@dataclass(frozen=True)
class CandidatePanel:
    """A panel that a retest tries in one edition. Without an Oracle it reviews old evidence."""

    name: str
    edition: str
    roles: dict[Role, ModelSetup]

    @classmethod
    def of(
        cls, store: Store, name: str, edition: str, roles: dict[Role, ModelSetup]
    ) -> "CandidatePanel":
        return cls(name, edition, {role: store.as_recorded(setup) for role, setup in roles.items()})

    @property
    def from_evidence(self) -> bool:
        return "oracle" not in self.roles

    @cached_property
    def id(self) -> str:
        """The candidate's id, which changes with a built-in prompt too, as that may be the fix."""
        roles = {
            role: [setup.identity, setup.prompt_version, *filter(None, [setup.server])]
            for role, setup in self.roles.items()
        }
        return f"retest-{digest([self.edition, roles], 12)}"


@dataclass(frozen=True)
class OpinionRequest:
    """All that a candidate is told for one opinion."""

    about: str
    """A recorded ruling's id, or `question-DIGEST/N` for the Nth repeat of any other question."""
    subject: Subject
    action: Action
    given: Ruling | None = None
    """The ruling whose Oracle's vote and evidence are kept, if the candidate only reviews."""

    @property
    def question(self) -> str:
        """A digest that is equal for cases which are repeats of each other."""
        return digest([exact_text(self.action), self._told()])

    def key(self, candidate: CandidatePanel) -> str:
        told = self._told()
        if not candidate.from_evidence and candidate.roles["oracle"].research == "notes":
            told["notes"] = self.subject.notes
        if any(setup.code for setup in candidate.roles.values()):
            told["whole"] = self.subject.model_dump(exclude={"target_id"})
        return digest([candidate.id, self.about, spelled(self.action), told])

    def _told(self) -> dict[str, object]:
        told = self.subject.model_dump(include={"name", "aliases", "description"})
        if self.given:
            told["given"] = self.given.votes[0].answer, [e.excerpt for e in self.given.evidence]
        return told


@dataclass(frozen=True)
class Opinion:
    id: str
    ruling: Ruling
    resumed: bool
    """Whether an earlier start paid for some of the calls, so that the ruling's cost is too low."""


def candidate_of(store: Store, log: Log) -> CandidatePanel:
    header, panel = log.header, log.panels[0]
    return CandidatePanel.of(store, header.candidate or panel.id, header.edition.name, panel.roles)


def standing(store: Store, logs: Iterable[Log]) -> dict[str, tuple[Log, Entry]]:
    """Return the opinion on each case, by key. If two git branches asked, the newest stands."""
    found = []
    for log in sorted((log for log in logs if log.panels), key=lambda log: log.name):
        candidate = candidate_of(store, log)
        for entry in log.entries:
            given = entry.ruling if candidate.from_evidence else None
            case = OpinionRequest(entry.about or "", log.header.subject, entry.action, given)
            found.append((case.key(candidate), log, entry))
    found.sort(key=lambda opinion: str(opinion[2].ruling.at))
    return {key: (log, entry) for key, log, entry in found}


class Opinions:
    def __init__(self, store: Store) -> None:
        self.candidates: dict[str, CandidatePanel] = {}
        """The candidates by id, each under its newest name."""
        self.logs: dict[str, list[Log]] = defaultdict(list)
        self._store = store
        self._begun: dict[tuple[str, str | None], list[tuple[str, int]]] = defaultdict(list)
        subjects = (folder.partition("/")[2] for folder in store.folders(run=LOGS))
        logs = [log for subject in subjects for log in store.logs(subject, "retest") if log.panels]
        self._standing = standing(store, logs)
        for log in sorted(logs, key=lambda log: (str(log.header.at), log.name)):
            candidate = candidate_of(store, log)
            self.candidates[candidate.id] = candidate
            self.logs[candidate.id].append(log)
            if log.unanswered:
                self._begun[candidate.id, log.unanswered_about].append((log.name, log.next_turn))

    def find(self, candidate: CandidatePanel, case: OpinionRequest) -> Opinion | None:
        if not (found := self._standing.get(case.key(candidate))):
            return None
        log, entry = found
        resumed = self._paid_in(self.begun(candidate, case.about))
        return Opinion(f"{log.name}#{entry.turn}", entry.ruling, resumed)

    def begun(self, candidate: CandidatePanel, about: str) -> list[tuple[str, int]]:
        """Return the logs and turns in which this opinion was left half made."""
        return self._begun.get((candidate.id, about), [])

    def _paid_in(self, places: Iterable[tuple[str, int]]) -> bool:
        return any(self._store.http_path(name).exists() for name, _ in places)
