"""Writing logs. Each process has files of its own, so that two git branches never share one."""

import os
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from secrets import token_hex

from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.store.folder import CassetteFolder
from harness.store.journal import Journal
from harness.store.lines import FORMAT, LOGS, LogHeader, LogKind
from harness.store.recording import Log

ENTRIES_A_LOG = 500
"""This limit keeps a log and its calls far below the limits on a file's size."""


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def new_log(kind: LogKind, subject: Subject, rules: Rules, candidate: str | None = None) -> Log:
    # `Store.logs` finds a kind by this prefix, without opening the other files.
    prefix = "" if kind == "ask" else f"{kind}-"
    header = LogHeader(
        format=FORMAT,
        kind=kind,
        candidate=candidate,
        run=LOGS,
        subject_id=subject.id,
        writer=f"{prefix}{now():%Y%m%d}-{token_hex(5)}",
        subject=subject,
        edition=rules,
        at=now(),
    )
    return Log(header)


class _IdleLogs:
    """Logs that can take another question. One whose files anybody else has touched is dropped."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[Hashable, list[tuple[Journal, list[object]]]] = defaultdict(list)

    def take(self, store: CassetteFolder, key: Hashable) -> Journal | None:
        with self._lock:
            while self._idle[key]:
                journal, left_as = self._idle[key].pop()
                if _file_states(store, journal) == left_as:
                    return journal
        return None

    def put(self, store: CassetteFolder, key: Hashable, journal: Journal) -> None:
        with self._lock:
            self._idle[key].append((journal, _file_states(store, journal)))


def _file_states(store: CassetteFolder, journal: Journal) -> list[object]:
    name, states = journal.recording.name, list[object]()
    for path in (store.path(name), store.http_path(name)):
        with suppress(OSError):
            found = path.stat()
            states.append((found.st_size, found.st_mtime_ns, found.st_ino))
    return states


_process_logs = _IdleLogs()


class LogWriter:
    """A log takes one question at a time, so questions asked at once go to different logs.

    Writers of one process that have equal `shared_by` go on in each other's logs. A program that
    makes a call for every question would otherwise leave a file for each, and slow all later ones.
    """

    def __init__(
        self,
        store: CassetteFolder,
        kind: LogKind,
        rules: Rules,
        candidate: str | None = None,
        shared_by: Hashable = None,
    ) -> None:
        self._store, self._kind, self._rules, self._candidate = store, kind, rules, candidate
        self._idle = _IdleLogs() if shared_by is None else _process_logs
        self._key = os.getpid(), store.root, kind, rules, candidate, shared_by

    @contextmanager
    def log(self, subject: Subject) -> Iterator[Journal]:
        """Lend a log to write to. One that is left in the middle of a question is not reused."""
        store, key = self._store, (self._key, subject)
        journal = self._idle.take(store, key) or store.journal(
            new_log(self._kind, subject, self._rules, self._candidate)
        )
        yield journal
        log = journal.recording
        # A later command would count a lost call against its own cap.
        if log.next_turn <= ENTRIES_A_LOG and not (log.unanswered or log.lost):
            journal.http.calls.clear()
            self._idle.put(store, key, journal)

    def left_open(self, subject: str) -> list[Journal]:
        """Return the subject's logs of this kind that end on a question with no answer."""
        found = self._store.recordings(self._store.paths(f"{LOGS}/{subject}"))
        own = (held for held in found if held.header.kind == self._kind and held.unanswered)
        return [Journal(held, self._store.path(held.name)) for held in own]
