"""What every source of answers has in common."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Protocol

from harness.errors import HarnessError
from harness.game.records import Action, Ruling
from harness.store import locks
from harness.store.folder import CassetteFolder
from harness.store.rulings import RecordedRuling

if TYPE_CHECKING:
    from harness.models.recorder import Recorder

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
    """A pool, or a run that drew on one."""
    goldens: bool = False
    predict: bool = False
    agreement: float | None = None
    """How often predicted answers should agree with the panel."""
    live: bool = False
    stand_in: bool = False

    def __post_init__(self) -> None:
        if self.agreement is not None and not (self.predict and 0.5 < self.agreement < 1):
            raise HarnessError("--agreement goes with --predict, and lies between 0.5 and 1.")

    @property
    def pays(self) -> bool:
        return self.live or self.stand_in

    @property
    def target(self) -> float | None:
        return (self.agreement or DEFAULT_AGREEMENT) if self.predict else None


@dataclass(frozen=True)
class Miss:
    """No answer, and why."""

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
    number: int = 0
    """The round's number and the turn, where there is a round."""
    turn: int = 0
    recorder: Recorder | None = None
    """Where calls are saved. Without one, no source pays for anything."""
    miss: Miss = UNSEEN
    """What the earlier sources came to."""


class AnswerSource(Protocol):
    async def answer(self, query: Query) -> Ruling | Miss:
        """A ruling whose `reuse` names this source, or else a miss: `query.miss`, to pass."""


class InOrder:
    """The first answer that any of the sources gives."""

    def __init__(self, sources: Iterable[AnswerSource | None]) -> None:
        self._sources = list(filter(None, sources))

    async def answer(self, query: Query) -> Ruling | Miss:
        for source in self._sources:
            if isinstance(found := await source.answer(query), Ruling):
                return found
            if found is not query.miss:
                query = replace(query, miss=found)
        return query.miss


async def claimed(store: CassetteFolder, held: ExitStack, query: Query, key: str) -> list[str]:
    """Wait to be the one payer for an answer, until `held` closes. Returns the earlier payers."""
    assert query.recorder
    payer = query.recorder.recording.name
    while (payers := locks.claim(store.root, held, query.subject, key, payer)) is None:
        query.recorder.budget.check()
        await asyncio.sleep(locks.POLL_SECONDS)
    return payers
