"""A role, ready to be called: its settings, its prompt, and the server that plays it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from harness import files
from harness.errors import FileError, HarnessError
from harness.game.canon import digest
from harness.game.records import Role
from harness.models import completions
from harness.phrases import role_name
from harness.store.http_cassette import Call
from harness.store.model_setup import ModelSetup
from harness.workspace.model_config import GuesserConfig, ModelConfig, OracleConfig
from harness.workspace.workspace import Workspace

if TYPE_CHECKING:
    from harness.panel.code import PanelCode

MAX_PROMPT_BYTES = 2**18


@dataclass(frozen=True)
class ModelRole:
    role: Role
    setup: ModelSetup
    prompt: str
    server: ModelConfig | None = None
    """`server` is None in a replay, which has no server to reach."""
    table: str | None = None
    """`table` is the name by which a user's code asked for this model."""
    code: "PanelCode | None" = None
    """`code` is a user's code that plays the role. There is then no server."""

    @property
    def address(self) -> str:
        return self.server.base_url.rstrip("/") if self.server else ""

    def headers(self) -> dict[str, str]:
        """Return the key and the extra headers. They are read late, since saved calls need none."""
        if not self.server:
            return {}
        key = "none"
        if variable := self.server.api_key_env:
            if not (key := os.environ.get(variable, "").strip()):
                who = f"model {self.table}" if self.table else role_name(self.role)
                raise HarnessError(f"The {who} needs a key. Set the variable {variable}.")
            if not (key.isascii() and key.isprintable()):
                raise HarnessError(
                    f"{variable} holds characters that no key has. Copy the key again."
                )
        extra = {name.lower(): value for name, value in self.server.headers().items()}
        return {"authorization": f"Bearer {key}", **extra}

    def secrets(self) -> set[str]:
        variables = self.server.secret_variables if self.server else ()
        values = {os.environ.get(name, "").strip() for name in variables}
        # A server may quote the token of a header such as `Basic TOKEN` by itself.
        return (values | {value.rpartition(" ")[2] for value in values}) - {""}


def role_of(workspace: Workspace, role: Role, config: ModelConfig, prompt: str) -> ModelRole:
    setup = ModelSetup(
        model=config.model,
        server=workspace.config.first_address(config.base_url),
        api=config.dialect,
        effort=config.effort,
        max_tokens=config.max_tokens,
        extra=config.fields,
        seed=isinstance(config, GuesserConfig) and config.seed,
        research=config.method if isinstance(config, OracleConfig) else None,
        recorded_evidence=isinstance(config, OracleConfig) and config.recorded_evidence,
        prompt_version=prompt_version(role, prompt),
        prompt_file=config.prompt,
        backend=config.backend,
        search=config.search if isinstance(config, OracleConfig) else {},
    )
    return ModelRole(role, setup, prompt, config)


def price(call: Call, model: ModelRole | None) -> float | None:
    if call.borrowed:
        return 0
    server = model.server if model else None
    return completions.cost(call.answered, server.prices if server else None)


def prompt_version(role: Role, prompt: str) -> str:
    return f"{role}-{digest(prompt, 8)}"


def read_prompt(root: Path, name: str) -> str:
    if not (text := files.read_text(root / name, MAX_PROMPT_BYTES)).strip():
        raise FileError(root / name, "is empty. Write the prompt in it.")
    return text
