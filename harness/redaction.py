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
# Keys that nobody told us about: well-known prefixes, and long runs of mixed letters and digits.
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
    """The values of these variables, and of others that are named as keys are."""
    named = {os.environ.get(name, "") for name in key_variables}
    likely = {os.environ[name] for name in os.environ if _KEY_NAME.search(name)}
    return {key.strip() for key in named | {one for one in likely if len(one) >= shortest}} - {""}


def without_sure_keys(text: str, keys: Iterable[str] = ()) -> str:
    """For a move, where a false alarm would change the game."""
    text = redact(text.encode(errors="replace").decode(), keys)
    return _KEY_SHAPES.sub(REDACTED, text) if any(sign in text for sign in _KEY_SIGNS) else text


def source_without_keys(text: str, keys: Iterable[str], is_shell: bool = False) -> str:
    """Code stays as it is. Only a quoted text goes: a password, or one that looks random.

    A shell's texts need no quotes.
    """
    text = _QUOTED.sub(
        rf"\1{REDACTED}", _LOGIN.sub(rf"\1{REDACTED}", without_sure_keys(text, keys))
    )
    text = _EXPORTED.sub(rf"\1{REDACTED}", text) if is_shell else text
    return re.sub(rf"""(?<=["'`]){_LONG_TOKEN.pattern}(?=["'`])""", REDACTED, text)


def without_keys(text: str, keys: Iterable[str]) -> str:
    """For a message, where a false alarm does no harm."""
    text = _LONG_TOKEN.sub(REDACTED, _LOGIN.sub(rf"\1{REDACTED}", without_sure_keys(text, keys)))
    return _ASSIGNED.sub(rf"\1{REDACTED}", text)


def redact_message(message: str, secrets: Iterable[str]) -> str:
    """A server's errors also quote masked keys and ids that nobody has told us about."""
    return _ID_SHAPES.sub(REDACTED, without_keys(message, secrets))


def holds_a_key(text: str, key_variables: Iterable[str]) -> bool:
    """For a command, a note, or a parameter as `NAME=VALUE`."""
    is_named = bool(_GIVEN.search(text) or _QUOTED.search(text) or _LOGIN.search(text))
    return is_named or without_sure_keys(text, likely_keys(key_variables)) != text
