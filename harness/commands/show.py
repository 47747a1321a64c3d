"""`show`: give one round's transcript, or one turn of it."""

import re
from dataclasses import replace
from functools import partial

from harness.analysis.calls import guesser_calls
from harness.answers.goldens import Goldens
from harness.arguments import public
from harness.errors import FileError, HarnessError
from harness.report.transcript import Transcript
from harness.store.quote_checks import quote_checks
from harness.store.recording import Recording, Round
from harness.store.store import Store
from harness.workspace.workspace import Workspace

_TURN = re.compile(r"(.*)#([0-9]{1,9})", re.DOTALL)


@public
def show(workspace: Workspace, name: str) -> Transcript:
    """Return the round `RUN/SUBJECT/N`, or a log. `#TURN` after the name picks one turn."""
    store, found = workspace.store(), _TURN.fullmatch(name.strip())
    name, turn = (found[1], int(found[2])) if found else (name.strip(), None)
    if substitute := _substitute(store, name, turn):
        held, turn = substitute
    else:
        held = store.load(store.path(workspace.recording_name(name))).recording
    try:
        shown = Transcript.of(held, partial(Goldens(workspace).expect, held.header.subject_id))
    except FileError:
        # A sheet that cannot be read is for `audit` to report, and should not hide a round.
        shown = Transcript.of(held)
    if isinstance(held, Round):
        shown = replace(shown, calls=guesser_calls(store, held))
    shown = shown if turn is None else _only_turn(shown, turn)
    known = quote_checks(store, held.header.subject_id)
    checks = [
        replace(check, ruling=f"{held.cited_as}#{move.turn}")
        for move in shown.turns
        for item in (move.ruling.evidence if move.ruling else ())
        if (check := known.get((item.url, item.excerpt)))
    ]
    return replace(shown, quote_checks=checks)


def _substitute(store: Store, name: str, turn: int | None) -> tuple[Recording, int | None] | None:
    """Return what stands for a missing round: its kept rulings, or an import's copy of one."""
    parts = name.split("/")
    if len(parts) != 3 or store.path(name).exists() or not store.folders(subject=parts[1]):
        return None
    if logs := [log for log in store.logs(parts[1], "kept") if log.cited_as == name]:
        return max(logs, key=lambda log: len(log.entries)), turn
    for ruling in store.rulings(parts[1]).all if turn else ():
        if ruling.copy and (ruling.round, ruling.turn) == (name, turn):
            copy, at = ruling.copy
            return _substitute(store, copy, at) or (store.round(copy), at)
    return None


def _only_turn(whole: Transcript, turn: int) -> Transcript:
    turns = [move for move in whole.turns if move.turn == turn]
    replies = [reply for reply in whole.replies if reply.turn == turn]
    calls = [call for call in whole.calls if call.turn == turn]
    if not (turns or replies or calls):
        last = max([move.turn for move in whole.turns] + [len(whole.replies)])
        raise HarnessError(f"{whole.round} has no turn {turn}. Its last is {last}.")
    last_words = None if turns else whole.last_words
    marks = [mark for mark in whole.marks if mark.turn == turn]
    return replace(
        whole, turns=turns, marks=marks, replies=replies, last_words=last_words, calls=calls
    )
