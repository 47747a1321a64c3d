"""Which release built a request. Saved calls say so, which tells an upgrade from a user's edit."""

from functools import cache
from pathlib import Path

import pydantic

from harness.game.canon import digest

_SOURCES = ("game/*.py", "guessers/model.py", "models/*.py", "panel/*.py", "panel/prompts/*.md")


@cache
def release() -> str:
    """Return a digest of the code that words a request or reads its reply."""
    package = Path(__file__).parents[1]
    paths = (path for pattern in _SOURCES for path in sorted(package.glob(pattern)))
    return digest([pydantic.VERSION, *(path.read_text("utf-8") for path in paths)], 8)
