"""A turn as one cell of a strip. Its glyph and shape say all that its colour does."""

from typing import NamedTuple

from harness.answers.goldens import Verdict
from harness.game.records import Guess, Turn

_GLYPHS = {"YES": "Y", "RATHER_YES": "y", "NO": "–", "RATHER_NO": "n", "UNKNOWN": "?"}


class Mark(NamedTuple):
    classes: str
    glyph: str
    text: str


def mark(turn: Turn, verdict: Verdict | None) -> Mark:
    if not turn.ruling:
        return Mark("violation", "!", f"Malformed reply: {turn.violation}")
    answer, reuse = turn.ruling.answer, turn.ruling.reuse
    flags = {
        "guess": isinstance(turn.action, Guess),
        "wrong": verdict == "wrong",
        "predicted": reuse and reuse.match == "predicted",
    }
    classes = " ".join([answer.lower(), *(flag for flag, holds in flags.items() if holds)])
    remarks = "".join(f" ({flag})" for flag in ("wrong", "predicted") if flags[flag])
    return Mark(classes, _GLYPHS[answer], f"{turn.action} {answer}{remarks}")
