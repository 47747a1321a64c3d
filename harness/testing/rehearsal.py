"""A rehearsal has a Guesser under test play a recorded round again, and writes no run."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from harness.analysis.parts import Part, account_of
from harness.answers.pools import Pools
from harness.answers.source import Sourcing
from harness.engine import scheduling
from harness.engine.planning import require_same_subject
from harness.engine.runner import Runner
from harness.engine.session import Session
from harness.errors import HarnessError
from harness.game.records import Action, Turn, spelled
from harness.game.state import points
from harness.guessers.guesser import GuesserSpec
from harness.guessers.loading import load_guesser
from harness.models.failures import NotRecorded
from harness.outcomes.next_commands import guesser_words, live_command, options
from harness.store.journal import Journal
from harness.store.lines import GuesserSetup
from harness.store.recording import Round
from harness.store.summaries import RoundSummary
from harness.usercode.importing import Importer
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
        """What the game's turns were spent on, as in `assert not game.parts["repeated_guess"]`."""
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
    """Return a line for each turn and the ending, with no time, cost or source to drift."""
    lines = [f"{turn.turn:>2}. {' '.join(str(turn).split())}" for turn in played.turns]
    if played.end:
        lines.append(f"End: {played.end.outcome.reason}, count {played.count}")
    return lines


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
    """A rehearsal uses a round's own model calls and rulings first, then its pool's rulings."""

    def __init__(
        self, workspace: WorkspaceLike, *, live: bool = False, stand_in: bool = False
    ) -> None:
        self.workspace = Workspace.of(workspace)
        self.live, self.stand_in = live, stand_in
        self._session, self._importer = Session(self.workspace), Importer(self.workspace.root)

    def __call__(self, guesser: GuesserSpec, round_name: str) -> Game:
        if not (isinstance(guesser, str) or callable(guesser)):
            raise HarnessError(f"A Guesser is a name or a function, not {type(guesser).__name__}.")
        recorded = self.workspace.round(round_name)
        header = recorded.header
        loaded = load_guesser(self.workspace, guesser, header.edition, importer=self._importer)
        require_same_subject(self.workspace, header.subject_id, RoundSummary.of(recorded).versions)
        with self._session as session:
            sourcing = Sourcing(
                header.edition.name, header.pool, live=self.live, stand_in=self.stand_in
            )
            sources = session.sources(header.edition, sourcing)
            session.budget.go_on()
            reply = session.probing(loaded, recorded, replays=True, may_pay=self.live)
            played = _unplayed(recorded, loaded.setup)
            recorder = session.recorder(Journal(played))
            runner = Runner(played, recorder, session.logged(sources), recorded)
            try:
                pause = scheduling.run(runner.play(lambda view, _: reply(view)), session.budget)
            except NotRecorded as unsaved:
                lines = _about_a_new_request(unsaved, recorded, loaded.setup, sources.pools)
                raise HarnessError("\n".join(lines)) from None
        if not pause:
            return Game(played, recorded)
        lines = [f"{recorded.name}: {pause.traceback or pause.message}"]
        if pause.reason == "miss" and (action := played.unanswered):
            lines = [f"{recorded.name}: no answer at turn {played.next_turn} for {pause.message}."]
            lines += _about_a_miss(Game(played, recorded), action, sources.pools)
        raise HarnessError("\n".join(lines))


def _unplayed(recorded: Round, setup: GuesserSetup) -> Round:
    """Return the round with no moves. Its built-in prompt stays, so upgrades change no request."""
    then = recorded.header.guesser
    if then.prompt and not (recorded.header.origin or then.has_own_prompt or setup.has_own_prompt):
        setup = setup.model_copy(update={"prompt": then.prompt, "format_error": then.format_error})
    return Round(recorded.header.model_copy(update={"guesser": setup}))


def _about_a_new_request(
    unsaved: NotRecorded, recorded: Round, setup: GuesserSetup, pools: Pools
) -> list[str]:
    header = recorded.header
    is_in_a_file = setup.path and ".py:" in setup.path and "<" not in setup.path
    words = guesser_words(setup, (setup.path if is_in_a_file else setup.name) or "")
    words += options(subject=header.subject_id, rounds=header.number, run=f"{header.run}-2")
    if not header.origin:
        words += options(against=header.run, calls_from=header.run)
    return [
        f"{recorded.name}: turn {unsaved.turn} makes a model call that was not recorded.",
        *([unsaved.diff] if unsaved.diff else []),
        "To record it, run this, and then name the new run in the test:",
        f"  {live_command(pools, 'eval', *words)}",
        "To call the model from the test, pass --harness-live.",
    ]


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
