"""A role, ready to be called: its settings, its prompt, and the server that plays it."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from harness import files
from harness.errors import FileError, HarnessError
from harness.game.canon import digest
from harness.game.editions import Edition
from harness.game.names import slug
from harness.game.records import Role
from harness.panel import prompting
from harness.store.lines import ModelSetup
from harness.workspace.config import GuesserConfig, ModelConfig, OracleConfig
from harness.workspace.workspace import CONFIG_FILE, Workspace

MAX_PROMPT_BYTES = 2**18


@dataclass(frozen=True)
class ModelRole:
    role: Role
    setup: ModelSetup
    prompt: str
    server: ModelConfig | None = None
    """None in a replay, which has no server to reach."""
    key: str | None = field(default=None, repr=False)


def configured(role: Role, config: ModelConfig, prompt: str) -> ModelRole:
    """Reads the key now, so that a missing one is reported before anything is spent."""
    setup = ModelSetup(
        model=config.model,
        api=config.dialect,
        effort=config.effort,
        max_tokens=config.max_tokens,
        extra=config.extra,
        seed=isinstance(config, GuesserConfig) and config.seed,
        research=config.method if isinstance(config, OracleConfig) else None,
        prompt_version=prompting.version(role, prompt),
        prompt_file=config.prompt,
    )
    return ModelRole(role, setup, prompt, config, _key(role, config.api_key_env))


def _key(role: Role, variable: str | None) -> str | None:
    if not variable:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise HarnessError(f"The {role.title()} needs a key. Set the variable {variable}.")
    if not (key.isascii() and key.isprintable()):
        raise HarnessError(f"{variable} holds characters that no key has. Copy the key again.")
    return key


def prompt_file(root: Path, name: str) -> str:
    if not (text := files.read_text(root / name, MAX_PROMPT_BYTES)).strip():
        raise FileError(root / name, "is empty. Write the prompt in it.")
    return text


def panel_players(workspace: Workspace, edition: Edition) -> dict[Role, ModelRole]:
    if not (configs := workspace.config.panel()):
        raise HarnessError(f"New rulings need a panel. Add an [oracle] table to {CONFIG_FILE}.")
    players = {}
    for role, config in configs.items():
        research = config.method if isinstance(config, OracleConfig) else None
        prompt = (
            prompt_file(workspace.root, config.prompt)
            if config.prompt
            else prompting.built_in(role, edition.qualified, research)
        )
        players[role] = configured(role, config, prompt)
    return players


def panel_identity(roles: dict[Role, ModelSetup]) -> dict[Role, dict[str, object]]:
    """What makes a panel itself. A token cap is left out: a cut-off verdict is never used."""
    kept = {"model", "effort", "extra", "research", "prompt_version"}
    return {role: setup.model_dump(include=kept) for role, setup in roles.items()}


def panel_id(edition: Edition, roles: dict[Role, ModelSetup]) -> str:
    model = slug(roles["oracle"].model.rpartition("/")[2])[:24].rstrip("-")
    return f"{model}-{digest([edition.name, panel_identity(roles)], 8)}"
