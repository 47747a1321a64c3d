"""What one start has seen of its servers, which tells an outage from a wrong set-up."""

import time
from collections import Counter

from harness import progress
from harness.game.records import Role

FAILED_ROUNDS_TO_STOP = 3
NOTICE_SECONDS = 10


class Health:
    def __init__(self) -> None:
        self.reached: set[str] = set()
        """`reached` holds the addresses that have answered at all."""
        self._failed: Counter[Role] = Counter()
        self._next_notice = 0.0

    def worked(self, role: Role) -> None:
        self._failed[role] = 0

    def keeps_failing(self, role: Role) -> bool:
        """Count a round that this role has failed, and tell whether the others would follow."""
        self._failed[role] += 1
        return self._failed[role] >= FAILED_ROUNDS_TO_STOP

    def show(self, notice: str) -> None:
        """Show a notice unless one was shown lately, since all rounds meet an outage at once."""
        if time.monotonic() >= self._next_notice:
            self._next_notice = time.monotonic() + NOTICE_SECONDS
            progress.notice(notice)
