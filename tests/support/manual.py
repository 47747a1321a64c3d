"""Following a page of the manual, as a reader would."""

import re
import shlex
import shutil

from typer.testing import CliRunner

from harness.cli import app
from tests.support.place import ROOT, Place


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def blocks(name, language=r"\w+"):
    return re.findall(rf"^```({language})\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def words(text):
    """The random parts of runs' names are left out."""
    return " ".join(re.sub(r"-[0-9a-f]{8}\b", "-", text).split())


def follow(name, monkeypatch, edited="guesser.py"):
    """Each `text` block, with the output that it quotes. It starts in the current folder.

    `sh` blocks are run, and a `diff` is applied. A `console` block needs a server, and is skipped.
    """
    steps, output = {"cd": monkeypatch.chdir, "mv": shutil.move}, ""
    for language, body in blocks(name):
        if language == "diff":
            Place(".").edit(edited, *(line[1:] for line in body.splitlines()))
        elif language == "text":
            yield body, output
        for program, *arguments in map(shlex.split, body.splitlines() if language == "sh" else ()):
            if program == "harness":
                result = CliRunner().invoke(app, arguments, input="q\n", catch_exceptions=False)
                output = result.output
                assert result.exit_code in (0, 3), output
            elif program in steps:
                steps[program](*arguments)


def unprinted(shown, output):
    """The parts of a quoted output that were not printed. A line of `...` stands for a cut."""
    return [part for part in re.split(r"(?m)^\.\.\.$", shown) if words(part) not in words(output)]
