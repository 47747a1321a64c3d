"""Writes a report's files, and never replaces anything but an earlier report."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import orjson

from harness import files
from harness.errors import FileError

SIGNATURE = b'<meta name="generator" content="deep20-harness">'
_MARKER = ".harness-report"
_SUFFIXES = ".html", ".js", ".css"


class Folder:
    """A report on disk is a first page, and beside it one folder for all the other files.

    Every file but a page is named by its content, so no cache can give a page another's data.
    """

    def __init__(self, out: Path) -> None:
        self.index = out if out.suffix.lower() in (".html", ".htm") else out / "index.html"
        self.rest = self.index.with_name(f"{self.index.stem}_files")
        self._current: set[str] = set()
        self._versions: dict[str, str] = {}

    def claim(self) -> None:
        """Mark the folder as a report's, or raise if other files are in the way."""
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
        """Remove the files that this report did not write.

        Call it last, so a failure loses no page.
        """
        for path in list(self.rest.rglob("*")):
            name = path.relative_to(self.rest).as_posix()
            if path.suffix in _SUFFIXES and name not in self._current and path.is_file():
                files.remove(path, below=self.rest)

    def write_data(self, name: str, value: object) -> None:
        """Write data as a script, because a page on disk may not fetch. See `load` in common.js."""
        script = b"loaded(%s);\n" % orjson.dumps([name, value])
        version = self._versions[name] = _version(script)
        self.write(f"data/{name}.{version}.js", script)

    def write_versions(self) -> str:
        """Write the list of the data files' versions, and return the version of that list."""
        self.write_data("versions", sorted(self._versions.items()))
        return self._versions["versions"]

    def write_asset(self, source: Path) -> str:
        """Copy a script or a style sheet, and return its new name."""
        content = source.read_bytes()
        name = f"{source.stem}.{_version(content)}{source.suffix}"
        self.write(name, content)
        return name

    def write(self, page: str | None, data: bytes) -> None:
        """Write a file, or the first page if `page` is None. An unchanged file is left alone."""
        path = self.rest / page if page else self.index
        self._current.add(page or "")
        with suppress(OSError):
            if path.read_bytes() == data:
                return
        files.replace(path, data, sync=False)

    def links(self, page: str | None) -> dict[str, str]:
        """Return the addresses of the first page and of its folder, as seen from `page`."""
        if page is None:
            return {"home": quote(self.index.name), "base": f"{quote(self.rest.name)}/"}
        return {"home": f"../{quote(self.index.name)}", "base": ""}


def _version(content: bytes) -> str:
    return sha256(content).hexdigest()[:10]
