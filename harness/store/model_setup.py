"""A model's settings, as cassettes record them."""

import re
from typing import Any, Literal

from pydantic import Field, field_validator

from harness.game.canon import digest
from harness.game.records import Record

Api = Literal["openrouter", "openai", "compatible"]
Research = Literal["openrouter", "openai", "notes"]
ROLE_MAX_TOKENS = 4096


class ModelSetup(Record):
    """All that shapes a role's requests, apart from the prompt's text."""

    model: str
    server: str | None = None
    """The server's address, or its first address if it has moved."""
    api: Api | None = None
    effort: str | None = None
    max_tokens: int | None = None
    extra: dict[str, Any] = Field(default_factory=dict)
    seed: bool = False
    research: Research | None = None
    prompt_version: str | None = None
    prompt_file: str | None = None
    recorded_evidence: bool = False
    backend: str | None = None
    search: dict[str, str | int] = Field(default_factory=dict)
    """The search settings that were not at their defaults."""
    code: str | None = Field(default=None, exclude_if=lambda value: value is None)
    """A digest of the files of a user's code, if code plays the role. `model` is then its name."""
    same_panel_as: str | None = Field(default=None, exclude_if=lambda value: value is None)

    @field_validator("extra")
    @classmethod
    def _drop_tier(cls, extra: dict[str, Any]) -> dict[str, Any]:
        """Drop the service tier, which changes a call's price and speed but not its answer."""
        return {name: value for name, value in extra.items() if name != "service_tier"}

    def is_at_least(self, family: str, version: tuple[int, int]) -> bool:
        """Compare the version in a name such as `gpt-5.6-luna` or `claude-4.5-sonnet`."""
        found = re.search(rf"{family}\D*?-(\d)\b(?:[.-](\d\d?)\b)?", self.model.lower())
        return bool(found and (int(found[1]), int(found[2] or 0)) >= version)

    @property
    def is_routed_claude(self) -> bool:
        return self.api == "openrouter" and "anthropic/" in self.model.lower()

    @property
    def thinking_budget(self) -> Any:
        """The thinking tokens that `extra` allows in place of an effort, if it names any."""
        reasoning = self.extra.get("reasoning")
        return reasoning.get("max_tokens") if isinstance(reasoning, dict) else None

    @property
    def _thinks_by_its_cap(self) -> bool:
        """OpenRouter gives a Claude before 4.6 a share of the token cap to think with."""
        thinks = self.effort not in (None, "none") or "reasoning" in self.extra
        has_budget = self.is_routed_claude and not self.is_at_least("claude", (4, 6))
        return thinks and has_budget and not self.thinking_budget

    def defining(self) -> dict[str, Any]:
        """Return the settings that identify a panel's role.

        A cut-off verdict is never used, so the token cap is left out unless it sets how long the
        model thinks. The backend is left out, and so is a built-in prompt's version, since an
        upgrade should not start a second pool. The server is compared apart, because a stored
        set-up may have none.
        """
        if self.code:
            return {"code": f"{self.model}, version {self.code}"}
        fields = self.model_dump(
            include={"model", "effort", "extra", "research", "recorded_evidence"}
        )
        if self.max_tokens != ROLE_MAX_TOKENS and self._thinks_by_its_cap:
            fields["max_tokens"] = self.max_tokens
        return fields | self.search | {"prompt_version": self.prompt_file and self.prompt_version}

    @property
    def identity(self) -> str:
        return digest(self.defining(), 8)
