"""The Guesser's reply format. A reply's text is read exactly as Deep20Bench reads it."""

from typing import Literal

from pydantic_core import from_json

from harness.game.canon import canon
from harness.game.records import Action, Ask, Guess, Reply, Violation

Move = Action | Violation | Literal["ask"]
"""A move is what a reply amounts to. `ask` is a question whose words were not kept."""

RETRIED = ("empty_output", "incomplete_output")
"""These violations count only if a second attempt gives one too."""

_FIELDS = {"action", "question", "name", "description"}
# Unicode's White_Space. `str.strip()` would also take the separators U+001C to U+001F.
WHITE_SPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)


def read(reply: Reply) -> Move:
    """Parse a reply, unless its text was not kept, or was read by an earlier release's rules."""
    if reply.reported:
        return reply.reported
    return parse(reply.text or "", reply.finish or "stop")


def parse(text: str, finish: str = "stop") -> Action | Violation:
    if finish == "length":
        return "output_limit_exceeded"
    if finish != "stop":
        return "incomplete_output"
    if not text:
        return "empty_output"
    try:
        document = from_json(text.strip(WHITE_SPACE).encode(), allow_inf_nan=True)
    except ValueError:
        return "invalid_json"
    return _action(document) or "invalid_action"


def _action(document: object) -> Action | None:
    # Every replayed turn comes through here, and a mapping pattern takes five times as long.
    result = document.get("result") if type(document) is dict and len(document) == 1 else None
    if type(result) is not dict or result.keys() != _FIELDS:
        return None
    kind, question = result["action"], result["question"]
    name, about = result["name"], result["description"]
    if kind == "ASK" and name is None and about is None:
        question = _trimmed(question, 1000)
        return Ask(question) if question else None
    if kind == "GUESS" and question is None:
        name, about = _trimmed(name, 200), _trimmed(about, 1000)
        return Guess(name, about) if name and about else None
    return None


def _trimmed(value: object, limit: int) -> str:
    text = value.strip(WHITE_SPACE) if type(value) is str else ""
    return text if len(text) <= limit else ""


def document(action: Action) -> dict[str, dict[str, str | None]]:
    """Return an action as the object that the protocol sends."""
    blank = {"question": None, "name": None, "description": None}
    if isinstance(action, Ask):
        return {"result": {**blank, "action": "ASK", "question": action.question}}
    named = {"name": action.name, "description": action.description}
    return {"result": {**blank, "action": "GUESS", **named}}


def render(action: Action) -> str:
    return canon(document(action)).decode()
