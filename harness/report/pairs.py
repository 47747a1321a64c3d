"""Every two runs, as `compare` gives them. A pair is worked out once."""

from functools import partial
from itertools import permutations

import orjson

from harness import progress
from harness.errors import HarnessError
from harness.phrases import span
from harness.report.names import Names, with_models
from harness.scoring.comparison import Moves, SubjectRow, moves_of, paired
from harness.store.store import Store
from harness.store.summaries import RunSummary

PAIRED_RUNS = 24
"""Pairs grow with the square of this. `harness compare` takes any two runs."""


def pairs_of(runs: list[str], store: Store, names: Names) -> dict[str, orjson.Fragment]:
    found = {}
    for a, b in progress.counted([*permutations(runs, 2)], "pairs of runs compared"):
        models = {run: names.models[run] for run in (a, b) if run in names.models}
        found[f"{a}/{b}"] = orjson.Fragment(store.derived(_compared, a, b, models))
    return found


def _compared(store: Store, a: str, b: str, models: dict[str, str]) -> bytes:
    (first, moves), (second, more) = store.remembered(_played, a), store.remembered(_played, b)
    named = partial(with_models, models=models)
    try:
        if not (first and second):
            raise HarnessError("One of these runs has no rounds.")
        result = paired(first, second, moves | more, [])
    except HarnessError as error:
        return orjson.dumps({"verdict": named(str(error))})
    shown = {
        "headline": f"B − A {result.headline}",
        "verdict": named(result.verdict),
        "caveats": list(map(named, result.caveats)),
        "subjects": [
            _cells(row, [bool(first.estimates), bool(second.estimates)]) for row in result.subjects
        ],
        "pairs": [
            (pair.subject, pair.number, pair.parts_at, pair.parts_on, None in (pair.a, pair.b))
            for pair in result.pairs
        ],
    }
    return orjson.dumps(shown)


def _played(store: Store, run: str) -> tuple[RunSummary | None, dict[str, Moves]]:
    return store.summary(run), store.derived(_moves, run)


def _moves(store: Store, run: str) -> dict[str, Moves]:
    return {played.name: moves_of(played) for played in store.rounds(store.paths(run))}


def _cells(row: SubjectRow, estimates: list[bool]) -> list[str]:
    means = (
        "unfinished" if mean is None else f"{'≈' * estimate}{mean:.2f}"
        for mean, estimate in zip((row.a, row.b), estimates, strict=True)
    )
    gap = f"[{span(row.bounds, '+.2f')}]" if row.difference is None else f"{row.difference:+.2f}"
    return [row.subject, *means, "≈" * any(estimates) + gap]
