"""`show`: one round's transcript, or one turn of it."""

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
    """The round `RUN/SUBJECT/N` or a log. With `#TURN`, as in a ruling's id, only that turn."""
    store, found = workspace.store(), _TURN.fullmatch(name.strip())
    name, turn = (found[1], int(found[2])) if found else (name.strip(), None)
    held, turn = _elsewhere(store, name, turn) or (
        store.load(store.path(workspace.recording_name(name))).recording,
        turn,
    )
    try:
        shown = Transcript.of(held, partial(Goldens(workspace).expect, held.header.subject_id))
    except FileError:
        # A sheet that cannot be read is for `audit` to report, and should not hide a round.
        shown = Transcript.of(held)
    if isinstance(held, Round):
        shown = replace(shown, calls=guesser_calls(store, held))
    shown = shown if turn is None else _only(shown, turn)
    known = quote_checks(store, held.header.subject_id)
    checks = [
        replace(check, ruling=f"{held.cited_as}#{one.turn}")
        for one in shown.turns
        for item in (one.ruling.evidence if one.ruling else ())
        if (check := known.get((item.url, item.excerpt)))
    ]
    return replace(shown, quote_checks=checks)


def _elsewhere(store: Store, name: str, turn: int | None) -> tuple[Recording, int | None] | None:
    """What stands for a round that is not there: its kept rulings, or an import's copy of one."""
    parts = name.split("/")
    if len(parts) != 3 or store.path(name).exists() or not store.folders(subject=parts[1]):
        return None
    if logs := [log for log in store.logs(parts[1], "kept") if log.cited_as == name]:
        return max(logs, key=lambda log: len(log.entries)), turn
    for ruling in store.rulings(parts[1]).all if turn else ():
        if ruling.copy and (ruling.round, ruling.turn) == (name, turn):
            copy, at = ruling.copy
            return _elsewhere(store, copy, at) or (store.round(copy), at)
    return None


def _only(whole: Transcript, turn: int) -> Transcript:
    turns = [one for one in whole.turns if one.turn == turn]
    replies = [one for one in whole.replies if one.turn == turn]
    calls = [call for call in whole.calls if call.turn == turn]
    if not (turns or replies or calls):
        last = max([one.turn for one in whole.turns] + [len(whole.replies)])
        raise HarnessError(f"{whole.round} has no turn {turn}. Its last is {last}.")
    last_words = None if turns else whole.last_words
    marks = [one for one in whole.marks if one.turn == turn]
    return replace(
        whole, turns=turns, marks=marks, replies=replies, last_words=last_words, calls=calls
    )
