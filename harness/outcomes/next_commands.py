"""Command lines that a result offers as the next step."""

import shlex
from collections.abc import Sequence

import orjson

from harness.answers.pools import Pools
from harness.guessers.guesser import GuesserSpec
from harness.store.lines import GuesserSetup


def live_command(pools: Pools, command: str, *words: str) -> str:
    """The command, with its misses sent to the panel."""
    live = ["harness", "-C", str(pools.workspace.root), command, "--live"]
    live += [] if command == "fork" else ["--edition", pools.edition.name]
    live += ["--goldens"] * pools.sourcing.goldens
    if pool := pools.sourcing.answers_from:
        live += ["--answers-from", pool]
    return shlex.join([*live, *words])


def guesser_words(setup: GuesserSetup, guesser: GuesserSpec) -> list[str]:
    """They are empty for a Guesser or a prompt that only Python can give."""
    if not isinstance(guesser, str) or setup.prompt_given:
        return []
    params = [f"{name}={orjson.dumps(value).decode()}" for name, value in setup.params.items()]
    return options(guesser=guesser, param=params, prompt_from=setup.prompt_from)


def options(**given: str | int | Sequence[str] | None) -> list[str]:
    """A list repeats its option, and None leaves it out."""
    words = []
    for name, value in given.items():
        for one in [value] if isinstance(value, str | int) else value or ():
            words += [f"--{name.replace('_', '-')}", str(one)]
    return words
