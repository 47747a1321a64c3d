"""Time and memory as a workspace grows."""

import re
import shutil
import time
from functools import partial
from pathlib import Path
from statistics import median

import harness
from benchmarks import askers
from benchmarks.timing import UNFINISHED, cleared, command, once, race, show
from harness import Ask, Workspace
from harness.game.replies import render
from harness.store.cassette import Cassette
from harness.store.recording import Round

SETTLING_SECONDS = 2
"""The index trusts a file's times only once it is this old."""


def quick_commands(published: Workspace) -> None:
    """the commands of every hour at 10x and 100x the rounds, beside 1x, in CPU seconds"""
    workspaces = [grown(published, factor) for factor in (1, 10, 100)]
    run, guesser = published.store().runs()[0], askers.function(published)
    commands = {
        "ask": ["ask", "Einstein", askers.questions(published)[0]],
        "ask, a miss": ["ask", "Einstein", "Is he known for sailing?"],
        "score RUN": ["score", run],
        "score": ["score"],
        "explain": ["explain"],
        "show": ["show", f"{run}/albert-einstein/1"],
        "runs": ["runs"],
        "sql": ["sql", f"SELECT answer, count(*) FROM rulings WHERE run = '{run}' GROUP BY ALL"],
        "eval": ["eval", "--run", "new", *askers.playing(guesser)],
    }
    for name, words in commands.items():
        contenders = [partial(_without_new_run, one, *words) for one in workspaces]
        race(1, *contenders, status=UNFINISHED)
        small, medium, large = race(3, *contenders, status=UNFINISHED)
        show(f"{name} at 10x", medium.cpu, small.cpu, None if name == "eval" else 1.5)
        show(f"{name} at 100x", large.cpu, small.cpu, 4)
    for workspace in workspaces:
        _without_new_run(workspace)


def whole_workspace(published: Workspace) -> None:
    """coverage, which reads every ruling, at 10x and 100x the rounds, in CPU seconds"""
    workspaces = {factor: grown(published, factor) for factor in (1, 10, 100)}
    race(1, *(command(one, "runs") for one in workspaces.values()))
    first = once(command(workspaces.pop(1), "coverage"))
    for factor, workspace in workspaces.items():
        show(f"at {factor}x", once(command(workspace, "coverage")).cpu, first.cpu, factor)


def check_after_a_run(published: Workspace) -> None:
    """check after one new run, beside replay alone, in CPU seconds"""
    guesser = askers.function(published)
    for factor in (1, 10):
        workspace = grown(published, factor)
        once(_without_new_run(workspace, "check"))
        once(command(workspace, "eval", "--run", "new", *askers.playing(guesser)))
        checked, replayed = once(command(workspace, "check")), once(command(workspace, "replay"))
        show(f"at {factor}x", checked.cpu, replayed.cpu, 3)
        _without_new_run(workspace)


def _without_new_run(workspace: Workspace, *words: object) -> list[str]:
    cleared(workspace.root / "cassettes" / "new")
    return command(workspace, *words)


def first_page(published: Workspace) -> None:
    """the report's first page at 10x the rounds, against 1x"""
    from playwright.sync_api import sync_playwright

    pages = [harness.write_report(grown(published, factor)).path for factor in (1, 10)]
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def load(path: str) -> float:
            tab.goto(f"file://{path}")
            return float(
                tab.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart")
            )

        small, large = map(median, zip(*(map(load, pages) for _ in range(31)), strict=True))
    print(f"  {large:.1f} ms against {small:.1f} ms: {large / small:.2f}x its time")


def grown(published: Workspace, factor: int) -> Workspace:
    """The published rounds, and copies of them in which every question is new."""
    root = published.root.with_name(f"grown-{factor}")
    if not root.exists():
        shutil.copytree(published.root, root, ignore=shutil.ignore_patterns(".harness"))
        shutil.copy(Path(__file__).parents[1] / "goldens/deep20bench.csv", root / "goldens")
        store = Workspace(root).store()
        for played in published.store().rounds():
            for copy in range(1, factor):
                varied = _varied(played, copy)
                Cassette.create(store.path(varied.name), varied)
        time.sleep(SETTLING_SECONDS)
    return Workspace(root)


def _varied(played: Round, copy: int) -> Round:
    varied = played.copy()
    varied.header = played.header.model_copy(update={"run": f"{played.header.run}-{copy}"})
    word = "".join(chr(ord("a") + int(digit)) for digit in f"{copy:03}")
    for number, action, _ in played.ruled():
        if isinstance(action, Ask):
            # A moved year stays a year, so that the logic of dates is loaded too, and contradicts.
            moved = re.sub(r"\b1\d{3}\b", lambda year: str(int(year[0]) - copy), action.question)
            ask = Ask(
                moved if moved != action.question else f"{moved[:900].rstrip('?')} {word}?".strip()
            )
            reply, turn = played.replies[number - 1], played.turns[number - 1]
            varied.replies[number - 1] = reply.model_copy(update={"text": render(ask)})
            varied.turns[number - 1] = turn.model_copy(update={"action": ask})
    return varied
