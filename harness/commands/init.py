"""`init`: a new workspace, from the starter that ships with the package."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from harness import files
from harness.commands.arguments import checked
from harness.errors import FileError
from harness.game.editions import EDITIONS
from harness.phrases import plural
from harness.results import Block, Result
from harness.workspace.subjects import PACKAGE, STARTER
from harness.workspace.workspace import CONFIG_FILE

_IGNORED = b"/report/\n/misses/\n/.harness/\n__pycache__/\n.env\n"


@dataclass(frozen=True)
class Initialised(Result):
    root: str
    written: int
    kept: list[str]
    """Files that were there already, and were left alone."""

    def blocks(self) -> Iterator[Block]:
        kept = f", kept {len(self.kept)} that were there" if self.kept else ""
        yield f"Workspace {self.root}: wrote {plural(self.written, 'file')}{kept}."
        if ".gitignore" in self.kept:
            yield "Your .gitignore was kept. It should list /report/ and /misses/."


@checked
def init(folder: str | PathLike[str] = ".", *, empty: bool = False) -> Initialised:
    """Make a workspace. An empty one holds only the subjects of the built-in editions."""
    root = Path(folder).resolve()
    if root.is_file():
        raise FileError(root, "is a file. Name a folder for the workspace.")
    contents = (_empty() if empty else _whole()) | {".gitignore": _IGNORED}
    kept = [name for name in contents if (root / name).exists()]
    for name in contents.keys() - kept:
        files.replace(root / name, contents[name], sync=False)
    for name in ("cassettes", "goldens"):
        with files.writing(root / name):
            (root / name).mkdir(exist_ok=True)
    return Initialised(str(root), len(contents) - len(kept), kept)


def _empty() -> dict[str, bytes]:
    subjects = sorted({subject for edition in EDITIONS.values() for subject in edition.subjects})
    comments = (line for line in _text(STARTER / CONFIG_FILE).split("\n") if line[:1] in "#")
    config = re.sub(r"\n{3,}", "\n\n", "\n".join(comments)).lstrip().encode()
    return {CONFIG_FILE: config, **_copies(*(f"subjects/{subject}.toml" for subject in subjects))}


def _whole() -> dict[str, bytes]:
    runs = ("cassettes/baseline/*/*", "cassettes/asked/*/*")
    contents = _copies(CONFIG_FILE, *runs, "goldens/*.csv", "prompts/*.md", "subjects/*.toml")
    for name, content in _copies("tests/starter/__snapshots__/*/*").items():
        contents[name.removeprefix("tests/starter/")] = content
    example = _text(STARTER / "tests/starter/test_guesser.py")
    return contents | {
        "guesser.py": _text(PACKAGE / "baseline.py").encode(),
        "test_guesser.py": example.replace('= "baseline"', '= "guesser.py:guess"').encode(),
    }


def _text(path: Path) -> str:
    return path.read_text("utf-8")


def _copies(*patterns: str) -> dict[str, bytes]:
    found = (path for pattern in patterns for path in sorted(STARTER.glob(pattern)))
    return {path.relative_to(STARTER).as_posix(): path.read_bytes() for path in found}
