"""Playing and checking 1,000 rounds of 16 turns from recordings, in CPU seconds."""

import time
from functools import partial
from pathlib import Path
from statistics import median

import harness
from benchmarks.growth import SETTLING_SECONDS
from benchmarks.timing import cleared, command, copied, once, python, race, show
from harness import Ask, Guess, Workspace
from tests.support.rounds import made_up

QUESTIONS = [f"Does it have the mark {letter * 3}?" for letter in "abcdefghijklmno"]
GUESSER = f"""
from harness import Ask, Guess

def guess(view, shift=0):
    if view.turn > 15:
        return Guess("It", "The subject")
    return Ask({QUESTIONS!r}[(view.turn + view.opening.number + shift) % 15])
"""
EVAL = "eval", "--guesser", "g.py:guess", "--run", "e"


def recorded(published: Workspace, subjects: int, rounds: int) -> Workspace:
    """The run `base` has ruled on all that `g.py:guess` asks."""
    root = published.root.with_name(f"recorded-{subjects}-{rounds}")
    if not root.exists():
        harness.init(root, empty=True)
        cleared(root / "subjects").mkdir()
        rows = "".join(f"S{n},thing,Subject {n}.\n" for n in range(subjects))
        (root / "subjects/all.csv").write_text(f"name,category,description\n{rows}")
        config = f'edition = "e"\n[editions.e]\nlimit = 20\nrounds = {rounds}\n'
        (root / "harness.toml").write_text(config)
        (root / "g.py").write_text(GUESSER)
        workspace = Workspace(root)
        store, rules = workspace.store(), workspace.rules()
        moves = [*((Ask(one), "NO") for one in QUESTIONS), (Guess("It", "The subject"), "YES")]
        for subject in workspace.subjects:
            for number in range(1, rounds + 1):
                store.create(made_up(moves, "base", number, rules, subject=subject))
        time.sleep(SETTLING_SECONDS)
        harness.score(root)
    return Workspace(root)


def _evaluated(published: Workspace, subjects: int, rounds: int) -> tuple[Workspace, float]:
    """A workspace with the new run `e`, and what playing that took."""
    workspace = copied(recorded(published, subjects, rounds), f"played-{subjects}")
    time.sleep(SETTLING_SECONDS)
    once(command(workspace, "ask", "S0", QUESTIONS[0]))
    once(command(workspace, "score"))
    seconds = once(command(workspace, *EVAL)).cpu
    time.sleep(SETTLING_SECONDS)
    return workspace, seconds


def beside_replay(published: Workspace) -> None:
    """eval, the same command again, a step of Env and check, beside replay of those rounds"""
    workspace, first = _evaluated(published, 10, 100)
    replay, again = race(3, command(workspace, "replay", "e"), command(workspace, *EVAL))
    show("eval", first, replay.cpu, 5)
    show("eval again", again.cpu, replay.cpu, 3)
    env, steps = harness.Env(workspace), []
    for _ in range(200):
        env.reset("S0")
        started = time.process_time()
        for question in QUESTIONS:
            env.step(Ask(question))
        steps.append((time.process_time() - started) / len(QUESTIONS))
    show("a step, beside a replayed turn", median(steps), replay.cpu / 16_000, 3)
    bare = python("-m", "benchmarks.bare", workspace.root)
    replay, floor = race(3, command(workspace, "replay"), bare)
    show("replay, beside parsing", replay.cpu, floor.cpu, 1.4)
    show("the first check", once(command(workspace, "check")).cpu, replay.cpu, 6)
    print(f"  its report: {megabytes(workspace.root / 'report') / 2:.1f} MB for 1,000 rounds")
    once(command(workspace, *EVAL[:-1], "new", "--param", "shift=1", "--rounds", 3))
    show("check after a new run", once(command(workspace, "check")).cpu, replay.cpu, 3)


def many_subjects(published: Workspace) -> None:
    """1,000 subjects with one round each, beside 10 with 100 each"""
    (many, first), (few, second) = _evaluated(published, 1000, 1), _evaluated(published, 10, 100)
    show("eval", first, second, 1.5)
    for words in ["score"], ["explain", "e"], ["audit"], ["report"]:
        for when in "the first", "a later":
            ours, other = race(1, *(partial(command, one, *words) for one in (many, few)))
            show(f"{when} {words[0]}", ours.cpu, other.cpu, 1.5)
        print(f"    memory: {ours.megabytes:.0f} MB against {other.megabytes:.0f} MB")
    for folder in "cassettes", ".harness", "report":
        sizes = (f"{megabytes(one.root / folder):.1f} MB" for one in (many, few))
        print(f"  {folder}: {' against '.join(sizes)}")


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
