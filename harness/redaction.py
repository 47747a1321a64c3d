"""Keeping keys and account ids out of files and messages."""

import os
import re
from collections.abc import Iterable

REDACTED = "[redacted]"
SHORTEST_LIKELY_KEY = 20
# A key such as "none" or "ollama" is a placeholder, and removing it would corrupt replies.
_PLACEHOLDER = re.compile(r".{,4}|[A-Za-z]{,7}|(?i:anything|something|whatever|placeholder)")
_ID_SHAPES = re.compile(r"\b(?:sk-|org[-_]|proj_|user[-_]|acct[-_])(?=[\w*.-]*[A-Z\d*])[\w*.-]{4,}")
# Keys that nobody told us about: well-known prefixes, and long runs of mixed letters and digits.
_KEY_SHAPES = re.compile(
    r"\b(?:sk-|AIza|AKIA|hf_|gsk_|xai-|pplx-|gh[pousr]_|github_pat_|nvapi-|r8_|xox[bap]-)"
    r"(?=[\w-]*[A-Z\d])[\w-]{16,}|(?<=[Bb]earer )[\w.~+/=-]{12,}"
)
_LONG_TOKEN = re.compile(r"(?<![\w/.-])(?=[\w-]*\d[A-Za-z]+\d+[A-Za-z]+\d)[\w-]{24,}(?![\w/-])")
_ASSIGNED = re.compile(
    r"""(?i)((?:key|token|secret|password)\w*["']?\s*[:=]\s*["']?|://[^\s:/@]+:)"""
    r"(?=[\w.~+/-]*\d)[\w.~+/-]{12,}"
)


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if not _PLACEHOLDER.fullmatch(secret):
            text = text.replace(secret, REDACTED)
    return text


def redact_message(message: str, secrets: Iterable[str]) -> str:
    """Error messages also quote masked keys and ids that nobody has told us about."""
    return _ID_SHAPES.sub(REDACTED, without_key_shapes(redact(message, secrets)))


def without_key_shapes(text: str) -> str:
    """For messages and source code, where a false alarm does no harm."""
    text = _LONG_TOKEN.sub(REDACTED, _KEY_SHAPES.sub(REDACTED, text))
    return _ASSIGNED.sub(rf"\1{REDACTED}", text)


def without_keys(text: str, key_variables: Iterable[str], shortest: int = 0) -> str:
    """A user's own code may hold keys that the harness was never told about.

    `shortest` spares settings such as MAX_TOKENS, and all but the surest shapes of a key, where
    changing the text would change a game.
    """
    likely = (value for name, value in os.environ.items() if re.search("KEY|TOKEN|SECRET", name))
    keys = [os.environ.get(name, "") for name in key_variables]
    keys += (value for value in likely if len(value) >= shortest)
    text = redact(text.encode(errors="replace").decode(), map(str.strip, keys))
    return _KEY_SHAPES.sub(REDACTED, text) if shortest else without_key_shapes(text)


def holds_a_key(text: str, key_variables: Iterable[str]) -> bool:
    return without_keys(text, key_variables, SHORTEST_LIKELY_KEY) != text
