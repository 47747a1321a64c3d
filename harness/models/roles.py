"""A role, ready to be called: its settings, its prompt, and the server that plays it."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from harness import files
from harness.errors import FileError, HarnessError
from harness.game.canon import digest
from harness.game.records import Role
from harness.phrases import role_name
from harness.store.model_setup import ModelSetup
from harness.workspace.model_config import GuesserConfig, ModelConfig, OracleConfig

MAX_PROMPT_BYTES = 2**18


@dataclass(frozen=True)
class ModelRole:
    role: Role
    setup: ModelSetup
    prompt: str
    server: ModelConfig | None = None
    """None in a replay, which has no server to reach."""
    key: str | None = field(default=None, repr=False)


def setup_of(role: Role, config: ModelConfig, prompt: str) -> ModelSetup:
    return ModelSetup(
        model=config.model,
        api=config.dialect,
        effort=config.effort,
        max_tokens=config.max_tokens,
        extra=config.extra,
        seed=isinstance(config, GuesserConfig) and config.seed,
        research=config.method if isinstance(config, OracleConfig) else None,
        recorded_evidence=isinstance(config, OracleConfig) and config.recorded_evidence,
        prompt_version=prompt_version(role, prompt),
        prompt_file=config.prompt,
        backend=config.backend,
        search=config.search if isinstance(config, OracleConfig) else {},
    )


def prompt_version(role: Role, prompt: str) -> str:
    return f"{role}-{digest(prompt, 8)}"


def configured(role: Role, config: ModelConfig, prompt: str) -> ModelRole:
    """Reads the key now, so that a missing one is reported before anything is spent."""
    return ModelRole(
        role, setup_of(role, config, prompt), prompt, config, _key(role, config.api_key_env)
    )


def _key(role: Role, variable: str | None) -> str | None:
    if not variable:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise HarnessError(f"The {role_name(role)} needs a key. Set the variable {variable}.")
    if not (key.isascii() and key.isprintable()):
        raise HarnessError(f"{variable} holds characters that no key has. Copy the key again.")
    return key


def prompt_file(root: Path, name: str) -> str:
    if not (text := files.read_text(root / name, MAX_PROMPT_BYTES)).strip():
        raise FileError(root / name, "is empty. Write the prompt in it.")
    return text
