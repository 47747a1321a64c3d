"""The `harness` command: parse, call one library function, lay out the result."""

import gc
import io
import sys
from importlib import import_module

from harness.cli.app import app

# Importing a module registers its commands, and help lists them in this order.
for _job in ("replay", "play", "explain", "optimize", "run", "audit"):
    import_module(f"harness.cli.{_job}_commands")


def main() -> None:
    # Records hold no cycles, so the collector's default pace only rescans a growing heap.
    gc.freeze()
    gc.set_threshold(100_000, 20, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a file or a pipe a code page that lacks table rules and most scripts.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    app(prog_name="harness")
