"""Whole processes, timed from outside."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

from harness import Workspace

UNFINISHED = 3
# A child's peak memory starts at its parent's, so a small process stands in between.
_WATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
cpu = usage.ru_utime + usage.ru_stime
print(time.perf_counter() - started, cpu, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""

Contender = list[str] | Callable[[], list[str]]
"""A command line, or a function that prepares one afresh each time."""


@dataclass(frozen=True)
class Timed:
    seconds: float
    cpu: float
    """Seconds of all cores together. Other work on the machine moves this least."""
    megabytes: float


def python(*arguments: object) -> list[str]:
    return [sys.executable, *map(str, arguments)]


def command(workspace: Workspace, *arguments: object) -> list[str]:
    return python("-m", "harness", "-C", workspace.root, *arguments)


def once(contender: Contender, status: int = 0) -> Timed:
    argv = contender() if callable(contender) else contender
    watched = subprocess.check_output(python("-S", "-c", _WATCH, *argv))
    seconds, cpu, peak, ended = map(float, watched.split())
    if ended not in (0, status):
        sys.exit(f"{' '.join(argv)} failed")
    return Timed(seconds, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


def race(times: int, *contenders: Contender, status: int = 0) -> list[Timed]:
    """Medians. Taking turns spreads any drift of the machine over all of them."""
    laps = [[astuple(once(one, status)) for one in contenders] for _ in range(times)]
    return [Timed(*map(median, zip(*own, strict=True))) for own in zip(*laps, strict=True)]


def show(what: str, ours: float, beside: float, target: float | None = None) -> None:
    """Seconds against seconds, with the most that the ratio should be."""
    ratio = ours / beside
    verdict = f" (target {target:g}x{'' if ratio <= target else ', MISSED'})" if target else ""
    print(f"  {what:<32}{ours:8.3g} s against {beside:6.3g} s: {ratio:.3g}x{verdict}", flush=True)


def trials(usual: int) -> int:
    """`HARNESS_BENCH_TRIALS` sets another number, for a quicker or a surer rate."""
    return int(os.environ.get("HARNESS_BENCH_TRIALS", usual))


def cleared(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    return path


def copied(workspace: Workspace, name: str) -> Workspace:
    return Workspace(shutil.copytree(workspace.root, cleared(workspace.root.with_name(name))))
