"""The label queue as a dialogue in the terminal."""

import typer

from harness.answers.goldens import parse_answers
from harness.cli.present.transcripts import present_evidence, present_turn
from harness.cli.tables import indented
from harness.cli.terminal import say
from harness.commands.label import LABELS_FILE, Item, Queue, save_label
from harness.errors import FileError
from harness.phrases import plural
from harness.workspace.workspace import Workspace

_KEYS = {"y": "YES", "n": "NO", "u": "UNKNOWN"}
_HELP = "y, n or u; several, such as nu, if each is acceptable; add # and a note; s skips; q quits"


def walk(workspace: Workspace, queue: Queue, by: str) -> None:
    saved = 0
    say(f"{plural(len(queue.items), 'question')} to label. Type {_HELP}.")
    try:
        for number, item in enumerate(queue.items, 1):
            say(f"\n{number}/{len(queue.items)}  {item.subject}: {item.question}", bold=True)
            _present(workspace, item)
            saved += _label(workspace, item, by)
    except typer.Abort:
        say()
    say(f"Saved {plural(saved, 'label')} in {LABELS_FILE}.")


def _present(workspace: Workspace, item: Item) -> None:
    if not item.recorded:
        indented(workspace.subjects[item.subject].description, 2, "dim")
        return
    indented(f"Answered {item.recorded} in {item.round}, turn {item.turn}", 2)
    for reason in item.reasons:
        indented(f"- {reason}", 2, "yellow")
    present_evidence(item.evidence)
    if item.following:
        indented("Then:", 2)
    for turn in item.following:
        present_turn(turn)


def _label(workspace: Workspace, item: Item, by: str) -> bool:
    while True:
        typed, _, note = typer.prompt("Right answer [y/n/u/s/q]").partition("#")
        typed = typed.strip().lower()
        if typed in ("q", "quit"):
            raise typer.Abort
        if typed in ("s", "skip"):
            return False
        if set(typed) <= _KEYS.keys():
            typed = "|".join(_KEYS[key] for key in typed)
        try:
            if answers := parse_answers(typed):
                save_label(workspace, item, answers, by, note.strip())
                return True
            say(f"Type {_HELP}.")
        except FileError as error:
            say(f"Not saved. {error}", colour="red")
