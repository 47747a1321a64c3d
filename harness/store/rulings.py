"""Rulings as pools hold them: each once, and without its evidence."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness.game.records import Action, Answer, Ruling, Source
from harness.store.recording import Recording, Round


class RecordedRuling(NamedTuple):
    round: str
    turn: int
    action: Action
    answer: Answer
    panel: str
    cost: float | None = None
    fills: str | None = None
    edition: str = ""
    pool: str = ""
    in_game: bool = False
    """It was made in a whole game, and not to fill a miss."""
    copy: tuple[str, int] | None = None
    """The imported turn that this is known from, if that took it from another."""

    @classmethod
    def of(cls, name: str, turn: int, action: Action, ruling: Ruling) -> "RecordedRuling":
        return cls(name, turn, action, ruling.answer, ruling.panel or "", ruling.cost, ruling.fills)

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


def rulings_in(recording: Recording) -> Iterator[RecordedRuling]:
    """The new rulings of a round or log, and any that an imported round took from another."""
    header, name = recording.header, recording.name
    in_game = isinstance(recording, Round) and recording.is_game()
    for turn, action, ruling in recording.ruled():
        place = header.edition.name, ruling.pool or header.pool or "", in_game
        if not ruling.reuse and ruling.panel:
            made = ruling.answer, ruling.panel, ruling.cost, ruling.fills
            yield RecordedRuling(name, turn, action, *made, *place)
        elif ruling.reuse and header.origin:
            first = ruling.reuse.sources[0]
            copied = first.round, first.turn, action, ruling.answer, first.panel
            yield RecordedRuling(*copied, None, None, *place, (name, turn))


def each_once(rulings: Iterable[RecordedRuling]) -> list[RecordedRuling]:
    """A copy stands in for an original that was not imported."""
    found: dict[tuple[str, int], RecordedRuling] = {}
    for ruling in rulings:
        if not ruling.copy or ruling[:2] not in found:
            found[ruling.round, ruling.turn] = ruling
    return list(found.values())
