"""Opens DuckDB with the recordings as tables.

The file of tables is kept in the store's index, and each command works on a copy of its own. Making
it anew would take ten times as long as a query, so only the folders that changed are read.
"""

import glob
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import orjson

from harness import files
from harness.audit.tables import RULING_DETAILS, TABLES, Row, rows_in
from harness.errors import HarnessError
from harness.progress import counted
from harness.store.index import stamp_of
from harness.store.store import Store

_QUERIES = Path(__file__).parent / "queries"


class Database:
    """One command's connection to DuckDB.

    The recordings are in the read-only catalogue `kept`. Every other table lasts only for the
    command.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path) -> None:
        self.connection, self.scratch = connection, scratch

    def run(self, name: str, **texts: str) -> None:
        """Run a file of `queries/`, with SQL text in place of each `{name}` that is given."""
        script = (_QUERIES / f"{name}.sql").read_text("utf-8")
        self.connection.execute(script.format_map(texts) if texts else script)

    def rows(self, name: str, **texts: str) -> list[Row]:
        """Run a file of `queries/`, and return its rows as dictionaries."""
        self.run(name, **texts)
        columns = [column[0] for column in self.connection.description]
        return [dict(zip(columns, row, strict=True)) for row in self.connection.fetchall()]

    def tuples(self, query: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(query).fetchall()

    def insert(self, table: str, rows: Iterable[Row]) -> None:
        self.load(table, self.file("rows.jsonl", b"\n".join(map(orjson.dumps, rows))))

    def file(self, name: str, data: bytes) -> Path:
        files.replace(self.scratch / name, data, sync=False)
        return self.scratch / name

    def load(self, table: str, path: Path) -> None:
        """Add lines of JSON to a table. A file is hundreds of times faster than inserting rows."""
        described = self.tuples(f"DESCRIBE {table}")
        columns = ", ".join(f"'{name}': '{kind}'" for name, kind, *_ in described)
        self.connection.execute(
            f"INSERT INTO {table} FROM read_json({quoted(glob.escape(str(path)))}, "
            f"format = 'newline_delimited', columns = {{{columns}}})"
        )


def quoted(text: str) -> str:
    """Return text as an SQL literal.

    Binding a parameter would make DuckDB import pandas, slowly.
    """
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def connect(store: Store) -> Iterator[Database]:
    try:
        folder = TemporaryDirectory(prefix="harness-")
    except OSError:
        raise HarnessError("No temporary folder can be written. Free some space.") from None
    offline = dict.fromkeys(("autoinstall_known_extensions", "autoload_known_extensions"), False)
    with folder as scratch, duckdb.connect(config={**offline, "temp_directory": scratch}) as opened:
        opened.execute("SET enable_progress_bar = false")
        db = Database(opened, Path(scratch))
        try:
            path = _tables(db, store)
            opened.execute(f"ATTACH {quoted(str(path))} AS kept (READ_ONLY)")
            db.run("internal")
            yield db
        except (duckdb.IOException, duckdb.TransactionException) as error:
            raise HarnessError(f"{error}\nCheck the path, and that the disk has room.") from None


def _tables(db: Database, store: Store) -> Path:
    """Bring a copy of the file of tables up to date with the cassettes, and return its path."""
    path, release = db.scratch / "kept.duckdb", stamp_of([duckdb.__version__])
    if earlier := store.index.get("tables", release):
        db.file(path.name, earlier)
    db.connection.execute(f"ATTACH {quoted(str(path))} AS made; USE made; BEGIN")
    if not earlier:
        db.run("tables", ruling_details=", ".join(map(" ".join, RULING_DETAILS.items())))
    held, stamps = set(db.tuples("FROM folders")), {(f, store.stamp(f)) for f in store.folders()}
    if changed := sorted({folder for folder, _ in held ^ stamps}):
        _read_again(db, store, changed)
    db.connection.execute("COMMIT; USE memory; DETACH made")
    if changed:
        store.index.put("tables", release, path.read_bytes())
    return path


def _read_again(db: Database, store: Store, folders: list[str]) -> None:
    with files.writing(db.scratch / "turns"), ExitStack() as opened:
        lines = {name: opened.enter_context((db.scratch / name).open("wb")) for name in TABLES}
        for folder in counted(folders, "folders read"):
            for seq, (name, row) in enumerate(rows_in(store, folder)):
                lines[name].write(orjson.dumps({"folder": folder, "seq": seq, **row}) + b"\n")
    for name in (*TABLES, "folders"):
        db.tuples(f"DELETE FROM {name} WHERE folder IN ({', '.join(map(quoted, folders))})")
    for name in TABLES:
        db.load(name, db.scratch / name)
    # Another process may have written to a folder since it was stamped.
    there = set(store.folders()).intersection(folders)
    stamps = {folder: store.stamp(folder) if store.is_current(folder) else "" for folder in there}
    db.insert("folders", ({"folder": name, "stamp": stamp} for name, stamp in stamps.items()))
    db.run("link")
