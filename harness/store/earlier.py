"""Cassette formats 1 and 2, read as the current one. No other code knows how they differ.

A round of an earlier format that is resumed gets lines of the current one, so every step here
leaves such a line as it is.
"""

from typing import Any

from harness.store.recording import Log, Recording

Fields = dict[str, Any]


def header(fields: Fields) -> tuple[Fields, Fields | None]:
    """A first line, and the plan of its run, which every round used to repeat."""
    plan, edition = fields.pop("plan", None), fields.get("edition")
    if fields.get("kind") == "ask" and fields["format"] == 1:
        fields.update(type="log", writer=str(fields.pop("number", "")))
    if type(edition) is dict:
        full = edition.pop("subjects", ()), edition.pop("rounds", 0)
        if type(plan) is dict:
            plan["whole"] = _is_whole(plan, *full)
    return fields, plan


def _is_whole(plan: Fields, subjects: list[str], rounds: int) -> bool:
    """An import's plan names its subjects by other ids, so they are only counted."""
    size = len(plan.get("subjects", ())), plan.get("numbers"), plan.get("left_out")
    return size == (len(subjects), [*range(1, rounds + 1)], None)


def lines(fields: Fields, recording: Recording) -> list[Fields]:
    """What any later line amounts to."""
    return [_from_format_1(fields, recording) if recording.header.format == 1 else fields]


def _from_format_1(fields: Fields, recording: Recording) -> Fields:
    """Format 1 kept rulings made outside a game as the replies and turns of a round."""
    if type(recording) is Log and fields.get("type") == "reply":
        return {"type": "begun", "turn": fields.get("turn"), "action": fields.get("reported")}
    if type(recording) is Log and fields.get("type") == "turn":
        return {"type": "entry", **{key: fields.get(key) for key in ("turn", "action", "ruling")}}
    ruling, roles = fields.get("ruling"), fields.get("roles")
    reuse = ruling.get("reuse") if type(ruling) is dict else None
    # It also took a name that was once rejected for a verdict on any description.
    if type(reuse) is dict and reuse.get("note") == "the same name, described differently":
        reuse["match"] = "name_only"
    elif fields.get("passages") and type(roles) is dict and type(roles.get("oracle")) is dict:
        roles["oracle"]["recorded_evidence"] = True
    return fields
