"""`sql`: run a user's own query, or write files for notebooks."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from os import PathLike
from pathlib import Path

import duckdb

from harness import files
from harness.arguments import public
from harness.audit.database import Database, quoted
from harness.audit.facts import gather
from harness.audit.tables import Row
from harness.audit.views import VIEWS, create_views
from harness.errors import FileError, HarnessError, Problem
from harness.phrases import inert, plural
from harness.results import Block, Result, Table, Verbatim
from harness.workspace.sheets import csv_text
from harness.workspace.workspace import Workspace

_ONLY_READS = (
    "Give a query that reads the views, such as SELECT. It can open no file. "
    "To write one, or to join files of your own in a notebook, use --out."
)


@dataclass(frozen=True)
class Queried(Result):
    TABLE = "rows"

    columns: list[str]
    rows: list[Row]
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        first = self.rows[0] if self.rows else {}
        numeric = {name for name, cell in first.items() if isinstance(cell, int | float)}
        columns = [f">{name}" if name in numeric else name for name in self.columns]
        rows = [["NULL" if cell is None else cell for cell in row.values()] for row in self.rows]
        yield Table("", columns, rows)
        yield plural(len(rows), "row")

    def to_csv(self) -> str:
        """Return the rows as CSV that neither a spreadsheet nor a terminal would obey."""

        def printable(cell: object) -> object:
            return cell if cell is None or isinstance(cell, int | float) else inert(cell)

        return csv_text([self.columns, *([*map(printable, row.values())] for row in self.rows)])


@dataclass(frozen=True)
class Exported(Result):
    file: str
    problems: list[Problem]

    def blocks(self) -> Iterator[Block]:
        yield Verbatim(f"Wrote {self.file}.")


@public
def sql(workspace: Workspace, query: str) -> Queried:
    """Run a query over the views."""
    with gather(workspace) as facts, _explaining_errors():
        create_views(facts, query)
        relation = _relation(facts.db, query)
        columns: list[str] = []
        for name in relation.columns:
            # A join can return one name twice, and a row's keys must differ.
            while name in columns:
                name += f"_{len(columns) + 1}"
            columns.append(name)
        rows = [dict(zip(columns, map(_plain, row), strict=True)) for row in relation.fetchall()]
    return Queried(columns, rows, facts.store.problems)


@public
def export(
    workspace: Workspace,
    file: str | PathLike[str],
    query: str | None = None,
    *,
    force: bool = False,
) -> Exported:
    """Write a query as Parquet, or every view (and the query, as `result`) as a DuckDB file."""
    path = Path(file)
    parquet = path.suffix.lower() == ".parquet"
    if not parquet and path.suffix.lower() != ".duckdb":
        raise FileError(path, "must end in .duckdb or .parquet. For CSV, use --csv.")
    if parquet and not query:
        raise HarnessError('A Parquet file holds one query. Give one, such as "FROM turns".')
    if path.exists() and not force:
        raise FileError(path, "exists already. Name another file, or replace it with --force.")
    with gather(workspace) as facts, _explaining_errors():
        create_views(facts, query if parquet else None)
        written = facts.db.scratch / "exported"
        if parquet and query:
            _relation(facts.db, query).write_parquet(str(written))
        else:
            _write_database(facts.db, written, query)
        with files.replacing(path) as partial:
            shutil.copyfile(written, partial)
    return Exported(str(path), facts.store.problems)


def _write_database(db: Database, path: Path, query: str | None) -> None:
    if query:
        _relation(db, query).create("result")
    # Notebooks often have an older DuckDB, which cannot open the newest storage format.
    db.tuples(f"ATTACH {quoted(str(path))} AS saved (STORAGE_VERSION 'v1.0.0')")
    for view in (*VIEWS, "result") if query else VIEWS:
        db.tuples(f"CREATE TABLE saved.{view} AS FROM memory.main.{view}")
    db.tuples("DETACH saved")


def _relation(db: Database, query: str) -> duckdb.DuckDBPyRelation:
    """Run a query, which DuckDB keeps from the network and from all files but this command's."""
    db.tuples(
        f"SET allowed_directories = [{quoted(str(db.scratch))}]; "
        "SET enable_external_access = false; SET lock_configuration = true"
    )
    if (relation := db.connection.sql(query)) is None:
        raise HarnessError(_ONLY_READS)
    return relation


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return float(value) if isinstance(value, Decimal) else value


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.IOException, duckdb.TransactionException):
        raise
    except duckdb.PermissionException:
        raise HarnessError(_ONLY_READS) from None
    except duckdb.Error as error:
        raise HarnessError(f"{error}\nThe views are {', '.join(VIEWS)}.") from None
