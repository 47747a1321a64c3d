"""Every two runs, as `compare` gives them. A pair is worked out once."""

from functools import partial
from itertools import permutations

import orjson

from harness import progress
from harness.errors import HarnessError
from harness.report.names import Names, with_models
from harness.scoring.comparison import SubjectRow, paired
from harness.store.store import Store

PAIRED_RUNS = 24
"""Pairs grow with the square of this. `harness compare` takes any two runs."""


def pairs_of(runs: list[str], store: Store, names: Names) -> dict[str, orjson.Fragment]:
    found = {}
    for a, b in progress.counted([*permutations(runs, 2)], "pairs of runs compared"):
        models = {run: names.models[run] for run in (a, b) if run in names.models}
        found[f"{a}/{b}"] = orjson.Fragment(store.derived(_compared, a, b, models))
    return found


def _compared(store: Store, a: str, b: str, models: dict[str, str]) -> bytes:
    named = partial(with_models, models=models)
    try:
        result = paired(store, a, b)
    except HarnessError as error:
        return orjson.dumps({"verdict": named(str(error))})
    shown = {
        "headline": f"B − A {result.headline}",
        "verdict": named(result.verdict),
        "caveats": list(map(named, result.caveats)),
        "subjects": [_cells(row, result.estimate) for row in result.subjects],
        "pairs": [
            (pair.subject, pair.number, pair.parts_at, pair.parts_on, None in (pair.a, pair.b))
            for pair in result.pairs
        ],
    }
    return orjson.dumps(shown)


def _cells(row: SubjectRow, estimate: bool) -> list[str]:
    return [row.subject, *("≈" * estimate + cell for cell in row.cells())]
