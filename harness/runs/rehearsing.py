"""One recorded round played again by a Guesser under test. No run is written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from harness.answers.answerer import Answerer, Sourcing
from harness.answers.own import OwnAnswers
from harness.answers.pool import Miss
from harness.errors import HarnessError
from harness.game.canon import digest
from harness.game.loop import Paused
from harness.game.records import Action, Ruling, Turn, spelled
from harness.game.rules import points
from harness.runs import spending
from harness.runs.asking import ask
from harness.runs.concurrency import run
from harness.runs.contestants import GuesserSpec, contestant
from harness.runs.seat import Seat
from harness.store.recording import Round
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Game:
    """A finished round, beside the recording that it was played against."""

    played: Round
    recorded: Round

    @property
    def turns(self) -> Sequence[Turn]:
        return self.played.turns

    @property
    def solved(self) -> bool:
        return bool(self.played.end and self.played.end.outcome.reason == "success")

    @property
    def score(self) -> int:
        assert self.played.end
        return points(self.played.header.edition, self.played.end.outcome)

    def assert_unchanged(self) -> None:
        """Fail, naming the first turn that differs from the recording."""
        __tracebackhide__ = True
        if change := first_change(_lines(self.recorded), _lines(self.played)):
            raise AssertionError("\n".join([self.played.name, *change]))

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in _lines(self.played))

    def __repr__(self) -> str:
        return f"<{self.played.name}>"


def _lines(played: Round) -> list[str]:
    """One line a turn and one for the ending, with no time, cost or source that could drift."""
    lines = [f"{turn.turn:>2}. {' '.join(str(turn).split())}" for turn in played.turns]
    return (
        [*lines, f"End: {played.end.outcome.reason}, count {played.count}"] if played.end else lines
    )


def first_change(before: Sequence[str], now: Sequence[str]) -> list[str]:
    for turn, (was, got) in enumerate(zip_longest(before, now, fillvalue="(nothing)"), 1):
        if was != got:
            return [
                f"First change at turn {turn}:",
                f"  was: {was.strip()}",
                f"  now: {got.strip()}",
            ]
    return []


class Rehearsal:
    """Plays rounds with their own rulings first, then their pool's."""

    def __init__(self, workspace: Workspace, *, live: bool = False) -> None:
        self.workspace = workspace
        self.live = live
        self._answerers: dict[Sourcing, Answerer] = {}

    def __call__(self, guesser: GuesserSpec, round_name: str) -> Game:
        if guesser in self.workspace.config.guessers and not self.live:
            raise HarnessError(f"{guesser} is a model, and would be called. Pass --harness-live.")
        recorded = self.workspace.round(round_name)
        header, own = recorded.header, OwnAnswers(recorded)
        player = contestant(self.workspace, guesser, header.edition)
        played = Round(header.model_copy(update={"guesser": player.setup}))

        async def rulings(seat: Seat, turn: int, action: Action) -> Ruling:
            return own.look_up(turn, action) or self._from_pool(recorded, turn, action, played)

        tape = spending.side_tape(
            self.workspace.root, digest(player.setup.model_dump()), recorded.name
        )
        seat = Seat(played, played.add, spending.open_venue(player.models, None), tape)
        if pause := run(seat.play(player.mind, rulings)):
            raise HarnessError(f"{recorded.name}: {pause.traceback or pause.message}")
        return Game(played, recorded)

    def _from_pool(self, recorded: Round, turn: int, action: Action, played: Round) -> Ruling:
        header = recorded.header
        subject, sourcing = header.subject_id, Sourcing(header.edition.name, header.pool)
        found = self._answerer(sourcing).answer(subject, action)
        notes = []
        if isinstance(found, Miss) and self.live:
            # Under xdist, workers take turns, and each sees what the others have recorded.
            with self.workspace.lock("pytest", wait=True):
                notes = ask(
                    self.workspace, [(subject, spelled(action))], replace(sourcing, live=True)
                ).notes
            del self._answerers[sourcing]
            found = self._answerer(sourcing).answer(subject, action)
        if isinstance(found, Ruling):
            return found
        answerer = self._answerer(sourcing)
        nearest = answerer.nearest(subject, action, found)
        lines = [
            f'no answer at turn {turn} for "{action}" ({found.reason}).',
            *notes,
            *first_change(_lines(recorded), [*_lines(played), f"{turn}. {action}"]),
            "Nearest recordings:",
            *(f"  {near.text} {near.answer} ({near.round}, turn {near.turn})" for near in nearest),
            "Record it with --harness-live, or with:",
            f"  {answerer.live_command(self.workspace.root, '--', subject, spelled(action))}",
        ]
        raise Paused("miss", "\n".join(lines))

    def _answerer(self, sourcing: Sourcing) -> Answerer:
        """Made at the first question that a round's own rulings lack, since it reads them all."""
        if sourcing not in self._answerers:
            subjects = [subject.id for subject in self.workspace.subjects]
            edition = self.workspace.edition(sourcing.edition)
            self._answerers[sourcing] = Answerer(self.workspace, edition, subjects, sourcing)
        return self._answerers[sourcing]
