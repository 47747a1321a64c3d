"""Merges two sources of one round. Their order matters only if two copies of one form differ."""

from typing import TypeVar, cast, get_args

from harness.game.records import Record, Reply, Turn
from harness.importers.page import page_run
from harness.store.lines import Form
from harness.store.recording import Round

T = TypeVar("T")
_RICHEST_FIRST: tuple[Form, ...] = get_args(Form)


def is_same_game(first: Round, second: Round) -> bool:
    return page_run(first) == page_run(second)


def merge(stored: Round, new: Round) -> Round:
    """Add to the richer source what only the other knows."""
    rich, poor = sorted((stored, new), key=lambda played: _RICHEST_FIRST.index(_forms(played)[0]))
    forms = tuple(form for form in _RICHEST_FIRST if form in _forms(rich) + _forms(poor))
    header = _fill(rich.header, poor.header)
    page = page_run(rich) if "page" in forms and len(forms) > 1 else None
    # Only a published run says how it is listed, and a later download knows better.
    listing = new if "published" in _forms(new) and new.header.guesser.name else stored
    lab = bool(listing.header.origin and listing.header.origin.lab)
    known = {"forms": forms, "page": page, "lab": lab}
    origin = header.origin and header.origin.model_copy(update=known)
    said, turns = list(map(_fuller, rich.replies, poor.replies)), rich.turns
    if forms == ("page",):
        turns = list(map(_saved_twice, said, rich.replies, rich.turns, poor.turns))
    elif _forms(poor) != ("page",):
        # A page shows less of the same evidence, so it can only add a reply's text.
        turns = list(map(_fill, rich.turns, poor.turns))
    return Round(
        header=header.model_copy(update={"origin": origin}),
        panels=list(map(_fill, rich.panels, poor.panels)),
        replies=said,
        turns=turns,
        pause=rich.pause,
        end=_fill(rich.end, poor.end),
        plan=max(filter(None, (new.plan, stored.plan)), key=lambda p: len(p.rounds), default=None),
    )


def _forms(played: Round) -> tuple[Form, ...]:
    return played.header.origin.forms if played.header.origin else ()


def _fuller(rich: Reply, poor: Reply) -> Reply:
    return max(rich, poor, key=lambda reply: (reply.text is not None, len(reply.retried)))


def _saved_twice(kept: Reply, first_reply: Reply, first: Turn, second: Turn) -> Turn:
    """Merge a turn from two saves of a page, which differ in line breaks and in open evidence."""
    fewer, more = sorted((second.ruling, first.ruling), key=lambda r: len(r.evidence) if r else 0)
    turn = first if kept is first_reply else second
    return turn.model_copy(update={"ruling": _fill(more, fewer)})


def _fill(rich: T, poor: T) -> T:
    """Return `rich`, with whatever it lacks taken from `poor`, field by field."""
    if rich is None or rich == ():
        return poor
    if isinstance(rich, Record) and isinstance(poor, Record):
        fields = {name: _fill(value, getattr(poor, name)) for name, value in rich}
        return cast(T, rich.model_copy(update=fields))
    if isinstance(rich, dict) and isinstance(poor, dict):
        return cast(T, {key: _fill(rich.get(key), poor.get(key)) for key in sorted(rich | poor)})
    return rich
