"""Where a report's files go. Only an earlier report is ever replaced."""

import shutil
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

    def clear(self) -> None:
        remedy = "is not from an earlier report. Move it, or name another place with --out."
        if self.index.parent.is_file():
            raise FileError(self.index.parent, "is a file. Give --out a folder, or a .html name.")
        if self.index.exists() and SIGNATURE not in files.read_bytes(self.index):
            raise FileError(self.index, remedy)
        if self.rest.exists() and not (self.rest / _MARKER).exists():
            raise FileError(self.rest, remedy)
        with files.writing(self.rest / _MARKER):
            (self.rest / _MARKER).touch()
            if (self.rest / "rounds").exists():
                shutil.rmtree(self.rest / "rounds")

    def links(self, page: str | None) -> dict[str, str]:
        """The addresses of the first page and of the folder, as seen from a page in the folder."""
        if page is None:
            return {"home": quote(self.index.name), "base": f"{quote(self.rest.name)}/"}
        up = "../" * page.count("/")
        return {"home": f"{up}../{quote(self.index.name)}", "base": up}

    def write(self, page: str | None, text: str) -> None:
        files.replace(self.rest / page if page else self.index, text.encode(), sync=False)
