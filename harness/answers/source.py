"""What every source of answers has in common."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal

from pydantic import JsonValue

from harness.errors import HarnessError
from harness.game.records import Action, Reuse, Ruling
from harness.store import locks
from harness.store.folder import CassetteFolder
from harness.store.rulings import RecordedRuling

if TYPE_CHECKING:
    from harness.models.recorder import Recorder
    from harness.models.roles import ModelRole
    from harness.store.recording import Round

DEFAULT_AGREEMENT = 0.97
_REASONS = {
    "unseen": "not recorded",
    "conflict": "the recordings say both YES and NO",
    "veto": "a golden rules out the recorded answer",
}


@dataclass(frozen=True)
class Sourcing:
    """Where answers may come from."""

    edition: str | None = None
    answers_from: str | None = None
    """`answers_from` names a pool, or a run that drew on one."""
    goldens: bool = False
    predict: bool = False
    agreement: float | None = None
    """`agreement` is how often predicted answers should agree with the panel."""
    live: bool = False
    stand_in: bool = False

    def __post_init__(self) -> None:
        if self.agreement is not None and not (self.predict and 0.5 < self.agreement < 1):
            raise HarnessError("--agreement goes with --predict, and lies between 0.5 and 1.")

    @property
    def target(self) -> float | None:
        return (self.agreement or DEFAULT_AGREEMENT) if self.predict else None


@dataclass(frozen=True)
class Miss:
    """A miss says why a source has no answer."""

    why: Literal["unseen", "conflict", "veto"] = "unseen"
    conflict: tuple[RecordedRuling, ...] = ()

    @property
    def reason(self) -> str:
        return _REASONS[self.why]


UNSEEN = Miss()


@dataclass(frozen=True)
class Query:
    subject: str
    action: Action
    turn: int = 0
    recorder: Recorder | None = None
    """`recorder` saves the calls. Without one, no source pays for anything."""
    same_round: Round | None = None
    """`same_round` is a recorded round that is being played again. Its own answers come first."""
    miss: Miss = UNSEEN
    """`miss` says why the earlier sources had no answer."""


class AnswerSource(ABC):
    """A source answers questions. A run is ranked only if each answer's `reuse` says `ranked`."""

    models: Sequence[ModelRole] = ()
    """`models` are the models that the source calls. A source that has any pays for its answers."""
    settings: Mapping[str, JsonValue] = MappingProxyType({})
    """`settings` is what a run records of the source."""

    @abstractmethod
    async def answer(self, query: Query) -> Ruling | Miss:
        """Return a ruling whose `reuse` names this source, or a miss. `query.miss` passes it on."""

    def gives(self, reuse: Reuse) -> bool:
        """Return whether this source, as set up now, gives such estimates. A resume asks this."""
        return False


class InOrder(AnswerSource):
    """This source gives the first answer that any of its sources gives."""

    def __init__(self, sources: Iterable[AnswerSource | None]) -> None:
        self._sources = list(filter(None, sources))
        self.models = [model for source in self._sources for model in source.models]
        self.settings = {k: v for source in self._sources for k, v in source.settings.items()}

    async def answer(self, query: Query) -> Ruling | Miss:
        for source in self._sources:
            if isinstance(found := await source.answer(query), Ruling):
                return found
            if found is not query.miss:
                query = replace(query, miss=found)
        return query.miss

    def gives(self, reuse: Reuse) -> bool:
        return any(source.gives(reuse) for source in self._sources)


async def claimed(store: CassetteFolder, held: ExitStack, query: Query, key: str) -> list[str]:
    """Wait to be the one payer for an answer, until `held` closes. Return the earlier payers."""
    assert query.recorder
    budget = query.recorder.budget
    claim = partial(
        locks.claim, store.root, held, query.subject, key, query.recorder.recording.name
    )
    if (payers := claim()) is None:
        async with budget.jobs.lent():
            while (payers := claim()) is None:
                budget.check()
                await asyncio.sleep(locks.POLL_SECONDS)
    return payers
