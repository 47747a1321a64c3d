"""Keeping keys and account ids out of files and messages."""

import os
import re
from collections.abc import Iterable

REDACTED = "[redacted]"
SHORTEST_LIKELY_KEY = 20
"""A shorter value under a name such as MAX_TOKEN may be a setting, or a word of the game."""
# A key such as "none" or "ollama" is a placeholder, and removing it would corrupt replies.
_PLACEHOLDER = re.compile(r".{,4}|[A-Za-z]{,7}|(?i:anything|something|whatever|placeholder)")
_ID_SHAPES = re.compile(r"\b(?:sk-|org[-_]|proj_|user[-_]|acct[-_])(?=[\w*.-]*[A-Z\d*])[\w*.-]{4,}")
# Unknown keys are found by well-known prefixes, and by long runs of mixed letters and digits.
_KEY_PREFIXES = (
    "sk-|AIza|AKIA|hf_|gsk_|xai-|pplx-|ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|nvapi-|r8_"
    "|xoxb-|xoxa-|xoxp-"
)
_KEY_SHAPES = re.compile(
    rf"\b(?:{_KEY_PREFIXES})"
    r"(?=[\w-]*[A-Z\d])[\w-]{16,}|(?<=[Bb]earer )(?=[\w.~+/=-]*[A-Z\d])[\w.~+/=-]{12,}"
    r"|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?<=PRIVATE KEY-----)[\w\s+/=\\]{16,}"
)
_KEY_SIGNS = (*_KEY_PREFIXES.split("|"), "earer ", "eyJ", "PRIVATE KEY")
"""Every shape needs one of these, and looking for them is many times quicker than the pattern."""
_LONG_TOKEN = re.compile(r"(?<![\w/.-])(?=[\w-]*\d[A-Za-z]+\d+[A-Za-z]+\d)[\w-]{24,}(?![\w/-])")
_ASSIGNED = re.compile(
    r"""(?i)((?:key|token|secret|password|credential)[\w ]{,16}["']?\s{,9}[:=]\s{,9}["']?"""
    r"""|(?:key|token|secret|password|basic) ["']?)"""
    r"(?=[\w.~+/-]*\d)[\w.~+/-]{12,}=*"
)
_KEY_NAME = re.compile(r"(?i)(KEY(?!WORD)|TOKEN(?!S|IZER)|SECRET|PASSW(OR)?D|CREDENTIAL)")
_SURE_NAME = (
    r"(?:api[_-]?key|secret(?:[_-]?key)?|passw(?:or)?d|(?:auth|access|api)-?token"
    r"|(?<!variation)_token)"
)
_QUOTED = re.compile(
    rf"""(?i)({_SURE_NAME}["']?(?:: *\w+)? *[:=,] *["'`])(?!<|(?-i:[A-Z_]+)["'`])[^\s"'`]{{8,}}"""
)
_EXPORTED = re.compile(
    rf"(?im)^( *(?:export +)?\w*{_SURE_NAME}=)[\w+/=!@%^&*~-]{{8,}}(?= *(#|;|$))"
)
_GIVEN = re.compile(rf"(?i){_SURE_NAME}[= ](?=\S*\d)\S{{12,}}")


_LOGIN = re.compile(r"(://[^\s:/@{}]+:)[^\s@{}]+(?=@)")


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if not _PLACEHOLDER.fullmatch(secret):
            text = text.replace(secret, REDACTED)
    return text


def likely_keys(key_variables: Iterable[str], shortest: int = SHORTEST_LIKELY_KEY) -> set[str]:
    """Return the values of these variables, and of others whose names suggest a key."""
    named = {os.environ.get(name, "") for name in key_variables}
    likely = {os.environ[name] for name in os.environ if _KEY_NAME.search(name)}
    return {
        key.strip() for key in named | {value for value in likely if len(value) >= shortest}
    } - {""}


def without_sure_keys(text: str, keys: Iterable[str] = ()) -> str:
    """Redact only what is surely a key. This is for moves, where a false alarm changes the game."""
    text = redact(text.encode(errors="replace").decode(), keys)
    return _KEY_SHAPES.sub(REDACTED, text) if any(sign in text for sign in _KEY_SIGNS) else text


def source_without_keys(text: str, keys: Iterable[str], is_shell: bool = False) -> str:
    """Redact keys from source code, and also quoted passwords and quoted random-looking texts.

    With `is_shell`, a password that is assigned without quotes is redacted too.
    """
    text = _QUOTED.sub(
        rf"\1{REDACTED}", _LOGIN.sub(rf"\1{REDACTED}", without_sure_keys(text, keys))
    )
    text = _EXPORTED.sub(rf"\1{REDACTED}", text) if is_shell else text
    return re.sub(rf"""(?<=["'`]){_LONG_TOKEN.pattern}(?=["'`])""", REDACTED, text)


def without_keys(text: str, keys: Iterable[str]) -> str:
    """Redact whatever may be a key. This is for messages, where a false alarm does no harm."""
    text = _LONG_TOKEN.sub(REDACTED, _LOGIN.sub(rf"\1{REDACTED}", without_sure_keys(text, keys)))
    return _ASSIGNED.sub(rf"\1{REDACTED}", text)


def redact_message(message: str, secrets: Iterable[str]) -> str:
    """Redact a server's error, which may also quote masked keys and account ids."""
    return _ID_SHAPES.sub(REDACTED, without_keys(message, secrets))


def holds_a_key(text: str, key_variables: Iterable[str]) -> bool:
    """Tell whether a command, a note, or a parameter as `NAME=VALUE` seems to hold a key."""
    is_named = bool(_GIVEN.search(text) or _QUOTED.search(text) or _LOGIN.search(text))
    return is_named or without_sure_keys(text, likely_keys(key_variables)) != text
