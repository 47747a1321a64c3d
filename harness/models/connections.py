"""Connections that outlast a round, so that the next round or question needs no new handshake."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx2

    Clients = dict[tuple[str, str], httpx2.AsyncClient]

IDLE_SECONDS = 4
"""Many servers close one after five, and a call sent just then would count as lost."""


class Connections:
    """A set of clients has one user at a time. One that nobody takes again closes itself."""

    def __init__(self) -> None:
        self._idle: list[tuple[Clients, asyncio.Task[None]]] = []

    def take(self) -> Clients:
        if not self._idle:
            return {}
        clients, closing = self._idle.pop()
        closing.cancel()
        return clients

    def leave(self, clients: Clients) -> None:
        if clients:
            self._idle.append((clients, asyncio.create_task(self._close_later(clients))))

    async def _close_later(self, clients: Clients) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        self._idle = [one for one in self._idle if one[0] is not clients]
        for client in clients.values():
            await client.aclose()
