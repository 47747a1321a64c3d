"""What a Guesser may know. No type here has room for the subject or for evidence."""

from __future__ import annotations

from base64 import b32encode
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Protocol

from harness.errors import HarnessError
from harness.game.briefing import begin_message
from harness.game.canon import canon
from harness.game.records import Action, Answer
from harness.game.replies import render

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

_DEMAND = "\n\nStop asking now: your next reply must be a GUESS."


@dataclass(frozen=True, slots=True)
class Step:
    """An earlier turn. Both fields are None after a malformed reply."""

    action: Action | None
    answer: Answer | None


@dataclass(frozen=True)
class Opening:
    """What stays the same for a whole round."""

    category: str
    limit: int
    token: str
    prompt: str
    format_error: str
    base_seed: int
    number: int
    stream: str = ""
    """`stream` is a digest that sets one subject's seeds apart. Rounds without one share seeds."""


class ModelAccess(Protocol):
    """The recorded way to the models, which is open for one move or one ruling."""

    @property
    def base_url(self) -> str: ...
    @property
    def api_key(self) -> str: ...
    @property
    def client(self) -> OpenAI: ...
    @property
    def async_client(self) -> AsyncOpenAI: ...


@dataclass(frozen=True)
class ReachesModels:
    """What a user's code is given so that the harness saves, counts and caps its model calls."""

    access: ModelAccess | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def client(self) -> OpenAI:
        """Return an `openai` client, for which `model=` names a `[guessers.NAME]` table."""
        return self._open_access().client

    @property
    def async_client(self) -> AsyncOpenAI:
        return self._open_access().async_client

    @property
    def base_url(self) -> str:
        """Return an OpenAI-compatible address on loopback, for any other SDK."""
        return self._open_access().base_url

    @property
    def api_key(self) -> str:
        """Return the key for `base_url`. It is refused once this move or ruling has ended."""
        return self._open_access().api_key

    def _open_access(self) -> ModelAccess:
        if not self.access:
            raise HarnessError(
                "No model can be called through the harness here. That needs a [guessers.NAME] "
                "table in harness.toml, and works neither on --cluster nor in an Env."
            )
        return self.access


@dataclass(frozen=True)
class View(ReachesModels):
    """The Guesser's side of a round, before its next move."""

    opening: Opening
    history: tuple[Step, ...] = ()
    demand_guess: bool = False
    saved_memory: Any = field(default=None, hash=False, repr=False, kw_only=True)

    @cached_property
    def memory(self) -> Any:
        """Return a copy, safe to change, of the last `memory=` that a move gave, or None."""
        return deepcopy(self.saved_memory)

    @property
    def category(self) -> str:
        return self.opening.category

    @property
    def turn(self) -> int:
        return len(self.history) + 1

    @property
    def must_guess(self) -> bool:
        """Return True on the final turn, and where a probe demands a guess."""
        return self.demand_guess or len(self.history) >= self.opening.limit

    @property
    def seed(self) -> int:
        """Return a seed that differs by subject, round number and turn, but not by run."""
        opening = self.opening
        return turn_seed(opening.base_seed, opening.number, self.turn, opening.stream)

    @cached_property
    def messages(self) -> list[dict[str, str]]:
        """Return the protocol's chat, ready to send to a model."""
        opening = self.opening
        chat = [("system", opening.prompt), ("user", begin_message(self.category, opening.token))]
        for step in self.history:
            if step.action and step.answer:
                chat += [("assistant", render(step.action)), ("user", step.answer)]
            else:
                chat.append(("user", opening.format_error))
        if self.demand_guess:
            chat[-1] = ("user", chat[-1][1] + _DEMAND)
        return [{"role": role, "content": content} for role, content in chat]


def variation_token(base_seed: int, number: int, stream: str = "") -> str:
    """Return the token that makes rounds differ.

    Without a stream, all subjects share it, as in Deep20Bench.
    """
    return b32encode(_hash(f"prompt-nonce{stream}", base_seed, trial_number=number)).decode()[:8]


def turn_seed(base_seed: int, number: int, turn: int, stream: str = "") -> int:
    hashed = _hash(f"seed{stream}", base_seed, trial_number=number, turn_number=turn)
    return int.from_bytes(hashed[:8], "big") % 2**31


def _hash(purpose: str, base_seed: int, **place: int) -> bytes:
    fields = {"base_seed": base_seed, "domain": f"deep20-guesser-{purpose}-v1", **place}
    return sha256(canon(fields)).digest()
