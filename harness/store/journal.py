"""Where a round or a log is written as it happens, with every call that it pays for.

A call is noted before it is sent, and saved before anyone sees its reply. A later line of the
game shows that it came to an end. So a cassette that ends on such notes was cut off during a call.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from harness import files
from harness.store import recent
from harness.store.cassette import Cassette
from harness.store.http_cassette import Call, HttpCassette, TurnRole
from harness.store.lines import Line, Lost, Sent, Taken
from harness.store.recording import Recording


class Journal:
    """A journal's first written line makes its file. Without a path, a journal stays in memory."""

    def __init__(self, recording: Recording, path: Path | None = None) -> None:
        self.recording, self._path = recording, path
        self._cassette: Cassette | None = None
        self._file: files.Appender | None = None
        self.waiting: Line | None = None
        """A line that is written only if another follows it."""

    @classmethod
    def of(cls, cassette: Cassette) -> "Journal":
        journal = cls(cassette.recording, cassette.path)
        journal._cassette = cassette
        return journal

    @cached_property
    def http(self) -> HttpCassette:
        return HttpCassette(self._path and self._path.with_suffix(".http.json"))

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Open the file once for all the lines that are written meanwhile."""
        assert self._path
        with closing(files.Appender(self._path)) as self._file:
            try:
                yield
            finally:
                self._file = None

    def write(self, line: Line) -> None:
        if first := self.waiting:
            self.waiting = None
            self.write(first)
        if not self._path:
            self.recording.add(line)
            return
        self._cassette = self._cassette or Cassette.create(self._path, self.recording)
        self._cassette.append(line, self._file)

    def mark_played_out(self) -> None:
        """Note that the state machine has just made this round, so that it need not be replayed."""
        if self._cassette:
            self._cassette.replays = True
            recent.remember(self._cassette)

    def note_call(self, place: TurnRole, key: str | None, cap: float | None) -> Sent:
        saved = len(self.http.attempts(place, key))
        sent = Sent(turn=place[0], role=place[1], saved=saved, cap=cap, key=key)
        # Attempts that a server turns away for free need only one note.
        if sent not in self.recording.sent:
            self.write(sent)
        return sent

    def unsaved(self) -> list[Sent]:
        """Return the calls that were noted last, and whose replies are not on disk."""
        return [
            sent
            for sent in self.recording.sent
            if len(self.http.attempts((sent.turn, sent.role), sent.key)) <= sent.saved
        ]

    def note_lost(self, sent: Sent) -> None:
        """Write down that a call may have been billed."""
        self.write(Lost(turn=sent.turn, role=sent.role, cap=sent.cap, key=sent.key))

    def take(self, turn: int, call: Call, source: str, cost: float | None) -> Call:
        """Copy a Guesser's call from another round, so that this one replays alone."""
        assert call.key
        self.write(Taken(turn=turn, key=call.key, round=source, at=call.at, cost=cost))
        copied = replace(call, taken_from=source, served=False)
        # The original is on disk, so a crash can lose nothing that was paid for.
        self.http.save((turn, "guesser"), copied, sync=False)
        return copied
