"""The start of a paid run: who is paid, what was spent before, and whether a cap can hold."""

import math
from collections.abc import Iterable
from pathlib import Path

from harness.errors import HarnessError
from harness.models.budget import Budget, unenforceable
from harness.models.roles import ModelRole
from harness.runs.seat import Venue


def tape_path(cassette: Path) -> Path:
    return cassette.with_suffix(".http.json")


def side_tape(root: Path, guesser: str, round_name: str) -> Path:
    """Where a model's calls are saved when it plays outside any run: in a probe or a test."""
    return root / "probes" / guesser / f"{round_name}.http.json"


def open_venue(
    players: Iterable[ModelRole], cap: float | None, tapes: Iterable[Path] = ()
) -> Venue:
    """Under a cap, the calls saved on these tapes count as spent."""
    cast = {player.role: player for player in players}
    venue = Venue(Budget(cap), cast, {player.key for player in cast.values() if player.key})
    if cap is None:
        return venue
    if not 0 < cap < math.inf:
        raise HarnessError("--max-cost must be above zero.")
    for player in cast.values():
        prices = player.server.prices if player.server else None
        unpriced = not prices or (player.setup.research == "openai" and prices.search is None)
        if unpriced and player.setup.api == "openai":
            raise HarnessError(unenforceable(player.role))
    for tape in filter(Path.exists, tapes):
        _recall(tape, venue)
    return venue


def _recall(path: Path, venue: Venue) -> None:
    from harness.models.caller import price
    from harness.models.http_cassette import HttpCassette

    for (_, role), calls in HttpCassette(path).calls.items():
        # A borrowed call is free here, and would make the cap take its role for free too.
        for call in (call for call in calls if not call.borrowed):
            if (cost := price(call, venue.players.get(role))) is None:
                raise HarnessError(unenforceable(role))
            venue.budget.recall(role, cost)


def refuse_if_unenforceable(budget: Budget) -> None:
    """Only a reply shows whether a server reports costs, so this can come after one call."""
    if budget.cap is not None and budget.unpriced:
        raise HarnessError(f"{unenforceable(budget.unpriced)} What was paid for is saved.")
