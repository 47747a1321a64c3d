"""What a run is to play."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Literal

from harness.answers.recorded import ChangedAnswer, reused
from harness.answers.source import Sourcing
from harness.errors import HarnessError
from harness.game.briefing import begin_message
from harness.game.canon import digest
from harness.game.editions import MAX_ROUNDS, Edition
from harness.game.names import safe_name, slug
from harness.game.records import Turn
from harness.game.rules import Rules
from harness.game.subjects import Subject
from harness.game.view import variation_token
from harness.guessers.guesser import Guesser
from harness.store.lines import FORMAT, LOGS, AnswerSettings, RoundHeader
from harness.store.logs import now
from harness.store.plans import Plan, RoundKey
from harness.store.recording import Round
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Fork:
    """A round that is kept up to a turn, and the answer that this turn then gets."""

    original: Round
    turn: int
    changed: ChangedAnswer


@dataclass(frozen=True)
class RunSpec:
    name: str
    generated: bool = field(default=False, kw_only=True)
    """Nobody chose the name, so a number is added to it if a different run has it."""

    # Its identity, which a resume compares field by field.
    kind: Literal["record", "eval", "fork"]
    guesser: Guesser
    edition: Rules
    base_seed: int
    against: str | None = field(default=None, kw_only=True)
    fork: Fork | None = field(default=None, kw_only=True)
    cap: int | None = field(default=None, kw_only=True)

    # Its plan, which may grow, and its options, which a resume may change.
    plan: Plan
    sourcing: Sourcing
    same_rounds: Mapping[RoundKey, Round] = field(default_factory=dict)
    """Recorded rounds whose own answers come first."""

    def to_judge(self, played: Round) -> list[Turn]:
        """The guesses that were taken on their name alone, if a model can now be asked."""
        own = played.turns[self.fork.turn if self.fork else 0 :] if self.sourcing.pays else ()
        return [turn for turn in own if turn.ruling and turn.ruling.estimated_by() == "name_only"]

    def new_round(
        self, subject: Subject, number: int, pool: str | None, answers: AnswerSettings | None
    ) -> Round:
        original = self.fork.original if self.fork else None
        subject = original.header.subject if original else subject
        token_number = (
            (original.header.token_number or original.header.number) if original else None
        )
        token = variation_token(self.base_seed, token_number or number)
        begin = begin_message(subject.category or "", token)
        header = RoundHeader(
            format=FORMAT,
            kind=self.kind,
            run=self.name,
            subject_id=subject.id,
            number=number,
            subject=subject,
            edition=self.edition,
            base_seed=self.base_seed,
            token_number=token_number,
            guesser=self.guesser.setup.model_copy(update={"begin": begin}),
            pool=pool,
            answers=answers and answers.model_copy(update={"against": self.against}),
            cap=self.cap,
            at=now(),
        )
        return _inheriting(Round(header), self.fork) if self.fork else Round(header)


def _inheriting(played: Round, fork: Fork) -> Round:
    """Take over the original up to a turn's reply. What is inherited is free, and no new ruling."""
    original = fork.original
    for reply in original.replies[: fork.turn]:
        played.add(reply.model_copy(update={"cost": 0, "ms": None, "code": None}))
    for turn in original.turns[: fork.turn - 1]:
        if turn.action and turn.ruling:
            ruling = reused(original.name, turn.turn, turn.action, turn.ruling, turn.action)
            turn = turn.model_copy(update={"ruling": ruling})
        played.add(turn)
    return played


def plan_of(
    workspace: Workspace, edition: Edition, subjects: Sequence[str], rounds: int | None
) -> Plan:
    if rounds is not None and not 1 <= rounds <= MAX_ROUNDS:
        raise HarnessError(f"--rounds must be from 1 to {MAX_ROUNDS}.")
    ids = dict.fromkeys(workspace.subjects[name].id for name in subjects or edition.subjects)
    whole = set(ids) == set(edition.subjects) and rounds in (None, edition.rounds)
    numbers = range(1, (rounds or edition.rounds) + 1)
    return Plan(subjects=tuple(ids), numbers=tuple(numbers), whole=whole)


def named(spec: RunSpec, name: str | None, prefix: str = "") -> RunSpec:
    """The spec under that name, or else under a readable one that changes with its Guesser."""
    if name is not None:
        return replace(spec, name=run_id(name))
    setup = spec.guesser.setup
    file, _, function = (setup.name or "").removeprefix("cmd:").rpartition(":")
    stem = PurePath((file or function).split()[-1]).stem if function.strip() else "run"
    words = slug(" ".join([prefix, stem, *map(str, setup.params.values())]))[:40].strip("-")
    known_by = setup.model_dump(include={"name", "model", "code", "params", "prompt_from"})
    made_of = [spec.kind, known_by, spec.edition.name, spec.base_seed, spec.against, spec.cap]
    return replace(spec, name=f"{words}-{digest(made_of, 6)}", generated=True)


def run_id(name: str) -> str:
    if not name.strip() or name.casefold() == LOGS:
        raise HarnessError(f'"{name}" cannot name a run. Choose another --run.')
    return safe_name(name)
