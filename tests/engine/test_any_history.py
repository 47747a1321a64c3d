"""Random histories of commands, edits, kills and merges. None may change a score or cost twice."""

import json
import os
import random
import shutil
from collections import Counter

import pytest
from typer.testing import CliRunner

from harness.cli import app
from tests.support import thinker
from tests.support.place import Place

SEEDS = range(int(os.environ.get("HARNESS_TEST_SEEDS", 3)))
STEPS = 14
GUESSER = """
from pathlib import Path
from harness import Ask, Guess
from knobs import EXTRA

def guess(view, turns: int = 1):
    # The seed tells the server which round and turn this is.
    said = [{"role": "user", "content": f"Seed {view.seed}"}]
    view.client.chat.completions.create(model="thinker", messages=said)
    wanted = turns + EXTRA + int(Path(__file__).with_name("n.txt").read_text()) + view.seed % 2
    return Ask(f"Over {view.turn} kg?") if view.turn <= wanted else Guess("Einstein", "A physicist")
"""


class History:
    def __init__(self, place, provider, seed, scratch):
        self.place, self.provider, self.scratch = place, provider, scratch
        self.dice, self.told = random.Random(seed), []
        self.paid, self.lost = Counter(), Counter()
        self.subjects = {"Item0": "train", "Item1": "dev", "Item2": "dev"}
        thinker.write_subjects(place, self.subjects)
        place.write("knobs.py", "EXTRA = 0\n")
        place.write("g.py", GUESSER)
        place.write("n.txt", "0")
        place.write(".gitignore", "misses/\n")
        place.git("init", "-b", "trunk")
        self.commit()

    def commit(self):
        self.place.git("add", ".")
        self.place.git("commit", "--allow-empty", "-m", "work")

    def command(self):
        pick = self.dice.choice
        words = ["--guesser", "g.py:guess", pick(["--stand-in", "--live"])]
        if self.dice.random() < 0.3:
            values = ",".join(map(str, self.dice.sample([1, 2, 3], 2)))
            return ["sweep", *words, "--param", f"turns={values}", "--rounds", pick("12")]
        scope = pick([[], [], ["--split", "dev"], ["--subject", "Item1", "--rounds", "3"]])
        return ["eval", *words, "--param", f"turns={pick('12')}", *scope]

    def run(self, words, place=None):
        """The command's scores, or None if it did not finish."""
        self.provider.seen.clear()
        root = str((place or self.place).root)
        done = CliRunner().invoke(app, ["-C", root, *words, "--json"], catch_exceptions=False)
        if not place:
            self.told.append(" ".join(words))
            self.paid.update(self.requests())
        if done.exit_code:
            # The one refusal is that of an unfinished run whose Guesser's data has changed.
            assert done.exit_code == 3 or "is unfinished" in done.stderr, done.output
            return None
        result = json.loads(done.stdout)
        return {
            str(run.get("params")): run["score"] for run in result.get("variants", result["runs"])
        }

    def requests(self):
        return [seen.messages[0]["content"] for seen in thinker.thoughts(self.provider)]

    def play(self, words=None):
        words = words or self.command()
        if (scores := self.run(words)) is not None:
            kept = shutil.ignore_patterns(".*", "cassettes", "sweeps")
            fresh = shutil.copytree(self.place.root, self.scratch / "fresh", ignore=kept)
            assert scores == self.run(words, Place(fresh)), self.told
            shutil.rmtree(fresh)

    def capped(self):
        self.run([*self.command(), "--max-cost", "0.04"])

    def kill(self):
        words, left = self.command(), self.dice.randint(1, 6)
        self.told.append(f"killed: {' '.join(words)}")
        self.provider.seen.clear()
        process = self.place.spawn(*words, "--jobs", 1)
        self.provider.before = lambda _: len(self.requests()) == left and process.kill()
        process.communicate()
        self.provider.before = lambda _: None
        self.paid.update(self.requests())
        self.lost.update(self.requests()[left - 1 :])
        if self.dice.random() < 0.5:
            self.play(words)

    def edit(self):
        file, text = self.dice.choice(
            [("knobs.py", "EXTRA = {}\n"), ("n.txt", "{}"), ("g.py", "# Version {}\n")]
        )
        text = text.format(self.dice.randrange(2))
        self.told.append(f"{file}: {text}")
        self.place.write(file, text + GUESSER if file == "g.py" else text)

    def merge(self):
        """Two colleagues each sweep a value of their own. Neither can know of the other's calls."""
        self.commit()
        branch = f"b{len(self.told)}"
        self.place.git("branch", branch)
        before, paid = self.paid.copy(), []
        for name in (branch, "trunk"):
            self.place.git("switch", name)
            shutil.rmtree(self.place.root / ".locks", ignore_errors=True)
            values = f"turns=1,{100 + len(self.told)}"
            self.play(["sweep", "--guesser", "g.py:guess", "--stand-in", "--rounds", "1",
                       "--cap", "4", "--param", values])  # fmt: skip
            self.commit()
            paid.append(self.paid)
            self.paid = before.copy()
        self.paid = paid[0] | paid[1]
        self.place.git("merge", branch, "-m", "both")

    def finished_scores(self):
        runs = self.place.json("score")["runs"]
        return {
            (run["run"], run["board"], run["score"], bool(run["rank"]))
            for run in runs
            if run["score"] is not None and ", on item" not in run["board"]
        }


@pytest.mark.parametrize("seed", SEEDS)
def test_no_history_changes_a_score_pays_twice_or_takes_a_score_off_its_board(
    live, provider, tmp_path, seed
):
    history = History(thinker.set_up(live, provider), provider, seed, tmp_path)
    steps = [history.play] * 4 + [history.edit] * 2 + [history.capped, history.kill, history.merge]
    on_boards = set()
    for _ in range(STEPS):
        history.dice.choice(steps)()
        assert on_boards <= (on_boards := history.finished_scores()), history.told
        twice = [call for call, n in history.paid.items() if n > 1 + history.lost[call]]
        assert twice == [], history.told
    assert history.paid
