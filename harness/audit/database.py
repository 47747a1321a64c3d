"""DuckDB, with the tables of the recordings kept under `.harness/`.

A kept file is never changed, so any number of processes can read it. An update is made on a copy,
for the folders that changed, and takes its place. A file's name says what it was made from, and
holds its checksum. Whatever goes wrong with it, the tables are made again.
"""

import glob
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import duckdb
import orjson

from harness import files
from harness.audit.tables import COLUMNS, rows_of
from harness.errors import FileError, HarnessError
from harness.game.canon import digest
from harness.progress import counted
from harness.store.index import derived_folder, stamp_of
from harness.store.store import Store

Row = dict[str, Any]

_QUERIES = Path(__file__).parent / "queries"
_KEPT = {table: f"folder, seq INT, {columns}" for table, columns in COLUMNS.items()}
_KEPT["folders"] = "folder, stamp"


class Database:
    """The recordings are in the catalogue `kept`, read-only. All else lasts for one command."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path) -> None:
        self.connection, self.scratch = connection, scratch

    def run(self, name: str, **texts: str) -> None:
        """Run a file of `queries/`, with SQL text in place of each `{name}` that is given."""
        script = (_QUERIES / f"{name}.sql").read_text("utf-8")
        self.connection.execute(script.format_map(texts) if texts else script)

    def named(self, name: str, **texts: str) -> list[Row]:
        self.run(name, **texts)
        columns = [column[0] for column in self.connection.description]
        return [dict(zip(columns, row, strict=True)) for row in self.connection.fetchall()]

    def tuples(self, query: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(query).fetchall()

    def insert(self, table: str, rows: Iterable[Row]) -> None:
        """Into a table that exists. Keys that are not among its columns are ignored."""
        self.insert_lines(table, [b"\n".join(map(orjson.dumps, rows))])

    def insert_lines(self, table: str, parts: Iterable[bytes]) -> None:
        path = self.scratch / "rows.jsonl"
        with files.writing(path), path.open("wb") as file:
            file.writelines(part + b"\n" for part in parts)
        self.load(table, path)

    def load(self, table: str, path: Path) -> None:
        """Through a file, which is hundreds of times faster than inserting rows."""
        described = self.tuples(f"DESCRIBE {table}")
        columns = ", ".join(f"'{name}': '{kind}'" for name, kind, *_ in described)
        self.connection.execute(
            f"INSERT INTO {table} FROM read_json({quoted(glob.escape(str(path)))}, "
            f"format = 'newline_delimited', columns = {{{columns}}})"
        )

    def attach(self, path: Path, name: str, mode: str = "READ_ONLY") -> None:
        self.connection.execute(f"ATTACH {quoted(str(path))} AS {name} ({mode})")


def quoted(text: str) -> str:
    """As an SQL literal. Binding a parameter makes DuckDB import pandas, which takes longer."""
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def connect(store: Store) -> Iterator[Database]:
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
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            db = Database(connection, Path(scratch))
            _attach_tables(db, store)
            yield db


def _attach_tables(db: Database, store: Store) -> None:
    stamps = {}
    for folder in store.folders():
        stamps[folder] = store.stamp(folder)
    release = stamp_of([duckdb.__version__])
    kept = sorted((store.root / ".harness" / "tables").glob(f"{release}-*.duckdb"))
    wanted = f"{release}-{digest(stamps, 24)}-"
    for path in (path for path in kept if path.name.startswith(wanted)):
        with suppress(OSError, duckdb.Error):
            if path.stem.endswith(_checksum(path)):
                db.attach(path, "kept")
                return
    copy = db.scratch / "tables.duckdb"
    if not any(_copied(path, copy) for path in kept):
        copy.unlink(missing_ok=True)
    try:
        held = _update(db, copy, store, stamps)
    except (duckdb.IOException, duckdb.TransactionException) as error:
        raise HarnessError(f"{error}\nFree some space in {db.scratch.parent}.") from None
    with suppress(FileError, OSError):
        _keep(copy, store.root, f"{release}-{digest(held, 24)}-{_checksum(copy)}.duckdb")
    db.attach(copy, "kept")


def _copied(path: Path, copy: Path) -> bool:
    try:
        return path.stem.endswith(_checksum(shutil.copyfile(path, copy)))
    except OSError:
        return False


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, 2**20), b""):
            value = crc32(block, value)
    return f"{value:08x}"


def _keep(made: Path, root: Path, name: str) -> None:
    path = derived_folder(root) / "tables" / name
    with files.replacing(path) as partial_file:
        shutil.copyfile(made, partial_file)
    for older in set(path.parent.glob("*.duckdb")) - {path}:
        older.unlink(missing_ok=True)


def _update(db: Database, path: Path, store: Store, stamps: Mapping[str, str]) -> dict[str, str]:
    """Bring a file up to date. Returns the stamps that its rows are known to match."""
    db.attach(path, "next", "READ_WRITE")
    db.connection.execute("SET memory_limit = '600MB'; BEGIN")
    for table, columns in _KEPT.items():
        typed = ", ".join(f'"{name}" {kind}' for name, kind in _columns(columns).items())
        db.connection.execute(f"CREATE TABLE IF NOT EXISTS next.{table} ({typed})")
    held: dict[str, str] = dict(db.tuples("FROM next.folders"))
    if old := ", ".join(quoted(folder) for folder in held if held[folder] != stamps.get(folder)):
        for table in _KEPT:
            db.connection.execute(f"DELETE FROM next.{table} WHERE folder IN ({old})")
    changed = [folder for folder in stamps if held.get(folder) != stamps[folder]]
    _write_rows(db.scratch, store, changed)
    for table in COLUMNS:
        db.load(f"next.{table}", db.scratch / f"{table}.jsonl")
    # Another process may have written to a folder since it was stamped.
    read = {folder: stamps[folder] if store.is_current(folder) else "" for folder in changed}
    db.insert("next.folders", ({"folder": folder, "stamp": read[folder]} for folder in read))
    db.run("link")
    db.connection.execute("COMMIT; DETACH next; RESET memory_limit")
    return {**stamps, **read}


def _write_rows(scratch: Path, store: Store, folders: list[str]) -> None:
    names = {table: list(_columns(_KEPT[table])) for table in COLUMNS}
    with files.writing(scratch / "turns.jsonl"), ExitStack() as opened:
        out = {t: opened.enter_context((scratch / f"{t}.jsonl").open("wb")) for t in COLUMNS}
        for folder in counted(folders, "folders read"):
            paths = (path for path in store.paths(folder) if path.parent == store.folder / folder)
            rows = (row for held in store.recordings(paths) for row in rows_of(held))
            for seq, (table, row) in enumerate(rows):
                cells = dict(zip(names[table], (folder, seq, *row), strict=False))
                out[table].write(orjson.dumps(cells, option=orjson.OPT_APPEND_NEWLINE))


def _columns(declared: str) -> dict[str, str]:
    columns = (column.strip().partition(" ") for column in declared.split(","))
    return {name: kind or "VARCHAR" for name, _, kind in columns}
