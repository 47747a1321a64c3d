"""Turns recordings into the rows of `queries/tables.sql`, so SQL never knows the stored format."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import orjson

from harness.analysis.parts import account_of
from harness.answers.goldens import described_id
from harness.answers.stand_in.saved import saved_answers
from harness.audit.cases import cases_in, standing
from harness.game.records import Action, Ask, Ruling, spelled
from harness.game.state import points
from harness.matching import wording
from harness.matching.actions import same_as
from harness.store import opinions
from harness.store.lines import LOGS
from harness.store.quote_checks import quote_checks
from harness.store.recording import Recording, Round
from harness.store.store import Store
from harness.store.summaries import RoundSummary

Row = dict[str, Any]
"""A row's keys that are not among its table's columns are ignored, and a missing one is NULL."""
Rows = Iterator[tuple[str, Row]]

TABLES = (
    "rounds", "turns", "replies", "votes", "evidence", "cases", "stand_in", "opinions", "quotes",
)  # fmt: skip
RULING_DETAILS = {
    "rationale": "TEXT",
    "model": "TEXT",
    "cost": "DOUBLE",
    "cost_estimated": "BOOL",
    "ms": "BIGINT",
    "fills": "TEXT",
}
"""The fields of a `Ruling` that are shown as they are, with their SQL types.

A field that is added here appears in the `rulings` view, and under each ruling in the report.
"""


def rows_in(store: Store, folder: str) -> Rows:
    """Yield each row of one folder of cassettes, with the name of its table."""
    run, subject = folder.split("/")
    paths = (path for path in store.paths(folder) if path.parent == store.folder / folder)
    for held in store.recordings(paths):
        yield from rows_of(held)
    if run == LOGS:
        yield from _beside_the_rulings(store, subject)


def rows_of(held: Recording) -> Rows:
    name, header = held.name, held.header
    if header.run == LOGS and header.kind not in ("ask", "kept"):
        return
    place: Row = {"round": name, "run": header.run, "subject": header.subject_id}
    place |= {"edition": header.edition.name, "round_kind": header.kind}
    marks = account_of(held).marks if isinstance(held, Round) else []
    parts = {mark.turn: mark.part for mark in marks}
    if isinstance(held, Round):
        yield "rounds", {**place, **_round(held)}
        for reply in held.replies:
            memory = None if reply.memory is None else orjson.dumps(reply.memory).decode()
            said = {"turn": reply.turn, "text": reply.text, "memory": memory}
            yield "replies", {"round": name, **said}
        for turn in (turn for turn in held.turns if turn.violation):
            yield "turns", {**place, **vars(turn), "kind": "violation", "part": parts[turn.turn]}
    for number, action, ruling in standing(held):
        at = {"round": name, "turn": number}
        count = held.turns[number - 1].count if isinstance(held, Round) else None
        ruled = _ruled(held, number, ruling) | {"part": parts.get(number)}
        yield "turns", {**place, **at, "count": count, **_asked(action), **ruled}
        for vote in ruling.votes:
            yield "votes", {**at, **vars(vote), "usage": None}
        for index, item in enumerate(ruling.evidence, 1):
            yield "evidence", {**at, **vars(item), "number": index, "host": item.site}
    for packed in cases_in(held, marks):
        yield "cases", {"subject": header.subject_id, "round": name, "packed": packed}


def _round(played: Round) -> Row:
    header, end = played.header, played.end
    page = header.origin and header.origin.page
    return {
        "kind": header.kind,
        "number": header.number,
        "pool": header.pool,
        "outcome": end and end.outcome.reason,
        "count": played.count if played.kept_its_turns else None,
        "score": end and points(header.edition, end.outcome),
        "estimate": bool(RoundSummary.of(played).estimates),
        "cost": played.costs().total,
        "ms": end and end.ms,
        "page": page and f"{page}/{header.subject_id}/{header.number}",
        "limit": header.edition.limit,
    }


def _asked(action: Action) -> Row:
    row: Row = {"question": str(action), "action": spelled(action), "key": same_as(action)}
    if not isinstance(action, Ask):
        return {**row, "kind": "guess", "junk": False}
    text = action.question
    return {**row, "kind": "question", "exact": wording.exact(text), "junk": wording.is_junk(text)}


def _ruled(held: Recording, turn: int, ruling: Ruling) -> Row:
    """Return the columns of a turn that come from its ruling.

    An imported turn may be the only copy of a ruling whose own round was not imported.
    """
    row = {name: getattr(ruling, name) for name in ("answer", "panel", *RULING_DETAILS)}
    row["cites"] = ruling.id(held.cited_as, turn)
    if not (reuse := ruling.reuse):
        return {**row, "origin": "own" if ruling.panel else None}
    row["match"] = reuse.match
    return {**row, "origin": "copy", "panel": reuse.sources[0].panel} if held.header.origin else row


def _beside_the_rulings(store: Store, subject: str) -> Rows:
    """Yield the rows of a subject's current stand-in answers, second opinions and quote checks."""
    about = {"subject": subject}
    for saved in saved_answers(store, subject):
        names = "edition", "answer", "sure", "model", "cost", "ms"
        said = {name: getattr(saved, name) for name in names}
        yield "stand_in", {**about, **_asked(saved.action), **said, "stand_in": saved.by}
    for log, entry in opinions.standing(store, store.logs(subject, "retest")).values():
        ruling, by = entry.ruling, opinions.candidate_of(store, log)
        row = {**about, **_asked(entry.action), **_ruled(log, entry.turn, ruling)}
        row |= {"candidate": by.name, "from_evidence": by.from_evidence}
        row["ruling"] = entry.about if "#" in (entry.about or "") else None
        row["described"] = described_id(log.header.subject)
        yield "opinions", {**row, "made_at": _utc(ruling.at)}
    for check in quote_checks(store, subject).values():
        yield "quotes", {**about, **vars(check), "checked_at": _utc(check.at)}


def _utc(at: datetime | None) -> datetime | None:
    return at and at.astimezone(UTC).replace(tzinfo=None)
