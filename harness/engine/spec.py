"""What a run is to play."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from secrets import token_hex
from typing import Literal, Self

from harness.answers.order import Sources
from harness.answers.recorded import ChangedAnswer, reused
from harness.answers.source import Sourcing
from harness.engine.runner import turn_with_ruling
from harness.errors import HarnessError
from harness.game.briefing import begin_message
from harness.game.canon import digest
from harness.game.editions import EDITIONS, MAX_ROUNDS, Edition
from harness.game.names import safe_name, slug
from harness.game.records import Turn
from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.guessers.guesser import Guesser
from harness.store.lines import FORMAT, LOGS, GuesserSetup, RoundHeader
from harness.store.logs import now
from harness.store.plans import Plan, RoundKey
from harness.store.recording import Round
from harness.workspace.workspace import Workspace

ANY = "*"
"""The placeholder, in a run's name that nobody chose, for the part that is drawn at random."""


class Changed(HarnessError):
    """The stored run is not the one that a spec asks for."""

    @classmethod
    def of(cls, run: str, changes: Sequence[str]) -> Self:
        said = f"Run {run} cannot be resumed, because this changed: {'; '.join(changes)}."
        return cls(f"{said} Undo the change, or choose another --run.")


@dataclass(frozen=True)
class Fork:
    """A round that is kept up to a turn, and the answer that this turn then gets."""

    original: Round
    turn: int
    changed: ChangedAnswer


@dataclass(frozen=True, kw_only=True)
class RunSpec:
    name: str

    # These fields make the run's identity, which `store.identity` reads off any of its rounds.
    kind: Literal["record", "eval", "fork"]
    guesser: Guesser
    rules: Rules
    base_seed: int
    against: str | None = None
    fork: Fork | None = None
    cap: int | None = None
    experiment: str | None = None
    """The sweep or search that owns the run."""
    is_unnamed: bool = False
    """Whether the harness chose the run's name, so that an equal command must find the run."""
    shares_calls: bool = False

    # A run's plan may grow, and a resume may change its options.
    plan: Plan
    sourcing: Sourcing
    same_rounds: Mapping[RoundKey, Round] = field(default_factory=dict)
    """Recorded rounds whose own answers come first."""
    resume: bool = False
    """Whether the user vouches that a function or a program has not changed."""
    note: str | None = None
    calls_from: str | None = None
    """A run whose saved calls this one may take."""

    @property
    def key(self) -> str:
        """A digest that equal commands share. Model settings and sources are compared apart."""
        setup, fork = self.guesser.setup, self.fork
        prompt = setup.prompt if setup.has_own_prompt else None
        forked = fork and [fork.original.name, fork.turn, fork.changed.ruling.answer]
        game = [self.kind, self.rules.name, self.rules.key, self.base_seed, self.against, self.cap]
        return digest([setup.name, setup.code, setup.params, prompt, game, forked])

    def newly_named(self) -> Self:
        """Return the spec with a name drawn at random, so that colleagues' runs do not clash."""
        return replace(self, name=self.name.replace(ANY, token_hex(4)))

    def new_round(self, subject: Subject, number: int, sources: Sources) -> Round:
        original = self.fork.original.header if self.fork else None
        subject = original.subject if original else subject
        token_number = (original.token_number or original.number) if original else None
        same = self.same_rounds.get((subject.id, number))
        played_again = original or (same and same.header)
        pool, answers = sources.load([subject.id])[subject.id], None
        if self.kind != "record":
            answers = sources.recorded_settings(subject.id, self.against)
        header = RoundHeader(
            format=FORMAT,
            kind=self.kind,
            run=self.name,
            subject_id=subject.id,
            number=number,
            subject=subject,
            edition=self.rules,
            base_seed=self.base_seed,
            own_seeds=same.header.own_seeds if same else True,
            own_token=played_again.own_token if played_again else self.rules.name not in EDITIONS,
            token_number=token_number,
            guesser=self.guesser.setup,
            pool=pool,
            answers=answers,
            cap=self.cap,
            experiment=self.experiment,
            shares_calls=self.shares_calls,
            at=now(),
        )
        begin = begin_message(subject.category or "", Round(header).opening.token)
        guesser = header.guesser.model_copy(update={"begin": begin})
        header = header.model_copy(update={"guesser": guesser})
        return _inherit_turns(Round(header), self.fork) if self.fork else Round(header)


def to_judge(played: Round, sources: Sources) -> list[Turn]:
    """Return the guesses that were taken on their name alone, if a model can now be asked."""
    own = (turn for turn in played.turns if not played.replies[turn.turn - 1].inherited)
    by_name = (turn for turn in own if turn.ruling and turn.ruling.estimated_by() == "name_only")
    return list(by_name) if sources.models else []


def _inherit_turns(played: Round, fork: Fork) -> Round:
    """Add the turns that a fork takes over to its round. They are free, and hold no new ruling."""
    original = fork.original
    free: dict[str, object] = {"cost": 0, "ms": None, "calls": (), "inherited": True}
    if not played.header.guesser.is_version_of(original.header.guesser):
        free["memory"] = None
    for reply in original.replies[: fork.turn]:
        played.add(reply.model_copy(update=free))
    for turn in original.turns[: fork.turn - 1]:
        if turn.action and turn.ruling:
            ruling = reused(original.name, turn.turn, turn.action, turn.ruling, turn.action)
            turn = turn.model_copy(update={"ruling": ruling})
        played.add(turn)
    played.add(turn_with_ruling(played, fork.turn, fork.changed.ruling))
    return played


def plan_of(
    workspace: Workspace, edition: Edition, subjects: Sequence[str], rounds: int | None
) -> Plan:
    ids = dict.fromkeys(workspace.subjects[name].id for name in subjects or edition.subjects)
    if not ids:
        raise HarnessError(f"Edition {edition.name} has no subjects. Add some to subjects/.")
    whole = ids.keys() == set(edition.subjects) and rounds in (None, edition.rounds)
    numbers = round_numbers(edition.rounds if rounds is None else rounds)
    return Plan(subjects=tuple(ids), numbers=numbers, whole=whole)


def round_numbers(rounds: int) -> tuple[int, ...]:
    if not 1 <= rounds <= MAX_ROUNDS:
        raise HarnessError(f"--rounds must be from 1 to {MAX_ROUNDS}.")
    return tuple(range(1, rounds + 1))


def run_name(chosen: str | None, setup: GuesserSetup, prefix: str = "") -> str:
    """Return the name that the user chose, or else a readable one that ends in `ANY`."""
    if chosen is None:
        file, _, function = (setup.name or "").removeprefix("cmd:").rpartition(":")
        stem = PurePath((file or function).split()[-1]).stem if function.strip() else "run"
        words = slug(" ".join([prefix, stem, *map(str, setup.params.values())]))
        return f"{words[:40].strip('-')}-{ANY}"
    if not chosen.strip() or chosen.casefold() == LOGS:
        raise HarnessError(f'"{chosen}" cannot name a run. Choose another --run.')
    return safe_name(chosen)
