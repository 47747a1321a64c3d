"""DuckDB over the cassettes. It lives in memory, so it is never stale and holds no lock."""

import glob
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import orjson

from harness import files
from harness.audit.survey import Row, Survey
from harness.errors import HarnessError

VIEWS = (
    "runs", "rounds", "turns", "replies", "rulings", "votes", "evidence",
    "goldens", "verdicts", "findings",
)  # fmt: skip
_HERE = Path(__file__).parent
# The tables that Python fills. A column without a type is text.
_TABLES = {
    "cassettes": "file, turns INT, page, round, run, kind, subject, number INT, edition, pool, "
    "outcome, count INT, score INT, cost DOUBLE, ms BIGINT",
    "scores": "run, kind, guesser, edition, rounds INT, planned INT, score DOUBLE, ci_low DOUBLE, "
    "ci_high DOUBLE, estimate BOOL, rank INT, solve_rate DOUBLE, format_compliance DOUBLE, "
    "cost DOUBLE, lost_calls INT, credit",
    "goldens": "subject, question, answer, random BOOL, labelled_by, note, file, line INT, "
    "turns INT",
    "expected": "subject, question, answer, expected, verdict, golden, golden_match, note, drawn",
}


@contextmanager
def connect(survey: Survey) -> Iterator[duckdb.DuckDBPyConnection]:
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
            _fill(db, Path(scratch), "cassettes", survey.cassettes)
            _fill(db, Path(scratch), "scores", survey.score_rows())
            _fill(db, Path(scratch), "goldens", survey.golden_rows())
            _fill(db, Path(scratch), "expected", survey.expected_rows())
            # read_json needs one file at least, and any line of this one joins no cassette.
            paths = [row["file"] for row in survey.cassettes] or [f"{scratch}/cassettes.jsonl"]
            listing = Path(scratch, "files.jsonl")
            files.replace(listing, _json_lines({"file": glob.escape(p)} for p in paths), sync=False)
            db.execute(
                "SET VARIABLE files = (SELECT list(file) FROM read_json(?))",
                [glob.escape(str(listing))],
            )
            for views in sorted((_HERE / "views").glob("*.sql")):
                db.execute(views.read_text("utf-8"))
            yield db


def _fill(db: duckdb.DuckDBPyConnection, scratch: Path, table: str, rows: Iterable[Row]) -> None:
    """Through a file, which is hundreds of times faster than inserting rows."""
    declared = (column.strip().partition(" ") for column in _TABLES[table].split(","))
    columns = {name: kind or "VARCHAR" for name, _, kind in declared}
    path = scratch / f"{table}.jsonl"
    files.replace(
        path, _json_lines({name: row[name] for name in columns} for row in rows), sync=False
    )
    db.execute(
        f"CREATE TABLE internal.{table} AS "
        "FROM read_json(?, format = 'newline_delimited', columns = ?)",
        [glob.escape(str(path)), columns],
    )


def _json_lines(rows: Iterable[Row]) -> bytes:
    return b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)


def named_query(db: duckdb.DuckDBPyConnection, name: str) -> list[Row]:
    cursor = db.execute((_HERE / "queries" / f"{name}.sql").read_text("utf-8"))
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
