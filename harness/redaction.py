"""Keeping keys and account ids out of files and messages."""

import os
import re
from collections.abc import Iterable

REDACTED = "[redacted]"
# A key such as "none" or "ollama" is a placeholder, and removing it would corrupt replies.
_PLACEHOLDER = re.compile(r".{,4}|[A-Za-z]{,7}|(?i:anything|something|whatever|placeholder)")
_ID_SHAPES = re.compile(r"\b(?:sk-|org[-_]|proj_|user[-_]|acct[-_])(?=[\w*.-]*[A-Z\d*])[\w*.-]{4,}")


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if not _PLACEHOLDER.fullmatch(secret):
            text = text.replace(secret, REDACTED)
    return text


def redact_message(message: str, secrets: Iterable[str]) -> str:
    """Error messages also quote masked keys and ids that nobody has told us about."""
    return _ID_SHAPES.sub(REDACTED, redact(message, secrets))


def without_keys(text: str, key_variables: Iterable[str], shortest: int = 0) -> str:
    """A user's own code may hold keys that the harness was never told about.

    `shortest` spares settings such as MAX_TOKENS, where changing the text would change a game.
    """
    likely = (value for name, value in os.environ.items() if re.search("KEY|TOKEN|SECRET", name))
    keys = [os.environ.get(name, "") for name in key_variables]
    keys += (value for value in likely if len(value) >= shortest)
    return redact(text.encode(errors="replace").decode(), map(str.strip, keys))
