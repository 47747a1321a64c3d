"""A model's settings, as cassettes record them."""

from typing import Any, Literal

from pydantic import Field

from harness.game.canon import digest
from harness.game.records import Record

Api = Literal["openrouter", "openai", "compatible"]
Research = Literal["openrouter", "openai", "notes"]


class ModelSetup(Record):
    """All that shapes a role's requests, apart from the prompt's text."""

    model: str
    server: str | None = None
    """Its address, or its first one if it has moved."""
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

    def defining(self) -> dict[str, Any]:
        """What makes a panel's role itself.

        A cut-off verdict is never used, so the token cap is left out. So is a built-in prompt's
        version, since an upgrade should not start a second pool, and so is the backend.
        The server is compared apart, because earlier formats did not note it.
        """
        fields = self.model_dump(
            include={"model", "effort", "extra", "research", "recorded_evidence"}
        )
        return fields | self.search | {"prompt_version": self.prompt_file and self.prompt_version}

    @property
    def identity(self) -> str:
        return digest(self.defining(), 8)
