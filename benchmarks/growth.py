"""Time and memory as a workspace grows."""

import re
import shutil
from pathlib import Path
from statistics import median

import harness
from benchmarks.timing import command, once
from harness import Ask, Workspace
from harness.game.replies import render
from harness.store.cassette import Cassette
from harness.store.recording import Round

# Asks 17 recorded questions, as many as an average round, and then wins.
GUESSER = """
import random
from harness import Ask, Guess

QUESTIONS = {questions!r}

def guess(view):
    if len(view.history) < 17:
        return Ask(random.Random(view.seed).choice(QUESTIONS))
    return Guess("Albert Einstein", "A physicist")
"""


def commands(published: Workspace) -> None:
    """time for each round at 10x and 100x the rounds, against that at 1x, and peak memory"""
    first: dict[str, float] = {}
    for factor in (1, 10, 100):
        workspace = grown(published, factor)
        playing = "--guesser", _guesser(workspace), "--subject", "Einstein", "--rounds", 10 * factor
        for name, *options in (["replay"], ["score"], ["audit"], ["eval", "--run", "e", *playing]):
            timed = once(command(workspace, name, *options))
            ratio = timed.seconds / factor / first.setdefault(name, timed.seconds)
            figures = f"{timed.seconds:6.1f} s {ratio:5.2f}x {timed.megabytes:6.0f} MB"
            print(f"  {factor:>3}x {name:<7}{figures}", flush=True)
        shutil.rmtree(workspace.root / "cassettes" / "e")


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
        shutil.copytree(published.root, root)
        shutil.copy(Path(__file__).parents[1] / "goldens/deep20bench.csv", root / "goldens")
        store = Workspace(root).store()
        for played in published.store().rounds():
            for copy in range(1, factor):
                varied = _varied(played, copy)
                Cassette.create(store.path(varied.name), varied)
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


def _guesser(workspace: Workspace) -> str:
    """Its questions come from all over the workspace, and each has an answer."""
    store = workspace.store()
    paths = [path for path in store.paths() if path.parent.name == "albert-einstein"]
    asked = {str(a) for p in store.rounds(paths) for _, a, _ in p.ruled() if isinstance(a, Ask)}
    questions = sorted(question for question in asked if not re.search(r"\d", question))
    (workspace.root / "asker.py").write_text(GUESSER.format(questions=questions), "utf-8")
    return "asker.py:guess"
