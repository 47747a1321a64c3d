"""The settings that identify a run. Resumes, forks, `Env` and merged branches compare them."""

from collections.abc import Iterator
from typing import Any

from harness.store.recording import Round

Identity = dict[str, Any]
"""A run's settings, each under the name by which a message calls it."""


def identity_of(played: Round) -> Identity:
    """Return the settings that all rounds of one run must share.

    A function's or a program's moves, and each subject's pool, are compared elsewhere. A built-in
    prompt is left out, so that an upgrade does not make another Guesser.
    """
    header, setup = played.header, played.header.guesser
    guesser = setup.model_dump(exclude={"path", "code", "begin", "prompt", "format_error"})
    if model := guesser["model"]:
        del model["prompt_file"], model["prompt_version"]
    inherited = sum(reply.inherited for reply in played.replies)
    return {
        "command": header.kind,
        "edition": dict(header.edition) | {"answers": sorted(header.edition.answers)},
        "base_seed": header.base_seed,
        "guesser": {**guesser, "prompt": setup.prompt if setup.has_own_prompt else None},
        "--against": header.answers and header.answers.against,
        "--cap": header.cap,
        "fork": [header.token_number, *map(str, played.turns[:inherited])] if inherited else None,
    }


def differences(old: Any, new: Any, place: str = "") -> Iterator[str]:
    """Yield the name of each part that differs, with both values where they are short."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in dict.fromkeys([*old, *new]):
            yield from differences(old.get(key), new.get(key), f"{place}.{key}".lstrip("."))
    elif old != new:
        yield f"{place} ({old} -> {new})" if len(f"{old}{new}") < 100 else place
