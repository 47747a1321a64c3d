"""Every two runs, as `compare` gives them. A pair is worked out once."""

from functools import cache, partial
from itertools import permutations

import orjson

from harness import progress
from harness.errors import HarnessError
from harness.phrases import span
from harness.report.names import Names
from harness.report.round_pages import Listed
from harness.scoring.comparison import Comparison, Moves, SubjectRow, paired
from harness.store.store import Store

PAIRED_RUNS = 24
"""Pairs grow with the square of this. `harness compare` takes any two runs."""


def pairs_of(
    runs: list[str], store: Store, listed: list[Listed], names: Names
) -> dict[str, orjson.Fragment]:
    summary = cache(store.summary)

    @cache
    def moves(run: str) -> dict[str, Moves]:
        return {one.name: one.moves for one in listed if one.run == run}

    def compared(a: str, b: str) -> bytes:
        first, second = summary(a), summary(b)
        try:
            if not (first and second):
                raise HarnessError("One of these runs has no rounds.")
            result = paired(first, second, moves(a) | moves(b), [])
            shown = _shown(result, [bool(run.estimates) for run in (first, second)], names)
        except HarnessError as error:
            shown = {"verdict": names.within(str(error))}
        return orjson.dumps(shown)

    # A sentence may name either run, and only those.
    folders = {run: store.folders(run=run) for run in runs}
    return {
        f"{a}/{b}": orjson.Fragment(
            store.listed_bytes(
                f"pair/{a}/{b}",
                folders[a] + folders[b],
                partial(compared, a, b),
                names.runs[a],
                names.runs[b],
            )
        )
        for a, b in progress.counted([*permutations(runs, 2)], "pairs of runs compared")
    }


def _shown(result: Comparison, estimates: list[bool], names: Names) -> dict[str, object]:
    return {
        "headline": f"B − A {result.headline}",
        "verdict": names.within(result.verdict),
        "caveats": list(map(names.within, result.caveats)),
        "subjects": [_cells(row, estimates) for row in result.subjects],
        "pairs": [
            (pair.subject, pair.number, pair.parts_at, pair.parts_on, None in (pair.a, pair.b))
            for pair in result.pairs
        ],
    }


def _cells(row: SubjectRow, estimates: list[bool]) -> list[str]:
    means = (
        "unfinished" if mean is None else f"{'≈' * estimate}{mean:.2f}"
        for mean, estimate in zip((row.a, row.b), estimates, strict=True)
    )
    gap = f"[{span(row.bounds, '+.2f')}]" if row.difference is None else f"{row.difference:+.2f}"
    return [row.subject, *means, "≈" * any(estimates) + gap]
