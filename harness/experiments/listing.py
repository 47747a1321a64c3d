"""Each sweep and search of a workspace is summed up here in a sentence or two."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from harness.experiments.confirmation import confirmation
from harness.experiments.optimizations import Optimization, best_of, saved_optimizations
from harness.experiments.plans import ConfirmPlan, SweepPlan
from harness.experiments.standings import standings
from harness.store.store import Store


@dataclass(frozen=True)
class Experiment:
    name: str
    kind: Literal["sweep", "search"]
    guesser: str | None
    finished: bool
    verdict: str


def experiments_in(store: Store) -> Iterator[Experiment]:
    confirming = ConfirmPlan.saved(store.root, store.problems)

    def with_confirmations(found: Experiment) -> Experiment:
        tried = [confirmation(plan, store) for plan in confirming if plan.claim.by == found.name]
        finished = found.finished and all(result.finished for result in tried)
        sentences = (f"Its confirmation says: {result.sentence}" for result in tried)
        verdict = " ".join([found.verdict, *sentences])
        return Experiment(found.name, found.kind, found.guesser, finished, verdict)

    for plan in SweepPlan.saved(store.root, store.problems):
        stood = standings(plan, store)
        finished = stood.status != "playing"
        yield with_confirmations(
            Experiment(plan.name, "sweep", stood.guesser, finished, stood.verdict)
        )
    for search in saved_optimizations(store.root, store.problems):
        verdict = _verdict(search, store)
        yield with_confirmations(
            Experiment(search.name, "search", search.guesser, search.ended, verdict)
        )


def _verdict(search: Optimization, store: Store) -> str:
    candidates = search.candidates(store)
    so_far = "" if search.ended else " so far"
    if not (best := best_of(candidates)) or not best.number:
        return f"No candidate beats the original prompt{so_far}."
    return (
        f"Candidate {best.number} leads{so_far}, with {best.shown} against {candidates[0].shown} "
        "on the subjects that chose it."
    )
