"""A command's budget, concurrency and progress, and the command line that would go on with it."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from harness.errors import HarnessError

Option = str | float | bool


@dataclass(frozen=True)
class Limits:
    max_cost: float | None = None
    """The cap in US dollars, over all starts of a run, an experiment, a probe or a retest.

    For anything else, such as `ask` or an `Env`, the cap covers one start.
    """
    jobs: int | None = None
    progress: Callable[[int, int, float | None], None] = lambda done, planned, spent: None
    """A callback that gets the rounds done, the rounds to do, and this start's spend if known."""
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers make a Python Guesser's moves."""
    survives_interrupt: bool = False
    """Whether Ctrl-C returns the result so far. Otherwise `KeyboardInterrupt` is raised."""
    command: Sequence[str] = ()
    """The words of the command line, if there is one, for messages that say how to go on."""

    def __post_init__(self) -> None:
        if isinstance(self.jobs, int) and self.jobs < 1:
            raise HarnessError("--jobs must be at least 1.")

    def repeat_with(self, **options: Option) -> str:
        """Return this command with these options, or for a Python call the keywords to add."""
        if not self.command:
            return f"the same call with {', '.join(f'{k}={v!r}' for k, v in options.items())}"
        return shlex.join(with_options(self.command, **options))

    def command_to_store(self, root: Path) -> tuple[str, ...]:
        """Return the command as a colleague would give it, from the workspace's own folder."""
        words = [word for word in self.command if word != "--json"]
        words = without_option(without_option(words, "-C"), "--note")
        return tuple(_from_the_root(word, root) for word in words)


def with_options(words: Sequence[str], **options: Option) -> list[str]:
    """Return a command line with these options at its end, in place of any that it had."""
    words = list(words)
    for name, value in options.items():
        option = f"--{name.replace('_', '-')}"
        if value is not True:
            words = [*without_option(words, option), option, str(value)]
        elif option not in words:
            words.append(option)
    return words


def without_option(words: Sequence[str], option: str) -> list[str]:
    joined = f"{option}=" if option.startswith("--") else option
    pairs = pairwise(["", *words])
    return [w for before, w in pairs if option not in (before, w) and not w.startswith(joined)]


def option_value(words: Sequence[str], option: str) -> str | None:
    split = [
        part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])
    ]
    values = [word for before, word in pairwise(split) if before == option]
    return values[-1] if values else None


def higher_cap(cap: float, spent: float) -> float:
    """Return a cap to offer in place of one that was reached: about twice as much."""
    return float(f"{2 * max(cap, spent):.2g}")


def _from_the_root(word: str, root: Path) -> str:
    file, colon, function = word.rpartition(":")
    if file.endswith(".py") and (path := Path(file).resolve()).is_relative_to(root):
        return f"{path.relative_to(root).as_posix()}{colon}{function}" if path.is_file() else word
    return word
