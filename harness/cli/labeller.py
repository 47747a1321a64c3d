"""The label queue as a dialogue in the terminal."""

import re
from collections.abc import Iterator

import typer

from harness.answers.golden_files import parse_answers
from harness.cli.app import Invocation
from harness.cli.terminal import show
from harness.commands.label import Queue, remove_label, save_label
from harness.errors import FileError
from harness.phrases import plural
from harness.results import Block, Line, Verbatim

_KEYS = {"y": "YES", "n": "NO", "u": "UNKNOWN"}
_COMMANDS = {"s": "skip", "q": "quit", "z": "undo", "back": "undo"}
_HELP = """Type yes, no or unknown, or just y, n or u. If several are acceptable, type each: nu.
To add a note, follow it with # and the note. You can also skip (s), undo (z) or quit (q)."""


def walk(call: Invocation, queue: Queue) -> Iterator[Block]:
    """Yield the dialogue. It runs only as its blocks are printed, so `--json` asks nothing."""
    yield from (*queue.blocks(), _HELP)
    saved: list[bool] = []
    """Each entry says whether an item that is done got a label."""
    try:
        while queue.items[len(saved) :] or _takes_back_last():
            if len(saved) == len(queue.items) or not _label(call, queue, saved):
                _undo(call, queue, saved)
    except typer.Abort:
        yield ""
    yield f"Saved {plural(sum(saved), 'label')} in {queue.file}."


def _takes_back_last() -> bool:
    typed = typer.prompt("\nThat was the last. Enter ends, z undoes", "", show_default=False)
    return _command(typed) == "undo"


def _command(typed: str) -> str:
    word = typed.strip().lower()
    return _COMMANDS.get(word, word)


def _undo(call: Invocation, queue: Queue, saved: list[bool]) -> None:
    if not saved:
        show([f"There is nothing to undo. Earlier labels can be edited in {queue.file}."])
    elif saved.pop():
        remove_label(call.workspace, queue.items[len(saved)], queue.by)
        show(["Took that label back."])


def _label(call: Invocation, queue: Queue, saved: list[bool]) -> bool:
    """Ask about the next item. Return False if the user wants to go back instead."""
    item = queue.items[len(saved)]
    subject = call.workspace.readable(item.subject)
    heading = f"\n{len(saved) + 1}/{len(queue.items)}  {subject}: {item.question}"
    show([Verbatim(heading, "strong")])
    if item.recorded:
        call.show(item.grounds())
    else:
        show([Verbatim(call.workspace.subjects[item.subject].description or "", "quiet", 2)])
    while True:
        typed, _, note = typer.prompt("Right answer [y/n/u, s/z/q]").partition("#")
        if (word := _command(typed)) == "quit":
            raise typer.Abort
        if word == "undo":
            return False
        if word == "skip":
            saved.append(False)
            return True
        if re.fullmatch(r"[ynu][ynu |/,]*", word):
            word = "|".join(_KEYS[key] for key in word if key in _KEYS)
        if not (answers := parse_answers(word.replace(" or ", "|"))):
            show([_HELP])
            continue
        try:
            result = save_label(call.workspace, item, answers, queue.by, note.strip())
        except FileError as error:
            show([Line(f"Not saved. {error}", "bad")])
            continue
        for dispute in result.disputes:
            call.show([Line(f"Saved, but now disputed (z undoes it): {dispute}", "caution")])
        saved.append(True)
        return True
