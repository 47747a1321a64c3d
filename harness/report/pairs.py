"""Writes the comparisons of pairs of runs, as `compare` gives them. Each is cached."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import orjson

from harness import progress
from harness.boards.comparing import paired_today
from harness.boards.edition_rounds import EditionRounds
from harness.errors import HarnessError
from harness.experiments.comparing import stopping_rule
from harness.report.folder import Folder
from harness.report.names import Names
from harness.report.rendering import macros
from harness.scoring.comparing import StoppingRule
from harness.scoring.scores import RunScore
from harness.store.store import Store

MOST_ROUNDS = 40_000
"""The most rounds that all pairs together may compare, which allows 24 runs of 35 rounds.

There is a limit because the pairs grow with the square of the number of runs.
"""


def write_pairs(
    runs: Sequence[RunScore],
    editions: dict[str, EditionRounds],
    store: Store,
    names: Names,
    out: Folder,
) -> None:
    """Write a file for each run A, which holds its comparison with each run B."""
    found: dict[str, list[object]] = {run.run: [] for run in runs}
    for a, b in progress.counted(list(_pairs_that_fit(runs)), "pairs of runs compared"):
        rule, own_names = stopping_rule(store, a.run, b.run), names.only(a.run, b.run, a.subjects)
        compared = store.derived(
            _comparison, a.run, b.run, rule, editions.get(a.edition), own_names
        )
        found[a.run].append((b.run, orjson.Fragment(compared)))
    for name, pairs in found.items():
        out.write_data(f"pairs/{name}", pairs)


def _pairs_that_fit(runs: Sequence[RunScore]) -> Iterator[tuple[RunScore, RunScore]]:
    """Yield pairs up to `MOST_ROUNDS`, and always at least one pair in both orders.

    The best runs of each board come first, and pairs from two boards come last.
    """
    places = {
        run.run: sum(earlier.board == run.board for earlier in runs[:n])
        for n, run in enumerate(runs)
    }

    def priority(pair: tuple[RunScore, RunScore]) -> tuple[bool, int, list[str]]:
        a, b = pair
        return a.board != b.board, max(places[a.run], places[b.run]), sorted((a.run, b.run))

    spent = 0
    for number, (a, b) in enumerate(sorted(permutations(runs, 2), key=priority)):
        if (spent := spent + a.planned + b.planned) > MOST_ROUNDS and number > 1:
            return
        yield a, b


def _comparison(
    store: Store,
    a: str,
    b: str,
    rule: StoppingRule | None,
    today: EditionRounds | None,
    names: Names,
) -> bytes:
    try:
        result = paired_today(store, a, b, rule, today)
    except HarnessError as error:
        return orjson.dumps({"html": str(macros().blocks([str(error)], "", names)), "pairs": []})
    pairs = [
        (pair.subject, pair.number, pair.parts_at, pair.parts_on, None in (pair.a, pair.b))
        for pair in result.pairs
    ]
    return orjson.dumps({"html": str(macros().comparison(result, names)), "pairs": pairs})
