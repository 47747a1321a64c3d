"""What a command that can call a model reports."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.errors import Problem
from harness.phrases import new_spend, plural
from harness.results import Block, Line, Result, Verbatim


@dataclass(kw_only=True)
class Spent(Result):
    spent: float | None
    """What this start spent on the calls that the harness made, in US dollars."""
    calls: int
    lost_calls: int
    """How many further calls got no whole reply, and may have been billed."""
    cached_share: float | None = None
    """The share of the calls' input tokens that was cached, where servers said."""
    omits_guesser: bool = False
    """Whether a function or a program made no call through the harness, and so may pay itself."""
    paused: dict[str, int] = field(default_factory=dict)
    """Why rounds are unfinished, and how many for each reason."""
    notes: list[str]
    tracebacks: list[str]
    problems: list[Problem]

    def spend_blocks(self) -> Iterator[Block]:
        if self.calls or self.lost_calls:
            line = new_spend(self.spent, self.calls, self.lost_calls, self.cached_share)
            if self.omits_guesser:
                line += " Whatever the Guesser spends by itself is not included."
            yield line
        yield from (Verbatim(note, "caution") for note in self.notes)
        for why, count in self.paused.items():
            yield Line(f"{plural(count, 'round')} unfinished: {why}", "caution")
