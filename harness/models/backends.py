"""Checking that a reply came from the backend that its role is pinned to."""

import re

from harness.game.records import Usage
from harness.models.failures import Failure
from harness.store.model_setup import ModelSetup

# OpenRouter's "Google" is Vertex, and would otherwise pass for AI Studio too.
_FULL_NAMES = {"google": "googlevertex"}


def check_backend(setup: ModelSetup, usage: Usage | None) -> None:
    """Raise `Failure` if the reply names another backend. A reply that names none is trusted."""
    served = usage.backend if usage else None
    if setup.backend and served and not is_same_backend(setup.backend, served):
        cause = f'"{served}" served the reply, but the role is pinned to "{setup.backend}"'
        raise Failure(cause, "reask", "Check backend, or remove it to accept any")


def is_same_backend(pinned: str, served: str) -> bool:
    """A pin is a slug, such as `deepinfra/turbo`, and a reply has a name, such as `DeepInfra`.

    Either may go on where the other ends, as `nebius` and `Nebius AI Studio` do.
    """
    shorter, longer = sorted(map(_letters, (pinned.partition("/")[0], served)), key=len)
    return bool(shorter) and longer.startswith(shorter)


def _letters(name: str) -> str:
    letters = re.sub(r"[\W_]", "", name.casefold())
    return _FULL_NAMES.get(letters, letters)
