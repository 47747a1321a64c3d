"""What a caller allows one start of a command, and how it wants to hear from it."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.errors import HarnessError


@dataclass(frozen=True)
class Limits:
    max_cost: float | None = None
    """In US dollars, over all starts of the run."""
    jobs: int | None = None
    progress: Callable[[int, int, float | None], None] = lambda done, planned, spent: None
    """Is told the rounds done, the rounds to do, and this start's spend if it is known."""
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers make a Python Guesser's moves."""
    survives_interrupt: bool = False
    """After Ctrl-C, return the result so far. Otherwise `KeyboardInterrupt` is raised."""
    command: Sequence[str] = ()
    """The words of the command line, if there is one, for messages that say how to go on."""

    def __post_init__(self) -> None:
        if isinstance(self.jobs, int) and self.jobs < 0:
            raise HarnessError("--jobs must be at least 1.")

    def again(self, **options: str | bool) -> str:
        """This command with more options, or in Python the keywords to add."""
        if not self.command:
            return f"the same call with {', '.join(f'{k}={v!r}' for k, v in options.items())}"
        words = list(self.command)
        for name, value in options.items():
            if f"--{name}" not in words:
                words += [f"--{name}", *([] if value is True else [str(value)])]
        return shlex.join(words)
