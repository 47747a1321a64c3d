"""`init`: make a new workspace from the starter that ships with the package."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from harness import files
from harness.arguments import checked
from harness.errors import FileError
from harness.game.editions import EDITIONS
from harness.phrases import plural
from harness.results import Block, Result, Verbatim
from harness.workspace.subjects import PACKAGE, STARTER
from harness.workspace.workspace import CONFIG_FILE

_GIT_FILES = {
    ".gitignore": b"/report/\n/misses/\n/.harness/\n/.locks/\n__pycache__/\n.env\n",
    ".gitattributes": (
        # Git on Windows would otherwise change the line ends of files that are appended to.
        b"* text=auto eol=lf\n*.http.json linguist-generated\n/accepted.csv merge=union\n"
    ),
}
_WORKFLOW = ".github/workflows/check.yml"
_PACK = "subjects/pack.csv"
_PACK_EDITION = """\
# The rules of edition 1.1, on every subject in subjects/. Choose a part with --split.
# A model wrote subjects/pack.csv from memory, and nobody has checked its facts.
[editions.pack]
limit = 40
answers = ["YES", "RATHER_YES", "UNKNOWN", "RATHER_NO", "NO"]
rounds = 1
"""


@dataclass(frozen=True)
class Initialised(Result):
    root: str
    written: int
    kept: list[str]
    """Files that were there already, and were left alone."""
    pack: bool
    ci: bool

    def blocks(self) -> Iterator[Block]:
        kept = f", kept {len(self.kept)} that were there" if self.kept else ""
        yield f"Workspace {self.root}: wrote {plural(self.written, 'file')}{kept}."
        if ".gitignore" in self.kept:
            yield "Your .gitignore was kept. It should list /report/ and /misses/."
        if self.ci:
            yield (
                f"{_WORKFLOW} runs if this folder is a repository's top level. In that file, set "
                "HARNESS_PACKAGE to what it should install: a git URL, or a wheel."
            )
        if self.pack and CONFIG_FILE in self.kept:
            yield f"Your {CONFIG_FILE} was kept. Add this to it, and pass --edition pack:"
            yield Verbatim(_PACK_EDITION)
        elif self.pack:
            yield f"A model wrote the pack. To play it, add a [stand_in] to {CONFIG_FILE}, and run:"
            yield Verbatim("  harness eval --guesser GUESSER --split train --stand-in")


@checked
def init(
    folder: str | PathLike[str] = ".", *, empty: bool = False, pack: bool = False, ci: bool = False
) -> Initialised:
    """Make a workspace. An empty one holds only the subjects of the built-in editions.

    `pack` adds 300 model-written subjects with splits, and makes their edition the default.
    `ci` adds a GitHub Actions workflow that runs `check` and keeps the report.
    """
    root = Path(folder).resolve()
    if root.is_file():
        raise FileError(root, "is a file. Name a folder for the workspace.")
    contents = (_empty_workspace() if empty else _starter_workspace()) | _GIT_FILES
    if pack:
        others = re.sub(r"\Aedition = .*\n\n", "", contents[CONFIG_FILE].decode())
        contents[CONFIG_FILE] = f'edition = "pack"\n\n{_PACK_EDITION}\n{others}'.encode()
        contents[_PACK] = (PACKAGE / "pack/subjects.csv").read_bytes()
    if ci:
        contents[_WORKFLOW] = Path(__file__).with_name("check-workflow.yml").read_bytes()
    kept = [name for name in contents if (root / name).exists()]
    for name in contents.keys() - kept:
        files.replace(root / name, contents[name], sync=False)
    for name in ("cassettes", "goldens"):
        with files.writing(root / name):
            (root / name).mkdir(exist_ok=True)
    return Initialised(str(root), len(contents) - len(kept), kept, pack, ci)


def _empty_workspace() -> dict[str, bytes]:
    subjects = sorted({subject for edition in EDITIONS.values() for subject in edition.subjects})
    comments = (line for line in _text(STARTER / CONFIG_FILE).split("\n") if line[:1] in "#")
    config = re.sub(r"\n{3,}", "\n\n", "\n".join(comments)).lstrip().encode()
    return {CONFIG_FILE: config, **_copies(*(f"subjects/{subject}.toml" for subject in subjects))}


def _starter_workspace() -> dict[str, bytes]:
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
