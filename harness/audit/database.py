"""DuckDB, fed from the store, so that SQL never has to know the stored format."""

import glob
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import orjson

from harness import files
from harness.audit.facts import Facts, Row
from harness.errors import HarnessError
from harness.game.records import Action, Guess, Ruling
from harness.game.state import points
from harness.store.recording import Recording, Round

# Rows hold these columns in this order. A column without a type is text.
COLUMNS = {
    "rounds": "round, run, kind, subject, number INT, edition, pool, outcome, count INT, "
    "score INT, cost DOUBLE, ms BIGINT, page",
    "turns": "round, run, subject, edition, round_kind, turn INT, kind, question, violation, "
    "count INT, answer, match, ruling, panel, rationale, model, cost DOUBLE, cost_estimated BOOL, "
    "ms BIGINT, fills",
    "replies": "round, turn INT, text",
    "votes": "round, turn INT, role, answer, basis, rationale, model, cost DOUBLE, ms BIGINT",
    "evidence": "round, turn INT, number INT, excerpt, url, host, kind, confirmed",
}


def rows_of(held: Recording) -> Iterator[tuple[str, tuple[object, ...]]]:
    """Each row, with the name of its table."""
    name, header = held.name, held.header
    place = name, header.run, header.subject_id, header.edition.name, header.kind
    if isinstance(held, Round):
        yield "rounds", _round(held)
        yield from (("replies", (name, reply.turn, reply.text)) for reply in held.replies)
        for turn in (turn for turn in held.turns if turn.violation):
            yield "turns", (*place, turn.turn, "violation", None, turn.violation, turn.count)
    for number, action, ruling in held.ruled():
        count = held.turns[number - 1].count if isinstance(held, Round) else None
        yield "turns", (*place, number, *_asked(action), None, count, *_ruled(name, number, ruling))
        for vote in ruling.votes:
            voted = vote.role, vote.answer, vote.basis, vote.rationale, vote.model
            yield "votes", (name, number, *voted, vote.cost, vote.ms)
        for index, item in enumerate(ruling.evidence, 1):
            cited = item.excerpt, item.url, item.site, item.kind, item.confirmed
            yield "evidence", (name, number, index, *cited)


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


def _asked(action: Action) -> tuple[str, str]:
    return "guess" if isinstance(action, Guess) else "question", str(action)


def _ruled(name: str, turn: int, ruling: Ruling) -> tuple[object, ...]:
    return (
        *(ruling.answer, ruling.reuse and ruling.reuse.match, ruling.id(name, turn), ruling.panel),
        *(
            ruling.rationale,
            ruling.model,
            ruling.cost,
            ruling.cost_estimated,
            ruling.ms,
            ruling.fills,
        ),
    )


VIEWS = (
    "runs", "rounds", "turns", "replies", "rulings", "votes", "evidence",
    "goldens", "verdicts", "findings",
)  # fmt: skip
_HERE = Path(__file__).parent
# The tables that Python fills. A column without a type is text.
_TABLES = {
    **COLUMNS,
    "made": "round, turn INT",
    "scores": "run, kind, guesser, edition, rounds INT, planned INT, score DOUBLE, ci_low DOUBLE, "
    "ci_high DOUBLE, estimate BOOL, rank INT, solve_rate DOUBLE, format_compliance DOUBLE, "
    "cost DOUBLE, lost_calls INT, credit",
    "goldens": "subject, question, answer, random BOOL, labelled_by, note, file, line INT, "
    "turns INT",
    "expected": "subject, question, answer, expected, verdict, golden, golden_match, note, drawn",
}


@contextmanager
def connect(facts: Facts) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        folder = TemporaryDirectory(prefix="harness-")
    except OSError:
        raise HarnessError("No temporary folder can be written. Free some space.") from None
    with folder as scratch:
        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": scratch,
        }
        with duckdb.connect(config=config) as db:
            db.execute("SET enable_progress_bar = false; CREATE SCHEMA internal")
            for table, rows in _rows(facts).items():
                _fill(db, Path(scratch), table, rows)
            db.execute((_HERE / "views.sql").read_text("utf-8"))
            yield db


def _rows(facts: Facts) -> dict[str, list[Row]]:
    store = facts.store
    found: dict[str, list[Row]] = {table: [] for table in COLUMNS}
    names = {table: list(_columns(table)) for table in found}
    for held in store.recordings(map(store.path, facts.names)):
        for table, row in rows_of(held):
            found[table].append(dict(zip(names[table], row, strict=False)))
    made = (
        one.copy or (one.round, one.turn) for s in store.subjects() for one in store.rulings(s).all
    )
    return found | {
        "made": [{"round": place[0], "turn": place[1]} for place in made],
        "scores": list(facts.score_rows()),
        "goldens": list(facts.golden_rows()),
        "expected": list(facts.expected_rows()),
    }


def _columns(table: str) -> dict[str, str]:
    declared = (column.strip().partition(" ") for column in _TABLES[table].split(","))
    return {name: kind or "VARCHAR" for name, _, kind in declared}


def _fill(db: duckdb.DuckDBPyConnection, scratch: Path, table: str, rows: Iterable[Row]) -> None:
    """Through a file, which is hundreds of times faster than inserting rows."""
    path, columns = scratch / f"{table}.jsonl", _columns(table)
    lines = (orjson.dumps({name: row.get(name) for name in columns}) for row in rows)
    files.replace(path, b"\n".join(lines), sync=False)
    db.execute(
        f"CREATE TABLE internal.{table} AS "
        "FROM read_json(?, format = 'newline_delimited', columns = ?)",
        [glob.escape(str(path)), columns],
    )


def named_query(db: duckdb.DuckDBPyConnection, name: str) -> list[Row]:
    cursor = db.execute((_HERE / "queries" / f"{name}.sql").read_text("utf-8"))
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
