"""Whole processes, timed from outside."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from statistics import median

from harness import Workspace


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float


def python(*arguments: object) -> list[str]:
    return [sys.executable, *map(str, arguments)]


def command(workspace: Workspace, *arguments: object) -> list[str]:
    return python("-m", "harness", "-C", workspace.root, *arguments)


def once(argv: list[str]) -> Timed:
    started = time.perf_counter()
    process = subprocess.Popen(argv, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(argv)} exited with {process.returncode}")
    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return Timed(time.perf_counter() - started, usage.ru_maxrss / per_megabyte)


def race(times: int, *contenders: list[str]) -> list[float]:
    """Median seconds. Taking turns spreads any drift of the machine over all of them."""
    laps = [[once(argv).seconds for argv in contenders] for _ in range(times)]
    return [median(column) for column in zip(*laps, strict=True)]
