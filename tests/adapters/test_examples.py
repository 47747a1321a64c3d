"""The files in `examples/` that drive the harness from Python."""

import json
import re
import runpy
import subprocess
import sys
from importlib.util import find_spec

import pytest

from harness import Ask, View
from harness.engine.scheduling import at_once
from harness.game.records import action_from
from harness.game.view import Opening, Step
from tests.support.coached import said
from tests.support.place import ROOT
from tests.support.stand_in import add_stand_in
from tests.support.world import World, reasoner

TUNABLE = """
from g import guess as reason

async def guess(view, confidence: float = 0.6):
    return await reason(view, waste=0 if confidence < 0.5 else 6)
"""


def run(name):
    return runpy.run_path(str(ROOT / "examples" / name))


def test_a_person_plays_at_the_terminal(starter, provider, monkeypatch, capsys):
    starter.write("harness.toml", 'edition = "one"\n[editions.one]\nlimit = 5\nrounds = 1\n')
    starter.edit("harness.toml", "rounds", 'subjects = ["Thor"]\nrounds')
    add_stand_in(starter, provider)
    provider.script["stand"] = [None, None, said('{"answer": "YES", "sure": true}')]
    typed = iter(["Does he like cake?", "", "Zeus", "Thor"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
    monkeypatch.chdir(starter.root)
    run("play.py")
    first, *answers, last = capsys.readouterr().out.splitlines()
    assert ("Thor" in first, answers) == (False, ["NO", "NO", "YES"])
    assert last.startswith("It was Thor. You scored 2")


@pytest.mark.skipif(not find_spec("optuna"), reason="needs optuna")
def test_optuna_finds_a_gain_that_is_confirmed(empty, provider, data, monkeypatch, capsys):
    import optuna

    World(empty, provider, data, subjects=18, limit=12)
    empty.write("guesser.py", TUNABLE)
    monkeypatch.chdir(empty.root)
    done = run("tune_with_optuna.py")
    assert done["best"] < 0.5
    tried = [trial.params["tenths"] for trial in done["study"].trials]
    blind = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    drawn = [blind.ask().suggest_int("tenths", 1, 9) for _ in tried]
    assert sum(tenths < 5 for tenths in tried) > sum(tenths < 5 for tenths in drawn)
    assert capsys.readouterr().out.startswith("Confirmed: ")


@pytest.mark.skipif(not find_spec("dspy"), reason="needs dspy")
def test_dspy_trains_on_one_split_and_is_scored_on_another(
    empty, provider, data, tmp_path, monkeypatch
):
    world = World(empty, provider, data, subjects=6)
    guess, usual = reasoner(world.table.path, 6, 0), provider.usual

    def play(seen):
        if seen.role == "stand":
            return usual(seen)
        turns = re.findall(r"(.*) -> (\w+)", seen.messages[-1]["content"])
        steps = [Step(action_from(move), answer) for move, answer in turns]
        move = at_once(guess(View(Opening("thing", 30, "", "", "", 0, 1), tuple(steps))))
        kind, text = ("ask", move.question) if isinstance(move, Ask) else ("guess", move.name)
        return said(json.dumps({"action": kind, "text": text}))

    provider.usual = play
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    # Otherwise DSPy would download a list of prices.
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "true")
    monkeypatch.setenv("DSPY_CACHEDIR", str(tmp_path / "cache"))
    command = [sys.executable, ROOT / "examples/train_with_dspy.py", "openai/player", provider.url]
    done = subprocess.run(command, cwd=empty.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    name, score = done.stdout.split()[-2:]
    same = empty.json("eval", "--guesser", "g.py:guess", "--split", "dev", "--stand-in")
    assert float(score) == same["runs"][0]["score"]
    assert {one.split("/")[0] for one in empty.transcripts(name)} == set(world.nouns[1::3])
    assert max(len(seen.messages) for seen in provider.seen) > 2, "It has learnt examples."
