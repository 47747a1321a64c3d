"""Keeping keys and account ids out of files and messages."""

import os
import re
from collections.abc import Iterable

REDACTED = "[redacted]"
SHORTEST_LIKELY_KEY = 20
_SHORTEST_IN_SOURCE = 8
# A key such as "none" or "ollama" is a placeholder, and removing it would corrupt replies.
_PLACEHOLDER = re.compile(r".{,4}|[A-Za-z]{,7}|(?i:anything|something|whatever|placeholder)")
_ID_SHAPES = re.compile(r"\b(?:sk-|org[-_]|proj_|user[-_]|acct[-_])(?=[\w*.-]*[A-Z\d*])[\w*.-]{4,}")
# Keys that nobody told us about: well-known prefixes, and long runs of mixed letters and digits.
_KEY_SHAPES = re.compile(
    r"\b(?:sk-|AIza|AKIA|hf_|gsk_|xai-|pplx-|gh[pousr]_|github_pat_|nvapi-|r8_|xox[bap]-)"
    r"(?=[\w-]*[A-Z\d])[\w-]{16,}|(?<=[Bb]earer )(?=[\w.~+/=-]*[A-Z\d])[\w.~+/=-]{12,}"
    r"|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?<=PRIVATE KEY-----)[\w\s+/=\\]{16,}"
)
_LONG_TOKEN = re.compile(r"(?<![\w/.-])(?=[\w-]*\d[A-Za-z]+\d+[A-Za-z]+\d)[\w-]{24,}(?![\w/-])")
_ASSIGNED = re.compile(
    r"""(?i)((?:key|token|secret|password|credential)[\w ]{,16}["']?\s{,9}[:=]\s{,9}["']?"""
    r"""|(?:key|token|secret|password|basic) ["']?|://[^\s:/@]+:)"""
    r"(?=[\w.~+/-]*\d)[\w.~+/-]{12,}=*"
)
_KEY_NAME = re.compile(r"(?i)(KEY(?!WORD)|TOKEN(?!S|IZER)|SECRET|PASSW(OR)?D|CREDENTIAL)")
_SURE_NAME = r"(?:api[_-]?key|secret(?:[_-]?key)?|passw(?:or)?d|(?:auth|access|api)[_-]?token)"
_QUOTED = re.compile(
    rf"""(?i)({_SURE_NAME}["']?(?:: *\w+)? *[:=,] *["'`])(?!(?-i:[A-Z_]+)["'`])[^\s"'`]{{8,}}"""
)
_GIVEN = re.compile(rf"(?i){_SURE_NAME}[= ](?=\S*\d)\S{{12,}}")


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


def without_sure_keys(text: str) -> str:
    return _KEY_SHAPES.sub(REDACTED, text)


def without_keys(
    text: str, key_variables: Iterable[str], shortest: int = 0, keys: Iterable[str] = ()
) -> str:
    """A user's own code may hold keys that the harness was never told about.

    `shortest` spares settings such as MAX_TOKENS, and all but the surest shapes of a key, where
    changing the text would change a game.
    """
    named = (os.environ.get(name, "") for name in key_variables)
    likely = (os.environ.get(name, "") for name in os.environ if is_key_name(name))
    known = [*keys, *named, *(value for value in likely if len(value) >= shortest)]
    text = redact(text.encode(errors="replace").decode(), map(str.strip, known))
    return without_sure_keys(text) if shortest else without_key_shapes(text)


def source_without_keys(text: str, key_variables: Iterable[str], keys: Iterable[str] = ()) -> str:
    """Source is stored for good, so a text that is assigned to such a name goes, whatever it is."""
    text = without_keys(text, key_variables, _SHORTEST_IN_SOURCE, keys)
    return _QUOTED.sub(rf"\1{REDACTED}", without_key_shapes(text))


def holds_a_key(text: str, key_variables: Iterable[str]) -> bool:
    """For a command, or a parameter as `NAME=VALUE`."""
    is_named = bool(_GIVEN.search(text))
    return is_named or without_keys(text, key_variables, SHORTEST_LIKELY_KEY) != text


def is_key_name(name: str) -> bool:
    return bool(_KEY_NAME.search(name))


def is_key(name: str, value: object) -> bool:
    """Whether a variable or a field holds a key, going by its name and by the look of its value."""
    if not isinstance(value, str) or len(value) < 8 or " " in value:
        return False
    looks_so = is_key_name(name) and len(value) >= 12 and any(map(str.isdigit, value))
    return bool(looks_so or re.search(f"(?i){_SURE_NAME}$", name) or _KEY_SHAPES.fullmatch(value))
