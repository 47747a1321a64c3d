"""The glossary that the manual and the report share. Run as a module, it prints the manual's."""

import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path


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


def groups() -> Iterator[tuple[str, Iterator[Term]]]:
    return groupby(TERMS, lambda term: term.group)


def as_markdown() -> str:
    parts = ["<!-- Made from harness/report/glossary.toml. Edit that file. -->\n# Glossary"]
    for group, terms in groups():
        parts += f"## {group}", *(f"### {term.name}\n\n{term.means}" for term in terms)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(as_markdown().encode())
