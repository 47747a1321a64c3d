"""Keeping keys and account ids out of files and messages."""

import re
from collections.abc import Iterable

REDACTED = "[redacted]"
# A shorter value is a placeholder such as "none", and removing it would corrupt replies.
_SHORTEST_SECRET = 8
_ID_SHAPES = re.compile(r"\b(?:sk-|org[-_]|proj_|user[-_]|acct[-_])(?=[\w*.-]*[A-Z\d*])[\w*.-]{4,}")


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, REDACTED)
    return text


def redact_message(message: str, secrets: Iterable[str]) -> str:
    """Error messages also quote masked keys and ids that nobody has told us about."""
    return _ID_SHAPES.sub(REDACTED, redact(message, secrets))
