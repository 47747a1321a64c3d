"""The glossary that the manual and the report share. Run as a module, it prints the manual's."""

import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from markupsafe import Markup


@dataclass(frozen=True)
class Term:
    group: str
    name: str
    means: str
    used_as: str | None = None

    @property
    def id(self) -> str:
        return self.name.lower().replace(" ", "-")


TERMS = [
    Term(group, name, **fields)
    for group, terms in tomllib.loads(
        Path(__file__).with_suffix(".toml").read_text("utf-8")
    ).items()
    for name, fields in terms.items()
]
_EXPLAINED = [term for term in TERMS if term.used_as]
_ANY = "|".join(f"({term.used_as})" for term in _EXPLAINED)
_USES = re.compile(rf"(?<![\w/-])(?:{_ANY})(?![\w/-])(?P<after>[.,:;?)]*(?:'s)?)")
# A browser would break the line between a button and the full stop after it.
_BUTTON = Markup(
    '<span class="whole"><button class="term" popovertarget="term-{0.id}" title="{0.means}">'
    "{1}</button>{2}</span>"
)


def explained(text: str) -> Markup:
    """Plain text as HTML, in which each term's first use opens its meaning."""
    parts: list[str] = []
    seen, done = set(), 0
    for found in _USES.finditer(text):
        term, word = next(pair for pair in zip(_EXPLAINED, found.groups(), strict=False) if pair[1])
        if term not in seen:
            seen.add(term)
            parts += text[done : found.start()], _BUTTON.format(term, word, found["after"])
            done = found.end()
    return Markup().join([*parts, text[done:]])


def used_in(html: str) -> list[Term]:
    used = set(re.findall(r'popovertarget="term-([\w-]+)"', html))
    return [term for term in TERMS if term.id in used]


def groups() -> Iterator[tuple[str, Iterator[Term]]]:
    return groupby(TERMS, lambda term: term.group)


def as_markdown() -> str:
    parts = [
        "<!-- Made from harness/report/glossary.toml. Edit that file. -->\n# Glossary",
        "The manual, the terminal and [the report](report.md) use these words in the same way.",
    ]
    for group, terms in groups():
        parts += f"## {group}", *(f"### {term.name}\n\n{term.means}" for term in terms)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(as_markdown().encode())
