"""Lists the files that a user keeps in a folder, such as `goldens/` or `subjects/`."""

import os
from collections.abc import Iterator
from pathlib import Path

from harness.errors import FileError


def visible_files(top: Path) -> Iterator[Path]:
    """Yield the files in and below a folder, except hidden ones and spreadsheets' lock files."""
    seen = set()
    for folder, subfolders, names in os.walk(top, onerror=_refuse, followlinks=True):
        # A link may lead back to a folder above it.
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (
            Path(folder, name) for name in sorted(names) if not name.startswith((".", "~$"))
        )


def _refuse(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise FileError(error.filename, f"cannot be read ({error.strerror}). Check the path.")
