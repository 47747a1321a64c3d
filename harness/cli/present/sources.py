"""A run's Guesser, and the difference between two."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.cli.terminal import say, warn

if TYPE_CHECKING:
    from harness.commands.guesser_source import GuesserDiff, GuesserSource

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def present_source(result: GuesserSource) -> None:
    """One file comes bare, so that it can be sent to a file and played again."""
    for number, file in enumerate(result.files):
        if len(result.files) > 1:
            say(f"{chr(10) if number else ''}==> {file.name} <==", bold=True)
        say(file.text.removesuffix("\n"))
    for note in result.notes:
        warn(note)
    if result.unseen and len(result.files) > 1:
        warn(f"Known by digest only: {', '.join(result.unseen)}.")


def present_diff(result: GuesserDiff) -> None:
    for line in result.diff.splitlines():
        say(line, colour=_COLOURS.get(line[:1]))
    if result.same:
        say(f"{result.a} and {result.b} played the same Guesser.")
    elif result.same is None:
        say("What both runs kept is the same.")
    for note in result.notes:
        warn(note)
