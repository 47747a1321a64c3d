"""Where a report's files go. Only an earlier report is ever replaced."""

from pathlib import Path
from urllib.parse import quote

from harness import files
from harness.errors import FileError

SIGNATURE = b'<meta name="generator" content="deep20-harness">'
_MARKER = ".harness-report"


class Folder:
    """A first page, and beside it one folder for all the rest."""

    def __init__(self, out: Path) -> None:
        self.index = out if out.suffix.lower() in (".html", ".htm") else out / "index.html"
        self.rest = self.index.with_name(f"{self.index.stem}_files")
        self._written: set[Path] = set()

    def claim(self) -> None:
        remedy = "is not from an earlier report. Move it, or name another place with --out."
        if self.index.parent.is_file():
            raise FileError(self.index.parent, "is a file. Give --out a folder, or a .html name.")
        if self.index.exists() and SIGNATURE not in files.read_bytes(self.index):
            raise FileError(self.index, remedy)
        if self.rest.exists() and not (self.rest / _MARKER).exists():
            raise FileError(self.rest, remedy)
        with files.writing(self.rest / _MARKER):
            (self.rest / _MARKER).touch()

    def prune(self) -> None:
        """Remove the pages of rounds that are gone. It comes last, so a failure loses no page."""
        for page in set(self.rest.glob("rounds/**/*.html")) - self._written:
            files.remove(page, below=self.rest)

    def links(self, page: str | None) -> dict[str, str]:
        """The addresses of the first page and of the folder, as seen from a page in the folder."""
        if page is None:
            return {"home": quote(self.index.name), "base": f"{quote(self.rest.name)}/"}
        up = "../" * page.count("/")
        return {"home": f"{up}../{quote(self.index.name)}", "base": up}

    def write(self, page: str | None, text: str) -> None:
        path = self.rest / page if page else self.index
        files.replace(path, text.encode(), sync=False)
        self._written.add(path)
