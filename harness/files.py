"""Reading within limits, and writing that a crash or a full disk cannot leave half done."""

import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from itertools import takewhile
from pathlib import Path

from harness.errors import FileError

MAX_FILE_BYTES = 16 * 2**20
# This finds a UTF-8 letter or a word in another alphabet, which `from_bytes` takes for cp1252.
_NOT_WESTERN = re.compile(rb"[\xc2-\xde][\x80-\xbf]|\xe2[\x80-\xbf]{2}|[\x80-\xff]{4}")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if (found := path.stat()).st_size > limit:
            raise too_large(path, limit)
        if not stat.S_ISREG(found.st_mode):
            raise FileError(path, "is not a regular file. Name a saved file.")
        return path.read_bytes()
    except OSError as error:
        raise FileError(path, f"cannot be read ({error.strerror}). Check the path.") from error


def too_large(file: object, limit: int) -> FileError:
    return FileError(file, f"is over the limit of {limit / 2**20:g} MB. Split or remove it.")


def decode(data: bytes, file: object) -> str:
    """Decode UTF-8, or the encoding that a byte order mark names, with line ends as `\\n`."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        remedy = 'Save it again as UTF-8 (in a spreadsheet, "CSV UTF-8").'
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(file, f"is not in the UTF-8 encoding. {remedy}", line) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def read_sheet_text(path: Path) -> str:
    """Read a file as `read_text` does, or as Windows-1252, in which Excel saves its plain CSV."""
    data = read_bytes(path)
    try:
        # Sheets that were joined, as by a merge, have a byte order mark before each header.
        return decode(data, path).replace("\ufeff", "")
    except FileError:
        from charset_normalizer import from_bytes

        found = from_bytes(data, cp_isolation=["cp1252"]).best()
        if not found or _NOT_WESTERN.search(data):
            raise
        return decode(found.output(), path)


class WriteError(FileError):
    """The disk refuses, so going on would only lose more work."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make the file's folder, and turn a refusal by the disk into a message."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise _refused(path, error) from error


def _refused(path: Path, error: OSError) -> WriteError:
    return WriteError(
        path,
        f"cannot be written ({error.strerror}). What was saved before is intact. "
        "Free some space or allow writing, then repeat the command.",
    )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary file to write, which takes the place of `path` only if all goes well."""
    partial = path.absolute().with_name(f".{path.name}.{os.getpid()}.partial")
    with writing(path):
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def replace(path: Path, data: bytes, *, sync: bool = True) -> None:
    """Give a file new content, or leave it as it was."""
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(data)
        if sync:
            file.flush()
            os.fsync(file.fileno())


class Appender:
    """An appender keeps its file open from its first line on, since opening a file is slow."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: FileIO | None = None

    def append(self, data: bytes) -> None:
        try:
            self._file = self._file or self._path.open("ab", buffering=0)
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise _refused(self._path, error) from error

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None


def ignored_folder(folder: Path) -> Path:
    """Make a folder that git leaves out, whatever the workspace's own `.gitignore` says."""
    if not (ignore := folder / ".gitignore").exists():
        with writing(ignore):
            ignore.write_text("*\n", encoding="utf-8")
    return folder


def remove(path: Path, below: Path) -> None:
    """Delete a file, and those of its folders under `below` that this leaves empty."""
    with writing(path):
        path.unlink()
        for folder in takewhile(lambda folder: folder != below, path.parents):
            if not any(folder.iterdir()):
                folder.rmdir()
