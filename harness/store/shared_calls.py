"""Where a round finds Guesser's calls that other rounds have paid for.

Only a round of the same subject, number and base seed lends a call, and only for the same turn.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

from harness.game.canon import digest
from harness.store import locks
from harness.store.http_cassette import Call, HttpCassette
from harness.store.lines import RoundHeader
from harness.store.store import Store, shared_call_name


class Lender:
    """A lender of the calls of some named rounds, which nobody is playing."""

    def __init__(self, store: Store, rounds: Iterable[str] = ()) -> None:
        self._store, self._rounds = store, list(rounds)
        self._opened: dict[str, HttpCassette] = {}

    def find(self, turn: int, key: str, attempt: int) -> tuple[str, Call] | None:
        """Return that attempt at the call, after the name of the round that holds it."""
        for name in self._holders(turn, key):
            if found := self._cassette(name).attempts((turn, "guesser"), key)[attempt:]:
                return name, found[0]
        return None

    def diff(self, turn: int, body: Any) -> str | None:
        """Return how a request differs from those that the named rounds made on that turn."""
        diffs = (self._cassette(name).diff((turn, "guesser"), body) for name in self._rounds)
        return next(filter(None, diffs), None)

    @asynccontextmanager
    async def claim(self, turn: int, key: str, check: Callable[[], None]) -> AsyncIterator[None]:
        """Wait to be the one payer for a call. `check` raises if it should wait no longer."""
        yield

    def _holders(self, turn: int, key: str) -> Iterable[str]:
        return self._rounds

    def _cassette(self, name: str) -> HttpCassette:
        if name not in self._opened:
            self._opened[name] = HttpCassette(self._store.http_path(name))
        return self._opened[name]


class SharedCalls:
    """What one start knows of the calls of all the runs that share theirs."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.in_play: WeakValueDictionary[str, HttpCassette] = WeakValueDictionary()
        """The calls of the rounds that this start is playing, which need not be read from disk."""
        self._holders: dict[str, dict[str, list[str]]] = {}
        self._claims: dict[str, locks.Claims] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._locks: dict[str, locks.Lock] = {}

    def lender(self, header: RoundHeader, own: HttpCassette) -> Lender:
        self.in_play[header.name] = own
        return _AnyRun(self, header)

    def holders(self, subject: str) -> dict[str, list[str]]:
        """Return the rounds that may hold each call, by its `shared_call_name`."""
        if subject not in self._holders:
            self._holders[subject] = defaultdict(list, self.store.shared_calls(subject))
        return self._holders[subject]

    @asynccontextmanager
    async def claim(
        self, header: RoundHeader, call: str, check: Callable[[], None]
    ) -> AsyncIterator[list[str]]:
        """Keep all other rounds and processes from paying for a call. Give its earlier payers."""
        root, subject = self.store.root, header.subject_id
        key = digest([subject, call], 16)
        # Calls may share a file's lock, which keeps the files few. This start holds it as one.
        if (name := f"call-{key[:3]}") not in self._locks:
            self._locks[name] = locks.Lock(root, name)
        if subject not in self._claims:
            self._claims[subject] = locks.Claims(root, subject)
        async with self._turns.setdefault(key, asyncio.Lock()):
            while not self._locks[name].acquire():
                check()
                await asyncio.sleep(locks.POLL_SECONDS)
            try:
                yield self._claims[subject].add(key, header.name)
            finally:
                self._locks[name].release()


class _AnyRun(Lender):
    def __init__(self, shared: SharedCalls, header: RoundHeader) -> None:
        super().__init__(shared.store)
        self._shared, self._header = shared, header

    @asynccontextmanager
    async def claim(self, turn: int, key: str, check: Callable[[], None]) -> AsyncIterator[None]:
        call = shared_call_name(self._header, turn, key)
        async with self._shared.claim(self._header, call, check) as payers:
            for payer in payers:
                # The payer may have saved the call since its cassette was read.
                self._opened.pop(payer, None)
                # A run may have been deleted, and its name given to one that shares nothing.
                if payer in self._shared.in_play or self._still_shares(payer):
                    self._shared.holders(self._header.subject_id)[call].append(payer)
            yield

    def _still_shares(self, name: str) -> bool:
        path = self._store.path(name)
        headers = (played.header for played in self._store.rounds([path] if path.exists() else []))
        return any(h.shares_calls and h.base_seed == self._header.base_seed for h in headers)

    def _holders(self, turn: int, key: str) -> Iterable[str]:
        holders = self._shared.holders(self._header.subject_id)
        found = holders.get(shared_call_name(self._header, turn, key), ())
        return (name for name in found if name != self._header.name)

    def _cassette(self, name: str) -> HttpCassette:
        return self._shared.in_play.get(name) or super()._cassette(name)
