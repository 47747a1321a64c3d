"""What a user's function and a user's command have in common."""

import asyncio
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from harness.errors import Paused, PauseReason
from harness.game.canon import digest
from harness.gateway.access import Access
from harness.redaction import likely_keys, without_keys
from harness.store.sources import KeptSource
from harness.usercode.files import CodeFiles

T = TypeVar("T")

MAX_REPLY_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Job:
    """A job is what the code is used for, as messages and pauses name it."""

    name: str
    pause_reason: PauseReason


class UserCode:
    has_spare_replies = False
    """The code gave more replies than it was asked for, so some may have been misplaced."""

    def __init__(
        self, job: Job, path: str | None, files: CodeFiles | None, key_variables: Iterable[str]
    ) -> None:
        """`path` says where the code is defined, as seen from the workspace."""
        self.job, self.path, self.files = job, path, files
        self._variables = tuple(key_variables)
        self.keys = likely_keys(self._variables)
        self.digest = digest([path, files.blobs if files else None])

    def source(self) -> KeptSource | None:
        if not self.files:
            return None
        return self.files.kept(self.digest, likely_keys(self._variables, shortest=8))

    def close(self) -> None:
        """Let go of threads and processes. The code can still be used afterwards."""

    def failure(self, message: str, details: str = "") -> Paused:
        """Return the pause for a fault of this code. `message` follows the name of its job."""
        keys = likely_keys(self._variables, shortest=0)
        message = without_keys(f"the {self.job.name}{message}", keys)
        return Paused(self.job.pause_reason, message[:400], without_keys(details, keys) or None)


async def within(seconds: float, work: Awaitable[T], access: Access | None) -> T:
    """Await the work, and raise `TimeoutError` after `seconds` of silence.

    Time spent waiting for a model call through `access` is not silence.
    """
    task = asyncio.ensure_future(work)
    try:
        left = seconds
        while not (await asyncio.wait([task], timeout=left))[0]:
            if not access or (left := seconds - access.seconds_since_a_call()) <= 0:
                raise TimeoutError
        return task.result()
    finally:
        task.cancel()
