"""`sweep --confirm` in a world where people's ratings are the panel, so the truth is known."""

import os
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import harness
from benchmarks.timing import cleared, trials
from harness import Workspace
from tests.support.place import Place
from tests.support.provider import Provider
from tests.support.world import World

SWEEP = "sweep", "--confirm", "--guesser"
VARIANTS = """
from g import guess as reason
async def guess(view, variant: int):
    return await reason(view, copy=f"copy {{variant}}", waste=0 if variant == {best} else 3)
"""


class NoRatings(Exception):
    """The ratings may not be shipped, so a clone does not have them."""


@contextmanager
def world_of(
    published: Workspace, kind: type[World] = World, **options: object
) -> Iterator[tuple[Place, World, Provider]]:
    if not (data := os.environ.get("HARNESS_TEST_DATA")):
        raise NoRatings("Skipped: set HARNESS_TEST_DATA to a folder with people/ratings.csv.")
    place = Place(harness.init(cleared(published.root.with_name("world")), empty=True).root)
    with Provider() as server:
        yield place, kind(place, server, Path(data), **options), server


def false_gains(published: Workspace) -> None:
    """gains that hold only on the train subjects, or only on a stand-in with the same mistakes"""
    on_train = "--param", "knows=None,train", "--split", "train"
    for what, words in ("train", on_train), ("stand-in", ("--param", "copy=own,stand-in")):
        found, claims = Counter[str](), []
        for seed in range(trials(40)):
            with world_of(published, seed=seed, flips=0.1) as (place, *_):
                said = place.json(
                    *SWEEP, "g.py:guess", *words, "--param", "wrong=0.1", "--stand-in"
                )
            claim = said["confirmation"]["claim"]
            is_false = claim and what in claim["winner"]
            found[said["confirmation"]["status"] if is_false else "never led"] += 1
            claims += [claim["gap"]] if is_false else []
        print(f"  better only on {what}, by {-fmean(claims):.1f}: {dict(found)}", flush=True)


def true_gains(published: Workspace) -> None:
    """eight variants, one better by three, with a stand-in that flips 3% and then with --live"""
    confirmed, rulings = Counter[str](), Counter[str]()
    for seed in range(count := trials(15)):
        best = random.Random(seed).randrange(8)
        for source in "--stand-in", "--live":
            with world_of(published, subjects=150, seed=seed) as (place, world, _):
                place.write("v.py", VARIANTS.format(best=best))
                said = place.json(
                    *SWEEP, "v.py:guess", "--param", "variant=0,1,2,3,4,5,6,7", source
                )
            is_found = said["variants"][0]["params"] == {"variant": best}
            confirmed[source] += is_found and said["confirmation"]["status"] == "confirmed"
            rulings[source] += world.rulings
    for source, hits in confirmed.items():
        print(f"  {source}: confirmed in {hits} of {count}, on {rulings[source]:,} rulings")


def across_subjects(published: Workspace) -> None:
    """how often the intervals across 30 subjects hold the mean of all 1,000"""
    with world_of(published, subjects=1000) as (place, world, _):
        play = "eval", "--guesser", "g.py:guess", "--live", "--param"
        whole = [place.json(*play, f"wrong={wrong}")["runs"][0] for wrong in (0.02, 0.05)]
        truths = whole[0]["score"], whole[1]["score"] - whole[0]["score"]
        scored, compared = [], []
        for seed in range(100):
            chosen = [f"--subject={one}" for one in random.Random(seed).sample(world.nouns, 30)]
            a, b = (
                place.json(*play, f"wrong={wrong}", *chosen, "--run", f"r{seed}-{wrong}")["runs"][0]
                for wrong in (0.02, 0.05)
            )
            low, high = a["ci_across_subjects"]
            scored.append(low <= truths[0] <= high)
            low, high = place.json("compare", a["run"], b["run"])["ci_across_subjects"]
            compared.append(low <= truths[1] <= high)
            for run in a, b:
                cleared(place.root / "cassettes" / run["run"])
    print(f"  a score of {truths[0]:.2f}: {fmean(scored):.0%} of {len(scored)}")
    print(f"  a gap of {truths[1]:.2f}: {fmean(compared):.0%} of {len(compared)}")
