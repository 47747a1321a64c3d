"""Writing logs. Each process has files of its own, so that two git branches never share one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from secrets import token_hex

from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.store.folder import CassetteFolder
from harness.store.journal import Journal
from harness.store.lines import FORMAT, LOGS, LogHeader, LogKind
from harness.store.recording import Log

ENTRIES_A_LOG = 500
"""It keeps a log and its calls far below the limits on a file's size."""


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


class LogWriter:
    """A log takes one question at a time, so questions asked at once go to different logs."""

    def __init__(
        self, store: CassetteFolder, kind: LogKind, rules: Rules, candidate: str | None = None
    ) -> None:
        self._store, self._kind, self._rules, self._candidate = store, kind, rules, candidate
        self._idle: dict[Subject, list[Journal]] = defaultdict(list)

    @contextmanager
    def log(self, subject: Subject) -> Iterator[Journal]:
        """A log to write to. One that is left in the middle of a question is not used again."""
        if not (idle := self._idle[subject]):
            idle.append(
                self._store.journal(new_log(self._kind, subject, self._rules, self._candidate))
            )
        yield (journal := idle.pop())
        if not journal.recording.unanswered and journal.recording.next_turn <= ENTRIES_A_LOG:
            journal.http.calls.clear()
            idle.append(journal)

    def left_open(self, subject: str) -> list[Journal]:
        """The logs of this kind that end on a question with no answer."""
        found = self._store.recordings(self._store.paths(f"{LOGS}/{subject}"))
        own = (held for held in found if held.header.kind == self._kind and held.unanswered)
        return [Journal(held, self._store.path(held.name)) for held in own]
