"""A workspace whose Guessers choose their own scores, so that the true gaps are known."""

import random
import shutil

import harness
from harness import Ask, Guess

ASK, WIN, LOSE = Ask("Is it red?"), Guess("It", "The subject"), "This breaks the format."


def kinds(place, provider, train, test=0, limit=20, rounds=1, categories=None):
    """Each subject's category is its number, so a Guesser can tell it apart, unless there are few.

    Every move is recorded on every subject, and one malformed reply loses a round.
    """
    splits = ["train"] * train + ["test"] * test
    rows = (
        f"S{n},kind_{n % (categories or len(splits))},Subject {n}.,{split}\n"
        for n, split in enumerate(splits)
    )
    shutil.rmtree(place.root / "subjects", ignore_errors=True)
    place.write("subjects/all.csv", "".join(["name,category,description,split\n", *rows]))
    place.write(
        "harness.toml",
        f'edition = "e"\n[editions.e]\nlimit = {limit}\nrounds = {rounds}\nstreak_limit = 1\n'
        f'[oracle]\nbase_url = "{provider.url}"\nmodel = "m"\nresearch = "openrouter"\n',
    )
    harness.record(place.root, lambda view: scoring(view, 1), "rulings", rounds=1)
    return place


def kind_of(view):
    return int(view.category.removeprefix("kind_"))


def scoring(view, points):
    """The move of a Guesser that wins after so many questions."""
    return WIN if view.turn > points or view.must_guess else ASK


async def noisy(view, mean: int, salt: int = 0):
    luck = random.Random(f"{view.opening.stream} {view.opening.number} {mean} {salt}")
    return scoring(view, mean + luck.randint(-2, 2))


async def steady(view, points: int):
    return scoring(view, points + kind_of(view) % 2)
