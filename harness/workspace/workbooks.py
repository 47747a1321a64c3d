"""Reads the cells of a workbook, such as an `.xlsx` or `.ods` file, as text.

A few bytes of any workbook format can stand for gigabytes, and the library that reads them aborts
when memory runs out. So each workbook is read in a process of its own, within one set of limits.
"""

import json
import re
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from time import monotonic

from harness import files
from harness.errors import FileError

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_CELLS = 5_000_000
MAX_UNPACKED_BYTES = 128 * 2**20
MAX_MEMORY_BYTES = 2**30
MAX_SECONDS = 60
_READER = Path(__file__).with_name("workbook_reader.py")
_TOO_LARGE = (
    f"is too large. A workbook may span {MAX_CELLS:,} cells, and unpack to "
    f"{MAX_UNPACKED_BYTES >> 20} MB. Delete any stray cells far from the table, or split it."
)


class _Merged(str):
    """An empty text that can be told from other empty texts."""


MERGED_WITH_LEFT = _Merged()
"""The value of a merged cell in each column after its first.

A merged cell gives its text to each of its rows. Its further columns read as empty, because a
heading or a question that is drawn wide is still one value.
"""


def read_workbook(path: Path) -> dict[str, list[list[str]]]:
    """Return the rows of every visible worksheet, by the worksheet's name."""
    worksheets = json.loads(_as_json(files.read_bytes(path), path))
    return {
        name: [[MERGED_WITH_LEFT if cell is None else cell for cell in row] for row in rows]
        for name, rows in worksheets.items()
    }


@lru_cache(maxsize=8)
def _as_json(data: bytes, path: Path) -> bytes:
    command = [sys.executable, "-P", str(_READER), str(MAX_CELLS), str(MAX_UNPACKED_BYTES)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as reader:
        try:
            text, complaint = _within_limits(reader, data, path)
        finally:
            reader.kill()
    # Python, Rust and calamine each have their own words for running out of memory.
    if len(text) > MAX_UNPACKED_BYTES or re.search(rb"(?i)memory|limit exceeded", complaint):
        raise FileError(path, _TOO_LARGE)
    if reader.returncode:
        why = complaint.decode(errors="replace").strip().rpartition("\n")[2].split(": ", 1)[-1]
        raise FileError(
            path, f"cannot be read as a workbook ({why}). Save it again, without a password."
        )
    return text


def _within_limits(reader: subprocess.Popen[bytes], data: bytes, path: Path) -> tuple[bytes, bytes]:
    """Return the reader's stdout and stderr, or raise if it takes too much time or memory.

    Memory is watched from this process, since only Linux would enforce a cap.
    """
    import psutil

    deadline = monotonic() + MAX_SECONDS
    assert reader.stdin
    with suppress(BrokenPipeError):
        reader.stdin.write(data)
    while monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return reader.communicate(timeout=0.02)
        with suppress(psutil.Error):
            if psutil.Process(reader.pid).memory_info().rss > MAX_MEMORY_BYTES:
                break
    raise FileError(path, _TOO_LARGE)
