"""`init`: a new workspace, from the starter that ships with the package."""

from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path

from harness import files
from harness.game.editions import EDITIONS
from harness.workspace.subjects import Subjects
from harness.workspace.workspace import CONFIG_FILE

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the starter inside the package. In a checkout it is the top level itself.
_STARTER = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parent


@dataclass(frozen=True)
class Initialised:
    root: str
    written: int
    kept: list[str]
    """Files that were there already, and were left alone."""


@cache
def bundled_subjects() -> Subjects:
    return Subjects(_STARTER / "subjects")


def init(folder: str | PathLike[str] = ".", *, empty: bool = False) -> Initialised:
    """Make a workspace. An empty one holds only the subjects of the built-in editions."""
    root = Path(folder).resolve()
    contents = _empty()
    kept = [name for name in contents if (root / name).exists()]
    for name in contents.keys() - kept:
        files.replace(root / name, contents[name], sync=False)
    for name in ("cassettes", "goldens"):
        with files.writing(root / name):
            (root / name).mkdir(exist_ok=True)
    return Initialised(str(root), len(contents) - len(kept), kept)


def _empty() -> dict[str, bytes]:
    subjects = sorted({subject for edition in EDITIONS.values() for subject in edition.subjects})
    return {CONFIG_FILE: b"", **_copies(*(f"subjects/{subject}.toml" for subject in subjects))}


def _copies(*patterns: str) -> dict[str, bytes]:
    found = (path for pattern in patterns for path in sorted(_STARTER.glob(pattern)))
    return {path.relative_to(_STARTER).as_posix(): path.read_bytes() for path in found}
