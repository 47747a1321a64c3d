"""The features that call no model, each beside the plainest way to do the same."""

from functools import partial
from itertools import count
from statistics import median
from time import perf_counter

import harness
from benchmarks import askers
from benchmarks.growth import grown
from benchmarks.timing import UNFINISHED, cleared, command, copied, once, python, race, show
from harness import Ask, Workspace

FROM_PYTEST = """
import pytest

@pytest.mark.recorded_rounds("base")
def test_round(recorded_round, play_round):
    assert play_round({guesser!r}, recorded_round).score == 17
"""


def asking_again(published: Workspace) -> None:
    """a further harness.ask, and a step of Env, in one process, beside a whole ask command"""
    first, *others = askers.questions(published)
    (whole,) = race(5, command(published, "ask", "Einstein", first))
    harness.ask(published, [("Einstein", first)])
    env, asks, steps = harness.Env(published), [], []
    for number, question in enumerate(others[:100]):
        if number % 20 == 0:
            env.reset("Einstein")
        started = perf_counter()
        harness.ask(published, [("Einstein", question)])
        asks.append(perf_counter() - started)
        env.step(Ask(question))
        steps.append(perf_counter() - started - asks[-1])
    show("harness.ask", median(asks), whole.seconds, 0.01)
    show("Env.step", median(steps), whole.seconds, 0.01)


def predicting(published: Workspace) -> None:
    """ask --predict with a new question each time, beside a plain ask, in CPU seconds"""
    numbers = count()

    def question(workspace: Workspace, *options: str) -> list[str]:
        new = f"Is he known for {'very ' * next(numbers)}fast sailing?"
        return command(workspace, "ask", "Einstein", new, *options)

    for factor in (1, 10):
        asking = partial(question, grown(published, factor))
        first = once(asking("--predict"), UNFINISHED)
        ours, plain = race(5, partial(asking, "--predict"), asking, status=UNFINISHED)
        show(f"at {factor}x", ours.cpu, plain.cpu, 3)
        show(f"at {factor}x, the first", first.cpu, plain.cpu)


def guessers(published: Workspace) -> None:
    """eval with a command Guesser, and an offline sweep, beside eval with a Python Guesser"""
    function, program = askers.function(published), askers.program(published)

    def fresh(*words: object) -> list[str]:
        return command(copied(published, "guessers"), *words)

    for rounds in (35, 350):
        ours, plain = race(
            3, *(partial(fresh, "eval", *askers.playing(g, rounds)) for g in (program, function))
        )
        show(f"cmd:, {rounds} rounds, CPU", ours.cpu, plain.cpu)
    grid = "--param", "luck=1,2,3,4,5,6,7"
    swept = once(fresh("sweep", *askers.playing(function, 50), *grid))
    played = len(list(published.root.with_name("guessers").glob("cassettes/sweep-*/*/*.jsonl")))
    alone = once(fresh("eval", *askers.playing(function, played)))
    show(f"sweep, {played} rounds, CPU", swept.cpu, alone.cpu)


def ways_in(published: Workspace) -> None:
    """the same 35 rounds through Python and through pytest, beside the command, in CPU seconds"""
    workspace, guesser = copied(published, "ways"), askers.function(published)
    once(command(workspace, "eval", "--run", "base", *askers.playing(guesser)))
    test = workspace.root / "test_rounds.py"
    test.write_text(FROM_PYTEST.format(guesser=guesser), "utf-8")
    script = "import sys, harness; harness.evaluate(*sys.argv[1:], 'e', against='base')"

    def afresh(argv: list[str]) -> list[str]:
        cleared(workspace.root / "cassettes" / "e")
        return argv

    ways = (
        command(workspace, "eval", "--run", "e", "--guesser", guesser, "--against", "base"),
        python("-c", script, workspace.root, guesser),
        python("-m", "pytest", "-q", "--rootdir", workspace.root, test),
    )
    plain, called, tested = race(3, *(partial(afresh, argv) for argv in ways))
    show("harness.evaluate", called.cpu, plain.cpu)
    show("pytest", tested.cpu, plain.cpu)
