"""Connections that outlast a call, so that the next one needs no new handshake."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx2

    Clients = dict[tuple[str, str], httpx2.AsyncClient]

IDLE_SECONDS = 4
"""Many servers close an idle connection after 5 s, and a call sent just then would count as lost.
"""


class Connections:
    """This pool lends each set of clients to one call at a time, and closes a set left idle."""

    def __init__(self) -> None:
        self._idle: list[tuple[Clients, asyncio.TimerHandle]] = []
        self._closing: set[asyncio.Task[None]] = set()

    def take(self) -> Clients:
        if not self._idle:
            return {}
        clients, closing = self._idle.pop()
        closing.cancel()
        return clients

    def leave(self, clients: Clients) -> None:
        timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._close, clients)
        self._idle.append((clients, timer))

    def _close(self, clients: Clients) -> None:
        self._idle = [idle for idle in self._idle if idle[0] is not clients]
        for client in clients.values():
            self._closing.add(task := asyncio.create_task(client.aclose()))
            task.add_done_callback(self._closing.discard)
