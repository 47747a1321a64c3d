"""Beside commit 3937e59, the last with no index. Each release works on rounds that it wrote."""

import compileall
import subprocess
from functools import partial
from pathlib import Path

from benchmarks import askers
from benchmarks.calls import live
from benchmarks.growth import grown
from benchmarks.server import serving, settings
from benchmarks.timing import cleared, command, once, python, race, show
from harness import Workspace

COMMIT = "3937e59"
_GROW = (
    "import sys, harness, benchmarks.growth as growth; "
    "growth.grown(harness.Workspace(sys.argv[1]), int(sys.argv[2]))"
)


class Earlier:
    """That commit's code, with its workspaces beside it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def beside(cls, published: Workspace) -> "Earlier | None":
        earlier = cls(published.root.with_name("earlier"))
        if not (code := earlier.folder / "code").exists():
            archive = ["git", "-C", Path(__file__).parents[1], "archive", COMMIT]
            if (found := subprocess.run(archive, capture_output=True)).returncode:
                print(f"  Not measured: this clone lacks commit {COMMIT}. Fetch its whole history.")
                return None
            code.mkdir(parents=True)
            subprocess.run(["tar", "-x", "-C", code], input=found.stdout, check=True)
            compileall.compile_dir(code / "harness", quiet=1)
            data = published.root.with_name("data").readlink()
            once(earlier.command(earlier.empty("published"), "import", data))
        return earlier

    def python(self, *arguments: object) -> list[str]:
        return ["env", f"PYTHONPATH={self.folder / 'code'}", *python("-P", *arguments)]

    def command(self, root: Path, *arguments: object) -> list[str]:
        return self.python("-m", "harness", "-C", root, *arguments)

    def empty(self, name: str) -> Path:
        root = cleared(self.folder / name)
        once(self.python("-m", "harness", "init", root, "--empty"))
        return root

    def grown(self, factor: int) -> Path:
        once(self.python("-c", _GROW, self.folder / "published", factor))
        return self.folder / f"grown-{factor}"


def note_source(published: Workspace, data: Path) -> None:
    """The earlier release cannot read today's cassettes, so it imports the rounds for itself."""
    link = published.root.with_name("data")
    link.unlink(missing_ok=True)
    link.symlink_to(data.resolve())


def first_commands(published: Workspace) -> None:
    """replay, and the first command with no index, beside commit 3937e59, in CPU seconds"""
    if not (earlier := Earlier.beside(published)):
        return
    commands = (
        (["replay"], 1),
        (["ask", "Einstein", askers.questions(published)[0]], 1.5),
        (["score"], 1.5),
        (["sql", "SELECT count(*) FROM rulings"], 1.5),
        (["audit"], 1.5),
    )
    for factor, times in ((1, 7), (10, 1)):
        ours, theirs = grown(published, factor), earlier.grown(factor)
        for words, target in commands:
            now, then = race(times, partial(_cold, ours, *words), earlier.command(theirs, *words))
            show(f"{words[0]} at {factor}x", now.cpu, then.cpu, target)
    with serving(published) as cast:
        ours, theirs = live(published, "http", cast.url), earlier.empty("http")
        (theirs / "harness.toml").write_text(settings(cast.url))
        both = partial(command, ours), partial(earlier.command, theirs)
        race(1, *(run("record", "--guesser", "model", "--run", "r", "--rounds", 2) for run in both))
    now, then = race(5, *(run("replay", "--http") for run in both))
    show("replay --http", now.cpu, then.cpu, 1)


def large_audit(published: Workspace) -> None:
    """audit at 100x the rounds with the index warm, beside commit 3937e59"""
    if not (earlier := Earlier.beside(published)):
        return
    workspace = grown(published, 100)
    first, now = once(_cold(workspace, "audit")), once(command(workspace, "audit"))
    then = once(earlier.command(earlier.grown(100), "audit"))
    show("CPU", now.cpu, then.cpu, 0.2)
    show("CPU, with no index", first.cpu, then.cpu, 1.5)
    peaks = (f"{one.megabytes:,.0f} MB" for one in (now, first, then))
    print("  Peak memory: {}, or {} with no index, against {}".format(*peaks))


def _cold(workspace: Workspace, *words: object) -> list[str]:
    cleared(workspace.root / ".harness")
    return command(workspace, *words)
