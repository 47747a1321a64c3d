"""One recorded round played again by a Guesser under test. No run is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from harness.analysis.parts import Part, account_of
from harness.answers.pools import Pools
from harness.answers.source import Sourcing
from harness.engine import loop
from harness.engine.commands import live_command
from harness.engine.planning import require_same_subject
from harness.engine.runner import Runner
from harness.engine.session import Session
from harness.errors import HarnessError
from harness.game.records import Action, Turn, spelled
from harness.game.state import points
from harness.guessers.guesser import GuesserSpec
from harness.guessers.importing import Importer
from harness.guessers.loading import load_guesser
from harness.models.recorder import Recorder
from harness.store.journal import Journal
from harness.store.lines import GuesserSetup
from harness.store.recording import Round
from harness.store.summaries import RoundSummary
from harness.workspace.workspace import Workspace, WorkspaceLike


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

    @property
    def estimate(self) -> bool:
        """Whether the score rests on anything but the pool's own panel, such as a stand-in."""
        return bool(RoundSummary.of(self.played).estimates)

    @property
    def parts(self) -> dict[Part, int]:
        """What its turns were spent on, as in `assert not game.parts["repeated_guess"]`."""
        return account_of(self.played).parts()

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

    def __init__(
        self, workspace: WorkspaceLike, *, live: bool = False, stand_in: bool = False
    ) -> None:
        self.workspace = Workspace.of(workspace)
        self.live, self.stand_in = live, stand_in
        self._session, self._importer = Session(self.workspace), Importer(self.workspace.root)

    def __call__(self, guesser: GuesserSpec, round_name: str) -> Game:
        if not (isinstance(guesser, str) or callable(guesser)):
            raise HarnessError(f"A Guesser is a name or a function, not {type(guesser).__name__}.")
        if guesser in self.workspace.config.guessers and not self.live:
            raise HarnessError(f"{guesser} is a model, and would be called. Pass --harness-live.")
        recorded = self.workspace.round(round_name)
        header = recorded.header
        loaded = load_guesser(self.workspace, guesser, header.edition, importer=self._importer)
        require_same_subject(self.workspace, header.subject_id, RoundSummary.of(recorded).versions)
        with self._session as session:
            sourcing = Sourcing(
                header.edition.name, header.pool, live=self.live, stand_in=self.stand_in
            )
            sources = session.sources(header.edition, sourcing)
            reply, played = session.unsaved(loaded, recorded), _unplayed(recorded, loaded.setup)
            recorder = Recorder(Journal(played), session.budget)
            runner = Runner(played, recorder, session.logged(sources), recorded)
            pause = loop.run(runner.play(lambda view, _: reply(view)), session.budget)
        if not pause:
            return Game(played, recorded)
        lines = [f"{recorded.name}: {pause.traceback or pause.message}"]
        if pause.reason == "miss" and (action := played.unanswered):
            lines = [f"{recorded.name}: no answer at turn {played.next_turn} for {pause.message}."]
            lines += _about_a_miss(Game(played, recorded), action, sources.pools)
        raise HarnessError("\n".join(lines))


def _unplayed(recorded: Round, setup: GuesserSetup) -> Round:
    return Round(recorded.header.model_copy(update={"guesser": setup}))


def _about_a_miss(game: Game, action: Action, pools: Pools) -> list[str]:
    subject, now = game.played.header.subject_id, f"{game.played.next_turn}. {action}"
    nearest = pools[subject].nearest(action)
    return [
        *first_change(_lines(game.recorded), [*_lines(game.played), now]),
        "Nearest recordings:",
        *(f"  {near.text} {near.answer} ({near.round}, turn {near.turn})" for near in nearest),
        "Record it with --harness-live, or with:",
        f"  {live_command(pools, 'ask', '--', subject, spelled(action))}",
    ]
