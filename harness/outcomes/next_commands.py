"""Command lines that a result offers as the next step."""

import shlex
from collections.abc import Sequence

import orjson

from harness.answers.pools import Pools
from harness.guessers.guesser import GuesserSpec
from harness.store.lines import GuesserSetup


def live_command(pools: Pools, command: str, *words: str) -> str:
    """Return the command line with its misses sent to the panel."""
    live = ["harness", "-C", str(pools.workspace.root), command, "--live"]
    if command != "fork":
        live += ["--edition", pools.edition.name]
    if pools.sourcing.goldens:
        live.append("--goldens")
    if pool := pools.sourcing.answers_from:
        live += ["--answers-from", pool]
    return shlex.join([*live, *words])


def guesser_words(setup: GuesserSetup, guesser: GuesserSpec) -> list[str]:
    """Return the options that name a Guesser, or none if only Python can give it or its prompt."""
    if not isinstance(guesser, str) or setup.prompt_given:
        return []
    params = [f"{name}={orjson.dumps(value).decode()}" for name, value in setup.params.items()]
    return options(guesser=guesser, param=params, prompt_from=setup.prompt_from)


def options(**given: str | int | Sequence[str] | None) -> list[str]:
    """Return keywords as a command's options. A list repeats its option, and None leaves it out."""
    words = []
    for name, value in given.items():
        items = [value] if isinstance(value, str | int) else value
        for item in items or ():
            words += [f"--{name.replace('_', '-')}", str(item)]
    return words
