"""How often a winner, a confirmation and a price are right, where the true gap is known."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil
from typing import Any

import harness
from benchmarks.timing import cleared, trials
from harness import View, Workspace
from tests.support.kinds import LOSE, kind_of, kinds, scoring
from tests.support.place import Place
from tests.support.provider import Provider

SIZES = 3, 20, 75
SPREADS = 2.4, 4.9, 8.1
"""Within a subject, for three published models."""
LOST = 21
CHOOSING = 4
"""The subjects on which a sweep picks the leader that is to be confirmed."""


async def follows_the_chat(view: View, trial: int, new: bool) -> Any:
    """All its luck comes from its first message, as a model's does at temperature 0."""
    return scoring(view, random.Random(f"{view.messages[1]} {trial} {new}").choice([0, 0, 1, 3]))


async def loses_some_subjects(view: View, trial: int, new: bool, subjects: int) -> Any:
    """The new variant wins at once or loses. On these subjects, the totals are exactly equal."""
    place = random.Random(trial).sample(range(subjects), subjects)[kind_of(view)]
    losses = ceil(subjects / 12)
    if new:
        return LOSE if place < losses else scoring(view, 0)
    each, rest = divmod(losses * LOST, subjects)
    return scoring(view, each + (place < rest))


async def loses_a_rare_kind(view: View, trial: int, new: bool, saves: int) -> Any:
    """Over all subjects that could be held out, the new variant's losses cancel what it saves."""
    is_rare = random.Random(f"{trial} {view.category}").random() < saves / LOST
    if new and is_rare and kind_of(view) >= CHOOSING:
        return LOSE
    return scoring(view, 0 if new else saves)


async def gains_two(view: View, trial: int, new: bool, spread: float) -> Any:
    """Scores average 10 and 12, with a long tail. Those that choose the leader have no luck."""
    opening = view.opening
    luck = random.Random(f"{opening.stream} {opening.number} {trial} {new}")
    points = round(luck.gammavariate((10 / spread) ** 2, spread**2 / 10))
    points = min(points, opening.limit - 2) if kind_of(view) >= CHOOSING else 10
    return scoring(view, points + (0 if new else 2))


@contextmanager
def _place(published: Workspace, *sizes: int, **options: int | None) -> Iterator[Place]:
    place = Place(harness.init(cleared(published.root.with_name("kinds")), empty=True).root)
    with Provider() as server:
        yield kinds(place, server, *sizes, **options)


def _count(place: Place, trial: Callable[[int], bool | None]) -> str:
    """A trial that gives None had nothing to judge. Each begins from the recorded rulings alone."""
    found = []
    for number in range(trials(100)):
        found.append(trial(number))
        for path in (*(place.root / "cassettes").iterdir(), place.root / "sweeps"):
            if path.name != "rulings":
                cleared(path)
    return f"{found.count(True)} of {len(found) - found.count(None)}"


def _winners(place: Place, guess: Any, rounds: int, **fixed: int) -> str:
    def has_winner(trial: int) -> bool:
        params = {"trial": trial, "new": [False, True], **fixed}
        return harness.sweep(place.root, guess, params, rounds=rounds).winner is not None

    return _count(place, has_winner)


def _confirmations(place: Place, guess: Any, **fixed: float) -> str:
    def is_confirmed(trial: int) -> bool | None:
        params = {"trial": trial, "new": [False, True], **fixed}
        found = harness.sweep(place.root, guess, params, rounds=1, confirm=True).confirmation
        return found.status == "confirmed" if found.runs else None

    return _count(place, is_confirmed)


def false_winners(published: Workspace) -> None:
    """equal Guessers that follow the chat, or lose some subjects, swept on 3, 20 and 75"""
    for size in SIZES:
        rounds = ceil(60 / size)
        with _place(published, size, categories=2) as place:
            chat = _winners(place, follows_the_chat, rounds)
        with _place(published, size) as place:
            loses = _winners(place, loses_some_subjects, rounds, subjects=size)
        print(f"  {size:>2} subjects: follow the chat {chat}, lose some {loses}", flush=True)


def false_confirmations(published: Workspace) -> None:
    """the leader of two such Guessers, confirmed on 3, 20 and 75 test subjects"""
    # Five is about the least gain that 20 subjects can confirm.
    for size, saves in zip(SIZES, (2, 5, 2), strict=True):
        with _place(published, CHOOSING, size, categories=2) as place:
            chat = _confirmations(place, follows_the_chat)
        with _place(published, CHOOSING, size) as place:
            loses = _confirmations(place, loses_a_rare_kind, saves=saves)
        print(f"  {size:>2} subjects: follow the chat {chat}, lose some {loses}", flush=True)


def gain_of_two(published: Workspace) -> None:
    """a true gain of two questions, confirmed on the pack's 75 test subjects and limit of 40"""
    with _place(published, CHOOSING, 75, limit=40) as place:
        for spread in SPREADS:
            confirmed = _confirmations(place, gains_two, spread=spread)
            print(f"  a spread of {spread}: {confirmed}", flush=True)


def priced_gains(published: Workspace) -> None:
    """how often the rounds that `compare --gain 2` asks for, from 7 x 5, show such a gain"""
    subjects = [f"S{n}" for n in range(CHOOSING, CHOOSING + 7)]
    with _place(published, CHOOSING + 7, limit=40) as place:
        for spread in SPREADS[:2]:

            def is_shown(trial: int, spread: float = spread) -> bool:
                def play(run: str, rounds: int) -> None:
                    params = {"trial": trial, "new": run == "b", "spread": spread}
                    harness.evaluate(
                        place.root, gains_two, run, subjects=subjects, rounds=rounds, params=params
                    )

                play("a", 5)
                rounds = harness.price_gain(place.root, "a", 2).rounds_per_subject
                for run in "ab":
                    play(run, rounds)
                interval = harness.compare(place.root, "a", "b").ci
                return bool(interval and interval[1] < 0)

            print(f"  a spread of {spread}: {_count(place, is_shown)}", flush=True)
