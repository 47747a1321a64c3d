"""The belief-tracking example, with a model that knows people's ratings of 1,000 things."""

import json
import shutil

from tests.support.place import ROOT
from tests.support.world import World, add_thinker


def test_it_finds_subjects_that_it_was_never_told(live, provider, data):
    world = World(live, provider, data, subjects=3, limit=40)
    calls = add_thinker(live, provider, world)
    shutil.copy(ROOT / "examples/beliefs.py", live.root)
    words = "eval", "--guesser", "beliefs.py:guess", "--live"
    (run,) = live.json(*words)["runs"]
    assert (run["solve_rate"], run["names_subjects"]) == (1, [])
    assert run["cost"]["guesser"] == round(len(calls) * 0.0001, 12)
    (memory,) = live.sql("SELECT memory FROM replies LIMIT 1")[0]
    assert len(json.loads(memory)["weights"]) == 12
    assert live.json(*words)["calls"] == 0
