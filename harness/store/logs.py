"""Writing logs. Each process has files of its own, so that two git branches never share one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Literal

from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.store.cassette import Cassette
from harness.store.folder import CassetteFolder
from harness.store.lines import FORMAT, LOGS, LogHeader
from harness.store.recording import Log

ENTRIES_A_LOG = 50
"""A log's HTTP cassette is written whole after each call, so it must stay small."""


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def has_room(cassette: Cassette) -> bool:
    held = cassette.recording
    assert isinstance(held, Log)
    return len(held.entries) + len(held.quotes) < ENTRIES_A_LOG


class LogWriter:
    """A log takes one question at a time, so questions asked at once go to different logs."""

    def __init__(
        self,
        store: CassetteFolder,
        kind: Literal["ask", "stand_in", "retest", "verify"],
        rules: Rules,
        candidate: str | None = None,
    ) -> None:
        self._store, self._kind, self._rules = store, kind, rules
        self._candidate = candidate
        self._idle: dict[Subject, list[Cassette]] = defaultdict(list)

    @contextmanager
    def log(self, subject: Subject) -> Iterator[Cassette]:
        """A log to append to. One that an error leaves half-way is not used again."""
        idle = self._idle[subject]
        cassette = idle.pop() if idle else self._new_log(subject)
        yield cassette
        if has_room(cassette):
            idle.append(cassette)

    def left_open(self, subject: str) -> list[tuple[Log, Path]]:
        """The logs of this kind that end on a question with no answer, and their HTTP cassettes."""
        found = self._store.recordings(self._store.paths(f"{LOGS}/{subject}"))
        return [
            (held, self._store.http_path(held.name))
            for held in found
            if isinstance(held, Log) and held.header.kind == self._kind and held.unanswered
        ]

    def _new_log(self, subject: Subject) -> Cassette:
        # `Store.logs` finds a kind by this prefix, without opening the other files.
        prefix = "" if self._kind == "ask" else f"{self._kind}-"
        header = LogHeader(
            format=FORMAT,
            kind=self._kind,
            candidate=self._candidate,
            run=LOGS,
            subject_id=subject.id,
            writer=f"{prefix}{now():%Y%m%d}-{token_hex(5)}",
            subject=subject,
            edition=self._rules,
            at=now(),
        )
        return self._store.create(Log(header))
