"""The `harness` command: parse, call one library function, present the result."""

import io
import sys

from harness.cli import play_commands, replay_commands
from harness.cli.app import app

__all__ = ["app", "main", "play_commands", "replay_commands"]


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="harness")
