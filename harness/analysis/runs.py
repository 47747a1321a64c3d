"""The accounts of a run's rounds, from the index where it has them."""

from harness.analysis.parts import Account, Part, account_of
from harness.store.plans import RoundKey
from harness.store.store import Store


def accounts(store: Store, run: str) -> dict[RoundKey, Account]:
    """Of every round that has begun. They lack the pattern that takes goldens."""
    subjects = [folder.partition("/")[2] for folder in store.folders(run=run)]
    with store.index.at_once():
        found = {subject: store.derived(_accounts, run, subject) for subject in subjects}
    return {(subject, n): one for subject, own in found.items() for n, one in own.items()}


def parts_by_round(
    store: Store, run: str, cap: int | None = None
) -> dict[RoundKey, dict[Part, int]]:
    """Of the rounds that have a score, under the `cap` if there is one. They add up to it."""
    return {
        key: one.parts(cap)
        for key, one in accounts(store, run).items()
        if one.score is not None or (cap and one.replies > cap)
    }


def _accounts(store: Store, run: str, subject: str) -> dict[int, Account]:
    rounds = store.rounds(store.paths(f"{run}/{subject}"))
    return {played.header.number: account_of(played) for played in rounds}
