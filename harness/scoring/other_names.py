"""A round can be won by a name that is not the subject's: a synonym, or a judge's mistake."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from harness.store.summaries import RunSummary

_SHOWN_CHARACTERS = 60


@dataclass(frozen=True)
class OtherNames:
    rounds: int
    name: str
    """This name is an example, which won `round` on `subject`."""
    subject: str
    round: str

    @classmethod
    def of(cls, *runs: RunSummary) -> Self | None:
        rounds = (played for run in runs for played in run.rounds.values())
        return cls.together(
            cls(1, played.won_as, played.header.subject.name, played.header.name)
            for played in rounds
            if played.won_as and played.outcome and played.outcome.reason == "success"
        )

    @classmethod
    def together(cls, counts: Iterable[Self | None]) -> Self | None:
        found = list(filter(None, counts))
        return replace(found[0], rounds=sum(count.rounds for count in found)) if found else None

    def __str__(self) -> str:
        won = "1 round was" if self.rounds == 1 else f"{self.rounds:,} rounds were"
        name = " ".join(self.name.split())
        name = name if len(name) <= _SHOWN_CHARACTERS else f"{name[:_SHOWN_CHARACTERS]}…"
        return (
            f"{won} won by a name that is not the subject's, "
            f'such as "{name}" for {self.subject} in {self.round}.'
        )
