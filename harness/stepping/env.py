"""`Env`: rounds that the caller drives, one move at a time."""

import asyncio
import os
import random
from copy import deepcopy
from dataclasses import replace
from itertools import count
from typing import Any, Self

from harness.answers.live import FromPanel
from harness.answers.source import Sourcing
from harness.arguments import in_python_types
from harness.engine import scheduling
from harness.engine.limits import Limits
from harness.engine.runner import Runner
from harness.engine.session import Session
from harness.engine.spec import RunSpec, run_name
from harness.errors import HarnessError, Paused
from harness.game import briefing
from harness.game.records import Reply, total
from harness.game.state import RoundState
from harness.game.view import View
from harness.guessers.guesser import Guesser, Move
from harness.guessers.loading import given_prompt
from harness.guessers.program import storable_memory, text_and_memory
from harness.models.completions import finish_reason
from harness.models.recorder import Recorder
from harness.models.schemas import GuesserReply, schema_of
from harness.redaction import likely_keys, without_sure_keys
from harness.stepping.state import EnvState, Stepped, ended_if_used_up
from harness.store import locks
from harness.store.identity import identity_of
from harness.store.journal import Journal
from harness.store.lines import GuesserSetup
from harness.store.plans import Plan
from harness.store.recording import Round
from harness.store.store import Store
from harness.workspace.subjects import HELD_OUT
from harness.workspace.workspace import Workspace, WorkspaceLike

FAILURES_IN_A_ROW = 3
"""After so many failed calls a step raises, so that a loop does not spin on a broken set-up."""


class _Shared:
    """What an Env and its copies have in common, within one process."""

    def __init__(self, env: "Env") -> None:
        self.process, self.session = os.getpid(), Session(env.workspace, env.limits)
        self.sources = self.session.sources(env.edition.rules, env.sourcing)
        # Only an answer that is paid for needs a log.
        self.source = self.session.logged(self.sources) if self.sources.models else self.sources
        self.keys = likely_keys(env.workspace.config.key_variables)


class Env:
    """A game that the caller steps through: `reset(subject)`, then `step(move)` until `done`.

    `copy()` gives further rounds on the same pool.
    """

    def __init__(
        self,
        workspace: WorkspaceLike = ".",
        sourcing: Sourcing | None = None,
        limits: Limits | None = None,
        *,
        prompt: str | None = None,
        name: str = "Env",
    ) -> None:
        """`prompt` replaces the built-in one in each view. `name` is shown for a saved run."""
        if not isinstance(sourcing, Sourcing | None) or not isinstance(limits, Limits | None):
            raise HarnessError("Env takes a workspace, then a Sourcing, then Limits.")
        self.workspace, self.sourcing = Workspace.of(workspace), sourcing or Sourcing()
        self.edition = self.workspace.edition(self.sourcing.edition)
        self.limits = limits or Limits()
        keys, rules = self.workspace.config.key_variables, self.edition.rules
        self._setup = GuesserSetup(
            name=name,
            driven=True,
            prompt=briefing.system_prompt(rules)
            if prompt is None
            else given_prompt(prompt, None, keys),
            prompt_given=prompt is not None,
            format_error=briefing.FORMAT_ERROR,
        )
        self._opened: _Shared | None = _Shared(self)
        self._position: EnvState | None = None
        self._stepping = False

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON schema of a raw reply."""
        return deepcopy(schema_of(GuesserReply))

    @property
    def spent(self) -> float | None:
        """The US dollars that this Env and its copies spent, or None if a server did not say."""
        return self._shared.session.budget.known_spend

    @property
    def subject(self) -> str:
        """The name of the round's subject. It is for the caller, and not for the Guesser."""
        return self._require_position().played.header.subject.name

    def subjects(self, split: str | None = None) -> list[str]:
        """Return the ids of a split, or else of the edition's subjects that are not held out."""
        if split is not None:
            return self.workspace.chosen((), split, self.edition)
        return [
            subject
            for subject in self.edition.subjects
            if self.workspace.subjects.split_of(subject) != HELD_OUT
        ]

    def reset(
        self,
        subject: str | None = None,
        number: int | None = None,
        *,
        split: str | None = None,
        seed: int | None = None,
    ) -> View:
        """Begin a round. Its number sets the view's seeds, as in a run.

        Without a subject, `seed` draws one of `subjects(split)`.
        """
        number, seed = in_python_types((number, seed))
        is_number = number is None or (isinstance(number, int) and 0 < number < 2**63)
        if not (isinstance(subject, str | None) and is_number) or (subject and split):
            raise HarnessError(
                "reset() takes a subject's name or a split, and a round number from 1."
            )
        if subject is None and not self.subjects(split):
            raise HarnessError("The edition has no subject to draw. Name one, or a split.")
        drawn = random.Random(seed).choice(self.subjects(split)) if subject is None else subject
        about = self.workspace.subjects[drawn]
        spec = RunSpec(
            name="",
            kind="eval",
            guesser=Guesser(self._setup, _no_move),
            rules=self.edition.rules,
            base_seed=self.workspace.config.base_seed,
            plan=Plan(subjects=(about.id,), numbers=(1,)),
            sourcing=self.sourcing,
        )
        played = spec.new_round(about, number or 1, self._shared.sources)
        self._position = EnvState(played, RoundState(spec.rules, played.opening), bool(number))
        return self._position.state.view()

    def step(self, move: Move, finish: str | None = None, cost: float | None = None) -> Stepped:
        """Play an `Ask`, a `Guess`, or a model's raw reply with its finish reason and its cost."""
        work, shared = self._step(move, finish, cost), self._shared
        return (
            scheduling.run(work, shared.session.budget)
            if shared.source.models
            else scheduling.at_once(work)
        )

    async def areset(self, *arguments: Any, **keywords: Any) -> View:
        return self.reset(*arguments, **keywords)

    async def astep(
        self, move: Move, finish: str | None = None, cost: float | None = None
    ) -> Stepped:
        if not self._shared.source.models:
            return await self._step(move, finish, cost)
        return await asyncio.wrap_future(scheduling.submit(self._step(move, finish, cost)))

    def copy(self) -> "Env":
        """Return an independent round at the same position, with the same pool and budget."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _stepping=False)
        return other

    __copy__ = copy

    def save(self, run: str) -> str:
        """Add the finished round to a run, and return its name there."""
        played = self._require_position().played
        with locks.lock_run(self.workspace.root, self._run_name(run), wait=True):
            name, _, number = self.name_in(run).split("/")
            if not played.end:
                raise HarnessError("Only a finished round can be saved. Step on until it is done.")
            place = {"run": name, "number": int(number), "token_number": played.header.number}
            saved = replace(played, header=played.header.model_copy(update=place))
            return self.workspace.store().create(saved).recording.name

    def name_in(self, run: str) -> str:
        """Return the name that `save(run)` would give the round, or refuse as `save` would.

        The name ends in the round's own number, or else in the next free one.
        """
        position, name, store = (
            self._require_position(),
            self._run_name(run),
            self.workspace.store(),
        )
        if name not in store.runs():
            store.refuse_a_taken_name(name)
        if not _fits_run(store, name, position.played):
            raise HarnessError(
                f"Run {name} was not made by an Env with these settings. Choose another name."
            )
        header = position.played.header
        for number in [header.number] if position.is_numbered else count(1):
            if not store.path(own := f"{name}/{header.subject_id}/{number}").exists():
                return own
        raise HarnessError(f"{own} is saved already. Choose another run, or another round number.")

    def close(self) -> None:
        """Let go of the loaded pools. The Env cannot be used afterwards."""
        self._opened = self._position = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the position. The unpickled Env opens the workspace for itself."""
        self._refuse_a_cap()
        known = {"workspace": self.workspace.root, "limits": None, "_stepping": False}
        return {**vars(self), **known, "_opened": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, workspace=Workspace(state["workspace"]), limits=Limits())
        self._opened = _Shared(self)

    @property
    def _shared(self) -> _Shared:
        if not self._opened:
            raise HarnessError("This Env is closed. Make another.")
        if self._opened.process != os.getpid():
            # A forked worker must not write to its parent's logs, or use its connections.
            self._refuse_a_cap()
            self._opened = _Shared(self)
        return self._opened

    def _refuse_a_cap(self) -> None:
        if self.limits.max_cost:
            raise HarnessError(
                "An Env with max_cost cannot go to another process, which would have its own "
                "budget. Make an Env in each worker with a share of the budget, or use astep() "
                "in one."
            )

    def _run_name(self, run: str) -> str:
        if not isinstance(run, str):
            raise HarnessError(f"A run's name is text, not {type(run).__name__}.")
        return run_name(run, self._setup)

    def _require_position(self) -> EnvState:
        if not self._position:
            raise HarnessError("No round has begun. Call reset(subject) first.")
        return self._position

    def _reply(self, move: Move, finish: str | None, cost: float | None) -> Reply:
        try:
            (text, memory), keys = text_and_memory(move), self._shared.keys
            position, ended = self._require_position(), finish and finish_reason(finish)
            cost = total([position.missed.cost, cost]) if position.missed else cost
            return Reply(
                turn=position.played.next_turn,
                text=without_sure_keys(text, keys),
                finish=ended,
                cost=cost,
                memory=storable_memory(memory, keys),
            )
        except (TypeError, ValueError, AttributeError) as error:
            raise HarnessError(f"This is no move that can be played: {error}.") from None

    async def _step(self, move: Move, finish: str | None, cost: float | None) -> Stepped:
        shared, before = self._shared, self._require_position()
        if before.score is not None:
            raise HarnessError("The round is over. Call reset(subject) for another.")
        if self._stepping:
            raise HarnessError("This Env is in the middle of a step. Give each round a copy().")
        played, state = before.played.copy(), before.state.copy()
        played.add(reply := self._reply(move, finish, cost))
        # An unanswered move costs a turn, or a policy would learn to try names for free. Only a
        # failed call may be made again for nothing.
        if before.failed and before.failed[-1] != reply.text:
            state.misses += 1
        # An Env outlives an outage or an interrupt, so each step is a new start.
        shared.session.budget.go_on()
        if isinstance(shared.sources.panel, FromPanel):
            shared.sources.panel.forget_failures()
        self._stepping = True
        turn, miss = None, None
        after = replace(before, state=state.copy(), failed=(*before.failed, reply.text))
        try:
            recorder = shared.session.recorder(Journal(played))
            await Runner(played, recorder, shared.source).take_turn(state)
            turn = played.turns[-1] if played.next_turn > before.played.next_turn else None
            rests_on = turn and turn.ruling and turn.ruling.estimated_by(played.header.pool)
            after = EnvState(played, state, before.is_numbered, before.estimate or bool(rests_on))
        except Paused as pause:
            miss = pause.message
            if pause.reason == "miss":
                after.state.misses += 1
                after, miss = replace(after, failed=(), missed=reply), miss.rpartition(": ")[2]
            elif shared.session.budget.error:
                raise shared.session.budget.error from None
            elif pause.reason != "provider" or len(after.failed) >= FAILURES_IN_A_ROW:
                raise HarnessError(f"The move was not played: {miss}") from None
        finally:
            # A step that raises counts as a failed call too, since its caller may play on.
            self._stepping = False
            after = ended_if_used_up(after)
            if self._position is before:  # Otherwise it was reset during the step.
                self._position = after
        return after.stepped(turn, miss)


def _fits_run(store: Store, run: str, played: Round) -> bool:
    """Tell whether the round has the same Guesser, rules, seed, sources and pool as the run."""
    subject = played.header.subject_id
    folders = store.folders(run=run, subject=subject) or store.folders(run=run)
    paths = (path for folder in folders for path in store.paths(folder))
    if not (first := next(store.rounds(paths), None)):
        return True
    old, new = first.header, played.header
    settings = [h.answers and h.answers.model_dump(exclude={"cites_notes"}) for h in (old, new)]
    same_pool = old.subject_id != subject or old.pool == new.pool
    return identity_of(first) == identity_of(played) and settings[0] == settings[1] and same_pool


async def _no_move(view: View, recorder: Recorder) -> Reply:
    raise Paused("guesser_error", "the caller of Env makes the moves")
