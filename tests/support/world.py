"""A world in which the truth is known: people's ratings of 1,000 things answer as the panel."""

import csv
import json
import random
import shutil
import zlib
from functools import cache

import numpy

from harness import Ask, Guess
from tests.support.provider import chat
from tests.support.stand_in import question_in

ANSWERS = {1: "YES", 0: "UNKNOWN", -1: "NO"}
SIGNS = {answer: sign for sign, answer in ANSWERS.items()}
SPLITS = "train", "dev", "test"


class Table:
    """Ratings of 4 and 5 are YES, 1 and 2 are NO, and 3 is UNKNOWN."""

    def __init__(self, path):
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        self.path, self.questions, self.nouns = path, header[1:], [row[0] for row in rows]
        self.truth = numpy.sign(numpy.array([row[1:] for row in rows], int) - 3)
        self.row = {noun: n for n, noun in enumerate(self.nouns)}
        self.column = {question: n for n, question in enumerate(self.questions)}

    def flawed(self, copy, share):
        """The table with a share of its cells reversed. `copy` names which cells those are."""
        draws = numpy.random.default_rng(zlib.crc32(copy.encode())).random(self.truth.shape)
        return numpy.where(draws < share, -self.truth, self.truth)

    def answer(self, cells, noun, question):
        column = self.column.get(question)
        return "UNKNOWN" if column is None else ANSWERS[cells[self.row[noun], column]]


table_at = cache(Table)


class World:
    """It sets up a workspace whose panel and stand-in are on `provider`.

    Its subjects are drawn by `seed`, and dealt out to the splits in turn. `g.py:guess` is
    `reasoner`'s Guesser, which weighs all of them. `panel` and `stand_in` hold the cells from which
    those answer, and may be replaced. `rulings` counts what the panel was asked.
    """

    def __init__(self, place, provider, data, subjects=90, seed=0, flips=0.03, limit=30, rounds=1):
        self.table = table = table_at(data / "people/ratings.csv")
        self.nouns = random.Random(seed).sample(table.nouns, subjects)
        self.panel, self.stand_in = table.truth, table.flawed(f"stand-in {seed}", flips)
        self.rulings = 0
        self._usual, provider.usual = provider.usual, self._reply
        rows = (f"{noun},thing,A {noun}.,{SPLITS[n % 3]}\n" for n, noun in enumerate(self.nouns))
        shutil.rmtree(place.root / "subjects", ignore_errors=True)
        place.write("subjects/things.csv", "".join(["name,category,description,split\n", *rows]))
        server = f'base_url = "{provider.url}"\nmodel = '
        place.write(
            "harness.toml",
            f'edition = "people"\n[editions.people]\nlimit = {limit}\nrounds = {rounds}\n'
            'answers = ["YES", "RATHER_YES", "RATHER_NO", "NO", "UNKNOWN"]\n'
            f'[oracle]\n{server}"people"\nresearch = "notes"\n[stand_in]\n{server}"small"\n',
        )
        place.write(
            "g.py",
            "from pathlib import Path\nfrom tests.support.world import reasoner\n"
            f"guess = reasoner(Path({str(table.path)!r}), {subjects}, {seed})\n",
        )

    def _reply(self, seen):
        if seen.role == "stand":
            noun = seen.messages[-1]["content"].rpartition("subject (")[2].partition(")")[0]
            answer = self._answer(self.stand_in, noun, question_in(seen))
            return chat(json.dumps({"answer": answer, "sure": True}), cost=0.0001)
        if seen.role not in ("oracle", "reviewer", "judge", "validator"):
            return self._usual(seen)
        brief, self.rulings = seen.brief, self.rulings + (seen.role in ("oracle", "validator"))
        asked = f"Guess: {brief['guess']['name']} |" if "guess" in brief else brief["question"]
        said = {"rationale": "People say so."}
        said |= {} if "guess" in brief else {"evidence": [], "basis": "other"}
        answer = self._answer(self.panel, brief["subject"]["name"], asked)
        return chat(json.dumps({**said, "answer": answer}), cost=0.001)

    def _answer(self, cells, noun, asked):
        if asked.startswith("Guess:"):
            return "YES" if asked.startswith(f"Guess: {noun} |") else "NO"
        return self.table.answer(cells, noun, asked)


def reasoner(path, subjects, seed):
    table = table_at(path)
    nouns = random.Random(seed).sample(table.nouns, subjects)
    rows = [table.row[noun] for noun in nouns]

    @cache
    def beliefs(copy, wrong, knows):
        cells = table.flawed(f"{copy} {seed}", wrong)[rows]
        prior = [knows in (None, SPLITS[n % 3]) or 0.02 for n in range(subjects)]
        return cells, numpy.array(prior, float)

    async def guess(
        view, copy: str = "own", wrong: float = 0.02, waste: int = 0, knows: str | None = None
    ):
        """It asks for the most information by a flawed copy of the table.

        It first wastes `waste` questions. With `knows`, it expects that split's subjects.
        """
        cells, weights = beliefs(copy, wrong, knows)
        weights, asked = weights.copy(), []
        for step in view.history[waste:]:
            if isinstance(step.action, Guess):
                weights[nouns.index(step.action.name)] = 0
            elif step.action:
                asked.append(table.column[step.action.question])
                weights *= numpy.array([1, 0.25, 0.04])[
                    abs(cells[:, asked[-1]] - SIGNS[step.answer])
                ]
        weights /= weights.sum()
        if view.turn <= waste:
            return Ask(f"Does its name have {view.turn + 20} letters?")
        if view.must_guess or weights.max() > 0.5:
            return Guess(nouns[weights.argmax()], "A thing.")
        shares = numpy.array([weights @ (cells == sign) for sign in ANSWERS]).clip(1e-9)
        bits = -(shares * numpy.log(shares)).sum(0) - shares[1]
        bits[asked] = -1
        return Ask(table.questions[bits.argmax()])

    return guess


def add_thinker(place, provider, world, wrong=0.02):
    """Add the model `luna`, which does the tasks of `examples/beliefs.py` by a flawed table.

    It knows all 1,000 things, and not which of them are subjects. Returns its requests.
    """
    table, usual, requests = world.table, provider.usual, []
    cells = table.flawed("thinker", wrong)

    def listed(about, task):
        if "question" in about:
            column = cells[:, table.column[about["question"]]]
            return [noun for noun in about["candidates"] if column[table.row[noun]] > 0]
        said = [line.rpartition(" ") for line in about["so far"]]
        answers = {table.column[q]: SIGNS.get(a, 0) for q, _, a in said if q in table.column}
        count = int(task.split()[1])
        if "candidates" in about:
            own = cells[[table.row[noun] for noun in about["candidates"]]]
            uneven = abs(own.mean(0)) + (own == 0).mean(0)
            uneven[list(answers)] = 9
            return [table.questions[n] for n in uneven.argsort(kind="stable")[:count]]
        misfit = abs(cells[:, list(answers)] - numpy.array([*answers.values()])).sum(1)
        guessed = {q.removeprefix("Guess: ").partition(" |")[0] for q, _, _ in said}
        order = numpy.lexsort((numpy.random.default_rng(len(said)).random(len(misfit)), misfit))
        return [table.nouns[n] for n in order if table.nouns[n] not in guessed][:count]

    def reply(seen):
        if seen.body["model"] != "thinker":
            return usual(seen)
        requests.append(seen)
        about, task = seen.messages[-1]["content"].split("\n")
        return chat(json.dumps({"items": listed(json.loads(about), task)}), cost=0.0001)

    provider.usual = reply
    text = (place.root / "harness.toml").read_text("utf-8")
    luna = f'[guessers.luna]\nbase_url = "{provider.url}"\nmodel = "thinker"\n'
    place.write("harness.toml", text + luna)
    return requests
