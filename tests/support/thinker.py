"""A small workspace whose function Guesser calls the model `thinker`, on the loopback provider."""

import json
import shutil
from itertools import count

from tests.support.provider import chat
from tests.support.stand_in import add_stand_in

GUESSER = """
from harness import Ask, Guess

def guess(view, turns: int = 2):
    said = view.client.chat.completions.create(
        model="thinker", messages=[{"role": "user", "content": f"Think, at turn {view.turn}."}]
    )
    memory = [*(view.memory or []), said.choices[0].message.content]
    if len(view.history) < turns:
        return Ask(f"Is it over {view.turn} kg?", memory=memory)
    return Guess("Einstein", "A physicist", memory=memory)
"""


def set_up(place, provider, subjects=2, rounds=1, limit=20, settings=""):
    """Each call to `thinker` costs a cent, and gets a reply that no other call has had."""
    shutil.rmtree(place.root / "subjects")
    write_subjects(place, {f"Item{n}": "" for n in range(subjects)})
    table = f'base_url = "{provider.url}"\nmodel = "thinker-1"\napi_key_env = "TEST_KEY"'
    place.write(
        "harness.toml",
        provider.config(edition="mini")
        + f"[editions.mini]\nlimit = {limit}\nrounds = {rounds}\n"
        + f"[guessers.thinker]\n{table}\nattempts = 2\n{settings}\n",
    )
    add_stand_in(place, provider)
    usual, samples = provider.usual, count()

    def reply(seen):
        if seen.body["model"] == "thinker-1":
            return chat(f"thought {next(samples)}", reasoning="Let me see.")
        if seen.role == "stand":
            return chat(json.dumps({"answer": "YES", "sure": True}), cost=0)
        return usual(seen)

    provider.usual = reply
    place.write("g.py", GUESSER)
    return place


def write_subjects(place, splits):
    rows = (f"{name},thing,A thing called {name}.,{split}\n" for name, split in splits.items())
    place.write("subjects/all.csv", "".join(["name,category,description,split\n", *rows]))


def thoughts(provider):
    return [seen for seen in provider.seen if seen.body["model"] == "thinker-1"]
