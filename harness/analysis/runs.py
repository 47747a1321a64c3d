"""Gives the accounts of a run's rounds, from the index where it has them."""

from harness.analysis.parts import Account, Part, account_of
from harness.store.plans import RoundKey
from harness.store.store import Store


def accounts(store: Store, run: str) -> dict[RoundKey, Account]:
    """Return the account of every round that has begun, without the "misled" pattern of goldens."""
    subjects = [folder.partition("/")[2] for folder in store.folders(run=run)]
    with store.index.at_once():
        found = {subject: store.derived(_accounts, run, subject) for subject in subjects}
    return {(subject, n): account for subject, own in found.items() for n, account in own.items()}


def parts_by_round(
    store: Store, run: str, cap: int | None = None
) -> dict[RoundKey, dict[Part, int]]:
    """Return the parts of each round that has a score, under the `cap` if there is one."""
    return {
        key: account.parts(cap)
        for key, account in accounts(store, run).items()
        if account.score is not None or (cap and account.replies > cap)
    }


def _accounts(store: Store, run: str, subject: str) -> dict[int, Account]:
    rounds = store.rounds(store.paths(f"{run}/{subject}"))
    return {played.header.number: account_of(played) for played in rounds}
