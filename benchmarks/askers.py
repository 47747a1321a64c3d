"""Guessers that ask 17 recorded questions, as many as an average round, and then win."""

import json
import re
import sys

from harness import Ask, Workspace

PYTHON = """
import random
from harness import Ask, Guess

QUESTIONS = {questions!r}

def guess(view, luck=0):
    if len(view.history) < 17:
        return Ask(random.Random(view.seed + luck).choice(QUESTIONS))
    return Guess("Albert Einstein", "A physicist")
"""
PROGRAM = """
import json, random, sys

QUESTIONS = {questions!r}

for view in map(json.loads, sys.stdin):
    move = dict(action="GUESS", question=None, name="Albert Einstein", description="A physicist")
    if len(view["history"]) < 17:
        question = random.Random(view["seed"]).choice(QUESTIONS)
        move = dict(action="ASK", question=question, name=None, description=None)
    print(json.dumps(dict(result=move)), flush=True)
"""


def questions(published: Workspace) -> list[str]:
    """Those on Einstein that got one answer, and that a grown workspace does not contradict."""
    store, answers = published.store(), {}
    for ruling in store.rulings("albert-einstein").all:
        if isinstance(ruling.action, Ask) and not re.search(r"\d", ruling.said):
            answers.setdefault(ruling.key, []).append(ruling)
    agreed = (same for same in answers.values() if len({one.answer for one in same}) == 1)
    return sorted(same[0].said for same in agreed)


def function(published: Workspace) -> str:
    path = published.root.with_name("asker.py")
    path.write_text(PYTHON.format(questions=questions(published)), "utf-8")
    return f"{path}:guess"


def program(published: Workspace) -> str:
    path = published.root.with_name("program.py")
    path.write_text(PROGRAM.format(questions=questions(published)), "utf-8")
    return f"cmd:{json.dumps(sys.executable)} {json.dumps(str(path))}"


def playing(guesser: str, rounds: int = 35) -> list[object]:
    return ["--guesser", guesser, "--subject", "Einstein", "--rounds", rounds]
