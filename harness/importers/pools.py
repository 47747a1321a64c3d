"""The pools of imported rulings."""

from harness.game.rules import Rules

_PREFIX = "deep20bench-"


def published_pool(edition: Rules) -> str:
    return f"{_PREFIX}{edition.name}"


def is_imported(pool: str) -> bool:
    return pool.startswith(_PREFIX)
