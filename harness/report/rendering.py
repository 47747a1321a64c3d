"""Renders the report's templates, and gives them the helpers that they may call."""

import re
from functools import cache
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harness import phrases
from harness.analysis.parts import PARTS
from harness.audit.retests import words
from harness.boards.score_words import cost_table
from harness.experiments.optimizations import best_of
from harness.game.canon import digest
from harness.game.records import action_from
from harness.report import charts, glossary
from harness.report.names import question_id
from harness.results import RunId, SubjectId, Table, Verbatim
from harness.scoring.doubts import doubts_about, runs_by_doubt
from harness.scoring.other_names import OtherNames


def render(template: str, **context: object) -> str:
    return _templates().get_template(f"{template}.html").render(**context)


def macros() -> Any:
    """Return the macros of `parts.html`, for rendering a part of a page."""
    return _templates().get_template("parts.html").module


def _prose(text: str) -> Markup:
    """Turn a result's sentence into HTML, with its `commands` set as code.

    Quoted text is a model's or a user's, and may itself hold quotation marks. So everything from
    the first mark to the last is isolated, and no term in it is linked to the glossary.
    """
    parts = re.split(r'(?s)(`[^`]*`|".*")', str(text))
    parts[1::2] = (
        Markup("<code>{}</code>").format(part[1:-1])
        if part[0] == "`"
        else Markup("<bdi>{}</bdi>").format(part)
        for part in parts[1::2]
    )
    return Markup().join(parts)


def _question_address(subject: str, asked: str) -> str:
    return f"question.html#{urlencode({'subject': subject, 'id': question_id(action_from(asked))})}"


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
    jinja.filters["prose"] = _prose
    for kind in (RunId, SubjectId, Table, Verbatim):
        jinja.tests[kind.__name__] = lambda value, kind=kind: isinstance(value, kind)
    jinja.globals |= {
        "say": phrases,
        "charts": charts,
        "glossary": glossary,
        "retest_words": words,
        "doubts_about": doubts_about,
        "runs_by_doubt": runs_by_doubt,
        "other_names_in": OtherNames.together,
        "digest": digest,
        "cost_table": cost_table,
        "best_of": best_of,
        "PARTS": PARTS,
        "question_address": _question_address,
    }
    return jinja
