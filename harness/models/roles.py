"""A role, ready to be called: its settings, its prompt, and the server that plays it."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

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

MAX_PROMPT_BYTES = 2**18


@dataclass(frozen=True)
class ModelRole:
    role: Role
    setup: ModelSetup
    prompt: str
    server: ModelConfig | None = None
    """None in a replay, which has no server to reach."""
    key: str | None = field(default=None, repr=False)

    @property
    def address(self) -> str:
        return self.server.base_url.rstrip("/") if self.server else ""


def role_of(workspace: Workspace, role: Role, config: ModelConfig, prompt: str) -> ModelRole:
    """It has no key yet, since saved answers need none."""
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


def with_key(model: ModelRole) -> ModelRole:
    """The key is read before any call, so that a missing one costs nothing."""
    if not (variable := model.server and model.server.api_key_env):
        return model
    role = model.role
    key = os.environ.get(variable, "").strip()
    if not key:
        raise HarnessError(f"The {role_name(role)} needs a key. Set the variable {variable}.")
    if not (key.isascii() and key.isprintable()):
        raise HarnessError(f"{variable} holds characters that no key has. Copy the key again.")
    return replace(model, key=key)


def prompt_file(root: Path, name: str) -> str:
    if not (text := files.read_text(root / name, MAX_PROMPT_BYTES)).strip():
        raise FileError(root / name, "is empty. Write the prompt in it.")
    return text
