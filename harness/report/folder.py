"""Where a report's files go. Only an earlier report is ever replaced."""

import os
from pathlib import Path
from urllib.parse import quote
from zlib import crc32

from harness import files
from harness.errors import FileError

SIGNATURE = b'<meta name="generator" content="deep20-harness">'
_MARKER = ".harness-report"
_CHANGING = ("rounds", "evidence", "subjects")
"""The subfolders whose files come and go with the cassettes."""


class Folder:
    """A first page, and beside it one folder for all the rest."""

    def __init__(self, out: Path) -> None:
        self.index = out if out.suffix.lower() in (".html", ".htm") else out / "index.html"
        self.rest = self.index.with_name(f"{self.index.stem}_files")
        self._current: set[str] = set()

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
        for changing in _CHANGING:
            for folder, _, names in list(os.walk(self.rest / changing)):
                under = Path(folder).relative_to(self.rest).as_posix()
                for name in names:
                    if name.endswith((".html", ".js")) and f"{under}/{name}" not in self._current:
                        files.remove(Path(folder, name), below=self.rest)

    def links(self, page: str | None) -> dict[str, str]:
        """The addresses of the first page and of the folder, as seen from a page in the folder."""
        if page is None:
            return {"home": quote(self.index.name), "base": f"{quote(self.rest.name)}/"}
        up = "../" * page.count("/")
        return {"home": f"{up}../{quote(self.index.name)}", "base": up}

    def write(self, page: str | None, data: bytes) -> int:
        """Returns the checksum that `keep` takes."""
        files.replace(self.rest / page if page else self.index, data, sync=False)
        self._current.add(page or "")
        return crc32(data)

    def keep(self, page: str, checksum: int) -> bool:
        """Leave a file in place, if it is still there as it was written."""
        if page not in self._current:
            try:
                with open(f"{self.rest}/{page}", "rb", buffering=0) as file:  # noqa: PTH123
                    if crc32(file.read()) != checksum:
                        return False
            except OSError:
                return False
            self._current.add(page)
        return True
