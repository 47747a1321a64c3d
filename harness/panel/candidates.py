"""The candidate panels of `harness.toml`."""

from harness.errors import HarnessError, suggest
from harness.game.records import Role
from harness.panel.panel import Configs
from harness.workspace.config import Config
from harness.workspace.model_config import CodeConfig
from harness.workspace.workspace import CONFIG_FILE

MAIN = "main"
"""The main panel goes by this name, unless a candidate has it."""
_REVIEWING: tuple[Role, ...] = ("reviewer", "judge")
_ALL: tuple[Role, ...] = ("oracle", *_REVIEWING, "validator")


def candidate_configs(config: Config, name: str, from_evidence: bool) -> Configs:
    """Return the roles that a retest calls. A candidate with no Oracle amends the main panel."""
    if name == MAIN and name not in config.panels:
        return main_configs(config, from_evidence)
    if not (own := config.panels.get(name)):
        hint = suggest(name, config.panels)
        raise HarnessError(
            f'Unknown panel "{name}". {hint} Define one as [panels.NAME.oracle] in {CONFIG_FILE}.'
        )
    tables = {role: table for role in _ALL if (table := getattr(own, role))}
    roles = (own.panel() or config.panel()) | tables
    needed = _ALL
    if from_evidence:
        needed = _REVIEWING
    elif isinstance(roles.get("oracle"), CodeConfig):
        needed = ("oracle", "validator")
        if not own.oracle and not own.validator:
            raise HarnessError(
                f"Panel {name} changes only the Reviewer or the Judge, and the main Oracle's code "
                f"calls neither. Pass --from-evidence, or add [panels.{name}.oracle] to "
                f"{CONFIG_FILE}."
            )
    if missing := [role for role in needed if role not in roles]:
        table = f"[panels.{name}.{missing[0]}]"
        other = ", or pass --from-evidence" if missing[0] == "oracle" else ""
        raise HarnessError(
            f"Panel {name} has no {missing[0].title()}. Add {table} to {CONFIG_FILE}{other}."
        )
    return {role: roles[role] for role in needed}


def main_configs(config: Config, from_evidence: bool) -> Configs:
    if not (roles := config.panel()):
        raise HarnessError(
            f"There is no main panel to test. Add an [oracle] table to {CONFIG_FILE}, "
            "or name a candidate with --panel NAME."
        )
    if from_evidence and "reviewer" not in roles:
        raise HarnessError(
            "The Oracle's code gives whole rulings, so there is no Reviewer to test on recorded "
            "evidence. Drop --from-evidence."
        )
    return {role: roles[role] for role in _REVIEWING} if from_evidence else roles
