"""`Env`: rounds that the caller drives, one move at a time."""

import asyncio
import copy
from dataclasses import dataclass, replace
from itertools import count

from harness.answers.source import Miss, Query, Sourcing
from harness.engine import loop
from harness.engine.session import Limits, Session
from harness.engine.spec import RunSpec, run_id
from harness.errors import HarnessError, Paused
from harness.game import briefing
from harness.game.records import Answer, Ask, Ending, Guess, Reply, Turn
from harness.game.replies import render
from harness.game.state import RoundState, points
from harness.game.view import View
from harness.guessers.guesser import Guesser, Move
from harness.models.recorder import Recorder
from harness.redaction import SHORTEST_LIKELY_KEY, without_keys
from harness.store import locks
from harness.store.lines import End, GuesserSetup, RoundHeader
from harness.store.plans import Plan
from harness.store.recording import Round
from harness.store.summaries import RunSummary
from harness.workspace.workspace import Workspace, WorkspaceLike


@dataclass(frozen=True)
class Stepped:
    """What a move came to. Like a `View`, it never holds the subject."""

    view: View
    done: bool = False
    score: int | None = None
    """The round's, once it is done. Lower is better."""
    ending: Ending | None = None
    answer: Answer | None = None
    match: str | None = None
    """The answer's source."""
    miss: str | None = None
    """Why the move got no answer. It then cost nothing, and the view is as it was."""
    violation: str | None = None
    estimate: bool = False
    """Some answer of this round came from something other than the pool's own panel."""


class Env:
    """`reset(subject)`, then `step(move)` until `done`. `copy()` gives more, on the same pool."""

    def __init__(
        self,
        workspace: WorkspaceLike = ".",
        sourcing: Sourcing | None = None,
        limits: Limits | None = None,
    ) -> None:
        if not isinstance(sourcing, Sourcing | None) or not isinstance(limits, Limits | None):
            raise HarnessError("Env takes a workspace, then a Sourcing, then Limits.")
        self.workspace, self.sourcing = Workspace.of(workspace), sourcing or Sourcing()
        self.edition = self.workspace.rules(self.sourcing.edition)
        self._session = Session(self.workspace, limits)
        self._sources = self._session.sources(self.edition, self.sourcing)
        self._source = self._session.outside_a_run(self._sources)
        self._round: tuple[Round, RoundState] | None = None
        self._stepping = False

    @property
    def spent(self) -> float | None:
        """In US dollars, by this Env and its copies. None if a server did not say."""
        return self._session.budget.known_spend

    def reset(self, subject: str, number: int = 1) -> View:
        """Begin a round. Its number sets the view's seeds, as in a run."""
        if not isinstance(subject, str) or not isinstance(number, int) or not 0 < number < 2**63:
            raise HarnessError("reset() takes a subject's name, and a round number from 1.")
        about = self.workspace.subjects[subject]
        setup = GuesserSetup(
            name="Env",
            driven=True,
            prompt=briefing.system_prompt(self.edition),
            format_error=briefing.FORMAT_ERROR,
        )
        plan = Plan(subjects=(about.id,), numbers=(number,))
        seed, pool = self.workspace.config.base_seed, self._sources.load([about.id])[about.id]
        spec = RunSpec(
            "", "eval", Guesser(setup, _no_move), self.edition, seed, plan, self.sourcing
        )
        played = spec.new_round(about, number, pool, self._sources.settings(about.id))
        self._round = played, RoundState(self.edition, played.opening)
        return self._round[1].view()

    def step(self, move: Move) -> Stepped:
        """Play an `Ask`, a `Guess`, or a model's raw reply."""
        return loop.run(self._step(move), self._session.budget)

    async def areset(self, subject: str, number: int = 1) -> View:
        return await asyncio.to_thread(self.reset, subject, number)

    async def astep(self, move: Move) -> Stepped:
        return await asyncio.wrap_future(loop.submit(self._step(move)))

    def copy(self) -> "Env":
        """An independent round at the same position, with the same pool and budget."""
        other = copy.copy(self)
        other._round = self._round and (self._round[0].copy(), self._round[1].copy())
        other._stepping = False
        return other

    def save(self, run: str) -> str:
        """Add the finished round to a run, under the next free number. Returns its name."""
        if not isinstance(run, str):
            raise HarnessError(f"save() takes a run's name, not {type(run).__name__}.")
        played, name, store = self._begun()[0], run_id(run), self.workspace.store()
        if not played.end:
            raise HarnessError("Only a finished round can be saved. Step on until it is done.")
        with locks.lock(self.workspace.root, f"run-{name}", wait=True):
            header, stored = played.header, store.summary(name)
            if name in store.removed() or (stored and not _takes(stored, header)):
                raise HarnessError(
                    f"Run {name} was not made by an Env with these settings. Choose another name."
                )
            free = (
                n for n in count(1) if not store.path(f"{name}/{header.subject_id}/{n}").exists()
            )
            number = next(free)
            place = {"run": name, "number": number, "token_number": header.number}
            saved = replace(played, header=header.model_copy(update=place))
            store.create(saved)
        return saved.name

    def _begun(self) -> tuple[Round, RoundState]:
        if not self._round:
            raise HarnessError("No round has begun. Call reset(subject) first.")
        return self._round

    def _text(self, move: Move) -> str:
        try:
            text = render(move) if isinstance(move, Ask | Guess) else move
        except TypeError as error:
            raise HarnessError(f"This move cannot be written as JSON: {error}.") from None
        if not isinstance(text, str):
            raise HarnessError(f"A move is an Ask, a Guess or text, not {type(move).__name__}.")
        return without_keys(text, self.workspace.config.key_variables, SHORTEST_LIKELY_KEY)

    async def _step(self, move: Move) -> Stepped:
        played, before = self._begun()
        if before.outcome:
            raise HarnessError("The round is over. Call reset(subject) for another.")
        if self._stepping:
            raise HarnessError("This Env is in the middle of a step. Give each round a copy().")
        header, state = played.header, before.copy()
        reply = Reply(turn=played.next_turn, text=self._text(move))
        event = state.submit(reply)
        if isinstance(event, Ask | Guess):
            self._stepping = True
            # An Env outlives an outage or an interrupt, so each step is a new start.
            self._session.budget.go_on()
            if self._sources.panel:
                self._sources.panel.forget_failures()
            try:
                found = await self._source.answer(Query(header.subject_id, event, header.number))
            except Paused as pause:
                return _stepped(played, before, miss=pause.message)
            finally:
                self._stepping = False
            if isinstance(found, Miss):
                return _stepped(played, before, miss=found.reason)
            event = state.apply(found)
        played.add(reply)
        if isinstance(event, Turn):
            played.add(event)
        if state.outcome:
            played.add(End(outcome=state.outcome))
        if self._begun()[0] is played:  # Otherwise it was reset during the step.
            self._round = played, state
        return _stepped(played, state, event if isinstance(event, Turn) else None)


def _stepped(
    played: Round, state: RoundState, turn: Turn | None = None, miss: str | None = None
) -> Stepped:
    outcome, reuse = state.outcome, turn.ruling.reuse if turn and turn.ruling else None
    return Stepped(
        view=state.view(),
        done=bool(outcome),
        score=points(state.rules, outcome) if outcome else None,
        ending=outcome.reason if outcome else None,
        answer=turn.answer if turn else None,
        match=reuse.match if reuse else None,
        miss=miss,
        violation=turn.violation if turn else None,
        estimate=any(ruling.estimated_by(played.header.pool) for _, _, ruling in played.ruled()),
    )


def _takes(run: RunSummary, header: RoundHeader) -> bool:
    """A run never mixes editions, seeds, sources or pools."""
    first = run.header
    same = _settings(first) == _settings(header)
    pools = {one.header.pool for key, one in run.rounds.items() if key[0] == header.subject_id}
    return first.guesser.driven and same and pools <= {header.pool}


def _settings(header: RoundHeader) -> object:
    answers = header.answers and header.answers.model_dump(exclude={"cites_notes"})
    return header.edition, header.base_seed, answers


async def _no_move(view: View, recorder: Recorder) -> Reply:
    raise Paused("guesser_error", "the caller of Env makes the moves")
