"""Whole processes, timed from outside."""

import subprocess
import sys
from dataclasses import dataclass
from statistics import median

from harness import Workspace

# A child's peak memory starts at its parent's, so a small process stands in between.
_WATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - started, usage.ru_maxrss, status)
"""


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float


def python(*arguments: object) -> list[str]:
    return [sys.executable, *map(str, arguments)]


def command(workspace: Workspace, *arguments: object) -> list[str]:
    return python("-m", "harness", "-C", workspace.root, *arguments)


def once(argv: list[str]) -> Timed:
    seconds, peak, status = subprocess.check_output(python("-S", "-c", _WATCH, *argv)).split()
    if int(status):
        sys.exit(f"{' '.join(argv)} failed")
    return Timed(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def race(times: int, *contenders: list[str]) -> list[float]:
    """Median seconds. Taking turns spreads any drift of the machine over all of them."""
    laps = [[once(argv).seconds for argv in contenders] for _ in range(times)]
    return [median(column) for column in zip(*laps, strict=True)]
