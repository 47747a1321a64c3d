"""What the shell offers after Tab."""

from typing import Any

import harness
from harness.errors import HarnessError


def _names(ctx: Any, typed: str, depth: int) -> list[str]:
    try:
        store = harness.Workspace(ctx.find_root().params.get("workspace") or ".").store()
    except HarnessError:
        return []
    run, slash, _ = typed.partition("/")
    if depth == 1 or not slash:
        return store.runs()
    return store.names(run) if store.has_run(run) else []


def runs(ctx: Any, incomplete: str) -> list[str]:
    return _names(ctx, incomplete, 1)


def rounds(ctx: Any, incomplete: str) -> list[str]:
    """Offer the runs, and after a slash that run's rounds."""
    return _names(ctx, incomplete, 3)
