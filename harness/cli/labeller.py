"""The label queue as a dialogue in the terminal."""

import re

import typer

from harness.answers.golden_files import parse_answers
from harness.cli.names import named
from harness.cli.present.transcripts import present_evidence, present_turn
from harness.cli.tables import indented
from harness.cli.terminal import say
from harness.commands.label import Item, Queue, remove_label, save_label
from harness.errors import FileError
from harness.phrases import plural
from harness.workspace.workspace import Workspace

_KEYS = {"y": "YES", "n": "NO", "u": "UNKNOWN"}
_COMMANDS = {"s": "skip", "q": "quit", "z": "undo", "back": "undo"}
_HELP = """Type yes, no or unknown, or just y, n or u. If several are acceptable, type each: nu.
To add a note, follow it with # and the note. You can also skip (s), undo (z) or quit (q)."""


def walk(workspace: Workspace, queue: Queue) -> None:
    say(f"{plural(len(queue.items), 'question')} to label, as {queue.by}.")
    say(_HELP)
    saved: list[bool] = []
    """For each item that is done, whether it got a label."""
    try:
        while queue.items[len(saved) :] or _takes_back_last():
            if len(saved) == len(queue.items) or not _label(workspace, queue, saved):
                _undo(workspace, queue, saved)
    except typer.Abort:
        say()
    say(f"Saved {plural(sum(saved), 'label')} in {queue.file}.")


def _takes_back_last() -> bool:
    typed = typer.prompt("\nThat was the last. Enter ends, z undoes", "", show_default=False)
    return _command(typed) == "undo"


def _command(typed: str) -> str:
    word = typed.strip().lower()
    return _COMMANDS.get(word, word)


def _undo(workspace: Workspace, queue: Queue, saved: list[bool]) -> None:
    if not saved:
        say(f"There is nothing to undo. Earlier labels can be edited in {queue.file}.")
    elif saved.pop():
        remove_label(workspace, queue.items[len(saved)], queue.by)
        say("Took that label back.")


def _present(workspace: Workspace, item: Item) -> None:
    if not item.recorded:
        indented(workspace.subjects[item.subject].description, 2, "dim")
        return
    indented(f"Answered {item.recorded} in {named(item.round)}, turn {item.turn}", 2)
    for reason in item.reasons:
        indented(f"- {reason}", 2, "yellow")
    present_evidence(item.evidence)
    if item.following:
        indented("Then:", 2)
    for turn in item.following:
        present_turn(turn)


def _label(workspace: Workspace, queue: Queue, saved: list[bool]) -> bool:
    """Ask about the next item. False if the user wants to go back instead."""
    item = queue.items[len(saved)]
    say(f"\n{len(saved) + 1}/{len(queue.items)}  {item.subject}: {item.question}", bold=True)
    _present(workspace, item)
    while True:
        typed, _, note = typer.prompt("Right answer [y/n/u, s/z/q]").partition("#")
        if (word := _command(typed)) == "quit":
            raise typer.Abort
        if word in ("skip", "undo"):
            saved += [False] * (word == "skip")
            return word == "skip"
        if re.fullmatch(r"[ynu][ynu |/,]*", word):
            word = "|".join(_KEYS[key] for key in word if key in _KEYS)
        if not (answers := parse_answers(word.replace(" or ", "|"))):
            say(_HELP)
            continue
        try:
            result = save_label(workspace, item, answers, queue.by, note.strip())
        except FileError as error:
            say(f"Not saved. {error}", colour="red")
            continue
        for dispute in result.disputes:
            say(f"Saved, but now disputed (z undoes it): {dispute}", colour="yellow")
        saved.append(True)
        return True
