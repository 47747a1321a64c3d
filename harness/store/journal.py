"""Where a round or a log is written as it happens, with every call that it pays for.

A call is noted before it is sent, and saved before anyone sees its reply. Any later line shows
that it came to an end. So a cassette that ends on such a note was cut off during that call.
"""

from functools import cached_property
from pathlib import Path

from harness.store import recent
from harness.store.cassette import Cassette
from harness.store.http_cassette import HttpCassette, TurnRole
from harness.store.lines import Line, Lost, Sent
from harness.store.recording import Recording


class Journal:
    """Its file is made by the first line that is written. Without a path, it stays in memory."""

    def __init__(self, recording: Recording, path: Path | None = None) -> None:
        self.recording, self._path = recording, path
        self._cassette: Cassette | None = None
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

    def write(self, line: Line) -> None:
        if first := self.waiting:
            self.waiting = None
            self.write(first)
        if not self._path:
            self.recording.add(line)
            return
        self._cassette = self._cassette or Cassette.create(self._path, self.recording)
        self._cassette.append(line)

    def played_out(self) -> None:
        """The state machine has just made this round, so nobody needs to read it back."""
        if self._cassette:
            self._cassette.replays = True
            recent.remember(self._cassette)

    def note_call(self, place: TurnRole, cap: float | None) -> None:
        sent = Sent(turn=place[0], role=place[1], saved=len(self.http.calls[place]), cap=cap)
        # Attempts that a server turns away for free need only one note.
        if sent != self.recording.sent:
            self.write(sent)

    def note_if_lost(self) -> None:
        """Write down that the last call may have been billed, unless its reply was saved."""
        sent = self.recording.sent
        if sent and len(self.http.calls[sent.turn, sent.role]) <= sent.saved:
            self.write(Lost(turn=sent.turn, role=sent.role, cap=sent.cap))
