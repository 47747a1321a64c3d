"""The glossary that the manual and the report share. Run as a module, it prints the manual's."""

import sys
import tomllib
from pathlib import Path

GROUPS: dict[str, dict[str, dict[str, str]]] = tomllib.loads(
    Path(__file__).with_suffix(".toml").read_text("utf-8")
)
"""The terms of each group. A term has the key `means`, and may have `used_as`."""


def as_markdown() -> str:
    parts = ["<!-- Made from harness/report/glossary.toml. Edit that file. -->\n# Glossary"]
    for group, terms in GROUPS.items():
        parts += f"## {group}", *(f"### {name}\n\n{term['means']}" for name, term in terms.items())
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(as_markdown().encode())
