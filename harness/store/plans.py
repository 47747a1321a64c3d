"""The rounds that a run set out to play, kept once beside its cassettes.

A run grows by one more plan. Each is a file that is named for its content and never changed, so
two git branches cannot conflict over one.
"""

from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path

from pydantic import Field, JsonValue

from harness import files
from harness.game.canon import digest
from harness.game.editions import MAX_ROUNDS, TARGETS
from harness.game.names import slug
from harness.game.records import Record
from harness.validation import read_json

RoundKey = tuple[str, int]
"""A subject's id and a round number."""


class Start(Record):
    """How a command set out to play a plan."""

    key: str | None = None
    """The key by which an equal command finds the run, if the harness named the run."""
    sources: dict[str, JsonValue] = Field(default_factory=dict)
    command: tuple[str, ...] = ()
    """The command line's words. A call from Python has none."""
    names: tuple[str, ...] = ()
    """The subjects that the Guesser's imported files name, since their text is not kept."""
    tables: dict[str, str] = Field(default_factory=dict)
    """A digest of each model's table that a function or a program could call."""

    def is_like(self, other: "Start | None") -> bool:
        """Tell whether both starts play alike, whatever their commands' other options."""
        shaping = {"key", "sources", "tables"}
        return bool(other and self.model_dump(include=shaping) == other.model_dump(include=shaping))


class Plan(Record):
    """A plan holds a round of each number for each subject, apart from those `left_out`."""

    subjects: tuple[str, ...] = Field(min_length=1)
    numbers: tuple[int, ...] = Field(min_length=1, max_length=MAX_ROUNDS)
    left_out: tuple[RoundKey, ...] = ()
    whole: bool = False
    """Whether these were all of the edition's rounds when the plan was made."""
    code: str | None = None
    """A digest of the files of the function or program that was to play the rounds."""
    after: tuple[str, ...] = ()
    """The ids of the earlier plans whose moves this plan's Guesser is known to make too."""
    start: Start | None = None

    @property
    def rounds(self) -> list[RoundKey]:
        left_out = set(self.left_out)
        return [key for key in product(self.subjects, self.numbers) if key not in left_out]

    @property
    def ids(self) -> tuple[str, ...]:
        """The harness's own ids of the plan's subjects."""
        return tuple(own_id(subject, {}) for subject in self.subjects)

    @property
    def id(self) -> str:
        return digest(self.model_dump(exclude_defaults=True), 8)


def own_id(subject: str, imported_as: Mapping[str, str]) -> str:
    """Return the harness's id for a plan's subject, which an import names by Deep20Bench's id.

    `imported_as` maps Deep20Bench's ids to those that a run's rounds have, and comes first.
    """
    if subject in imported_as:
        return imported_as[subject]
    return slug(TARGETS[subject]) if subject in TARGETS else subject


def latest(plans: Iterable[Plan]) -> list[Plan]:
    """Return a run's plans that no other came after. Only a merge of branches leaves several."""
    own = [plan for plan in plans if plan.code or plan.start]
    earlier = {plan_id for plan in own for plan_id in plan.after}
    return [plan for plan in own if plan.id not in earlier]


def vouched_for(last: Plan, plans: Iterable[Plan]) -> set[RoundKey]:
    """Return the rounds of a plan and of those before it, which one Guesser is known to play."""
    by_id = {plan.id: plan for plan in plans}
    line = [last, *(plan for plan in by_id.values() if not (plan.code or plan.start))]
    for plan in line:
        line += (by_id.pop(earlier) for earlier in plan.after if earlier in by_id)
    return {key for plan in line for key in plan.rounds}


def add_plan(run: Path, plan: Plan) -> None:
    if not (path := run / f"plan-{plan.id}.json").exists():
        files.replace(path, f"{plan.model_dump_json(exclude_defaults=True)}\n".encode(), sync=False)


def read_plan(path: Path) -> Plan:
    return read_json(path, Plan, "Restore it from version control.")
