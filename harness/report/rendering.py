"""The templates, and the helpers that they may call."""

import re
from functools import cache, lru_cache
from typing import Any
from urllib.parse import urlencode

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harness import phrases
from harness.audit.retests import words
from harness.game.records import Action, Guess, action_from
from harness.report import charts, glossary
from harness.report.names import question_id
from harness.report.transcript import reuse_in_words
from harness.results import RunId, SubjectId, Table, Verbatim


def render(template: str, **context: object) -> str:
    return _templates().get_template(template).render(**context)


def macros() -> Any:
    return _templates().get_template("parts.html").module


def script(**variables: object) -> bytes:
    """Data goes in a script, because a page on disk may not fetch."""
    return b"".join(
        b"const %s = %s;\n" % (name.encode(), orjson.dumps(value))
        for name, value in variables.items()
    )


@lru_cache(maxsize=2**10)
def _prose(text: str) -> Markup:
    """Our own sentences, with their terms explained and their `commands` set apart.

    What they quote is a model's or a user's, and may hold quotation marks, so all from the first
    mark to the last stays plain text.
    """
    own, *rest = re.split(r'(?s)(`[^`]*`|".*")', str(text))
    html = glossary.explained(own)
    for apart, own in zip(rest[::2], rest[1::2], strict=True):
        html += Markup("<code>{}</code>").format(apart[1:-1]) if apart[0] == "`" else apart
        html += glossary.explained(own)
    return html


def _web_address(url: str | None) -> str | None:
    """Only these become links: a model can cite `javascript:` too."""
    return url if url and re.fullmatch(r"https?://[^\s\x00-\x1f]+", url, re.IGNORECASE) else None


def _question_address(subject: str, asked: Action | str) -> str:
    action = action_from(asked) if isinstance(asked, str) else asked
    return f"question.html#{urlencode({'subject': subject, 'id': question_id(action)})}"


@cache
def _templates() -> Environment:
    jinja = Environment(
        loader=PackageLoader("harness.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters |= {"web_address": _web_address, "prose": _prose}
    for kind in (Guess, RunId, SubjectId, Table, Verbatim):
        jinja.tests[kind.__name__] = lambda value, kind=kind: isinstance(value, kind)
    jinja.globals |= {
        "say": phrases,
        "charts": charts,
        "glossary": glossary,
        "retest_words": words,
        "reuse_in_words": reuse_in_words,
        "question_address": _question_address,
    }
    return jinja
