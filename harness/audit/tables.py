"""Recordings as the rows of tables, so that SQL never has to know the stored format."""

from collections.abc import Iterator
from datetime import UTC, datetime

from harness.audit.cases import cases_in, standing
from harness.game.records import Action, Ask, Ruling, spelled
from harness.game.state import points
from harness.matching import wording
from harness.store.recording import Log, Recording, Round

# Rows hold these columns in this order, and may end early. A column without a type is text.
# `action` is the question as `spelled` gives it, which no other question or guess shares.
COLUMNS = {
    "rounds": "round, run, kind, subject, number INT, edition, pool, outcome, count INT, "
    "score INT, cost DOUBLE, ms BIGINT, page",
    "turns": "round, run, subject, edition, round_kind, turn INT, count INT, violation, kind, "
    "question, action, exact, junk BOOL, answer, match, cites, origin, panel, rationale, model, "
    "cost DOUBLE, cost_estimated BOOL, ms BIGINT, fills, ruling, made BOOL",
    "replies": "round, turn INT, text",
    "votes": "round, turn INT, role, answer, basis, rationale, model, cost DOUBLE, ms BIGINT",
    "evidence": "round, turn INT, number INT, excerpt, url, host, kind, confirmed",
    "cases": "subject, round, turn INT, packed",
    "stand_in": "subject, version, edition, kind, question, action, answer, stand_in, sure BOOL, "
    "model, cost DOUBLE, ms BIGINT",
    "opinions": "subject, ruling, action, candidate, panel, from_evidence BOOL, answer, "
    "rationale, cost DOUBLE, ms BIGINT, made_at TIMESTAMP",
    "quotes": "subject, url, excerpt, status, detail, retry BOOL, checked_at TIMESTAMP",
}

TableRow = tuple[str, tuple[object, ...]]
"""A table's name, and a row for it."""


def rows_of(held: Recording) -> Iterator[TableRow]:
    if isinstance(held, Log) and held.header.kind not in ("ask", "kept"):
        yield from _beside_the_rulings(held)
        return
    name, header = held.name, held.header
    place = name, header.run, header.subject_id, header.edition.name, header.kind
    if isinstance(held, Round):
        yield "rounds", _round(held)
        yield from (("replies", (name, reply.turn, reply.text)) for reply in held.replies)
        for turn in (turn for turn in held.turns if turn.violation):
            yield "turns", (*place, turn.turn, turn.count, turn.violation, "violation")
    for number, action, ruling in standing(held):
        count = held.turns[number - 1].count if isinstance(held, Round) else None
        asked = *_asked(action), *_compared(action)
        yield "turns", (*place, number, count, None, *asked, *_ruled(held, number, ruling))
        for vote in ruling.votes:
            voted = vote.role, vote.answer, vote.basis, vote.rationale, vote.model
            yield "votes", (name, number, *voted, vote.cost, vote.ms)
        for index, item in enumerate(ruling.evidence, 1):
            cited = item.excerpt, item.url, item.site, item.kind, item.confirmed
            yield "evidence", (name, number, index, *cited)
    for number, packed in cases_in(held):
        yield "cases", (header.subject_id, name, number, packed)


def _round(played: Round) -> tuple[object, ...]:
    header, end = played.header, played.end
    page = header.origin and header.origin.page
    return (
        *(played.name, header.run, header.kind, header.subject_id, header.number),
        *(header.edition.name, header.pool, end and end.outcome.reason),
        played.count if played.kept_its_turns else None,
        end and points(header.edition, end.outcome),
        *(played.costs().total, end and end.ms),
        page and f"{page}/{header.subject_id}/{header.number}",
    )


def _asked(action: Action) -> tuple[str, str, str]:
    return "question" if isinstance(action, Ask) else "guess", str(action), spelled(action)


def _compared(action: Action) -> tuple[str | None, bool]:
    if isinstance(action, Ask):
        return wording.exact(action.question), wording.is_junk(action.question)
    return None, False


def _ruled(held: Recording, turn: int, ruling: Ruling) -> tuple[object, ...]:
    """An imported turn may be the only copy of a ruling whose own round was not imported."""
    own = not ruling.reuse and ruling.panel
    origin = "own" if own else "copy" if ruling.reuse and held.header.origin else None
    panel = ruling.reuse.sources[0].panel if ruling.reuse and origin else ruling.panel
    return (
        *(ruling.answer, ruling.reuse and ruling.reuse.match, ruling.id(held.cited_as, turn)),
        *(origin, panel, ruling.rationale, ruling.model, ruling.cost, ruling.cost_estimated),
        *(ruling.ms, ruling.fills),
    )


def _beside_the_rulings(log: Log) -> Iterator[TableRow]:
    header, subject = log.header, log.header.subject_id
    for entry in log.entries:
        ruling, paid = entry.ruling, (entry.ruling.cost, entry.ruling.ms)
        # An entry with `about` repeats an earlier one, to mark it as measured.
        if header.kind == "stand_in" and ruling.reuse and not entry.about:
            said = ruling.answer, ruling.reuse.by, ruling.reuse.sure, ruling.model
            about = subject, header.subject.version_with_notes, header.edition.name
            yield "stand_in", (*about, *_asked(entry.action), *said, *paid)
        elif header.kind == "retest":
            from_evidence = bool(log.panels) and "oracle" not in log.panel_at(entry.turn).roles
            by = header.candidate, ruling.panel, from_evidence
            opinion = ruling.answer, ruling.rationale, *paid, _utc(ruling.at)
            yield "opinions", (subject, entry.about, spelled(entry.action), *by, *opinion)
    for line in log.quotes:
        for quote in line.quotes:
            found = quote.status, quote.detail, quote.retry, _utc(line.at)
            yield "quotes", (subject, quote.url, quote.excerpt, *found)


def _utc(at: datetime | None) -> datetime | None:
    return at and at.astimezone(UTC).replace(tzinfo=None)
