import duckdb
import pytest

import harness
from harness.audit.views import VIEWS
from tests.support.place import Place
from tests.support.rounds import WIN, asks, store


def test_the_views_hold_the_published_rounds(published_once):
    counts = published_once.sql(
        "SELECT (SELECT count(*) FROM runs), (SELECT count(*) FROM rounds), count(*), "
        "count(*) FILTER (kind = 'question'), count(*) FILTER (kind = 'guess'), "
        "(SELECT count(*) FROM evidence) FROM turns"
    )
    assert counts == [(9, 315, 5531, 4143, 1309, 6304)]


@pytest.fixture
def place(tmp_path):
    place = Place(harness.init(tmp_path / "it's [a]=b *", empty=True).root)
    store(place, [*asks(("=cmd|\x1b[31m [red]?", "NO")), WIN])
    return place


def test_text_stays_text_in_a_table_and_in_csv(place):
    query = "SELECT question, -turn AS n FROM turns WHERE turn = 1"
    assert "=cmd|\\x1b[31m [red]?" in place.text("sql", query)
    assert place.text("sql", query, "--csv").split() == [
        "question,n",
        "'=cmd|\\x1b[31m",
        "[red]?,-1",
    ]


def test_files_for_notebooks(place):
    database, parquet = place.root / "all.duckdb", place.root.parent / "turns.parquet"
    place.run("sql", "--out", database)
    place.run("sql", "FROM turns", "--out", parquet)
    with duckdb.connect(database, read_only=True) as db:
        assert {name for (name,) in db.sql("SHOW TABLES").fetchall()} == set(VIEWS)
        assert db.sql("FROM turns").fetchall() == db.read_parquet(str(parquet)).fetchall()
    # DuckDB 1.0 opens only the storage format 64.
    assert int.from_bytes(database.read_bytes()[12:20], "little") == 64
    assert "exists already" in place.text("sql", "--out", database, status=2)


def test_no_extension_is_ever_fetched(place):
    settings = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%known_extensions'"
    assert place.sql(settings) == [("false",), ("false",)]


@pytest.mark.parametrize(
    "query",
    [
        "COPY turns TO '{}'",
        "WITH c AS (COPY (SELECT 1) TO '{}') FROM c",
        "EXPLAIN ANALYZE COPY turns TO '{}'",
        "EXPORT DATABASE '{}.d'",
        "ATTACH '{}.duckdb'; SELECT 1",
        "SET enable_external_access = true; COPY turns TO '{}'; SELECT 1",
        "CALL enable_logging(storage = 'file', storage_path = '{}'); SELECT 1",
        "CALL enable_profiling(format = 'json', save_location = '{}.json'); SELECT 1",
        "-- {}",
    ],
)
def test_a_query_writes_no_file(empty, query):
    target = empty.write("notes.csv", "mine\n")
    before = empty.files()
    for out in ((), ("--out", empty.root / "all.duckdb")):
        empty.run("sql", query.format(target), *out, status=2)
        assert empty.files() == before


def test_a_pivot_is_a_query(place):
    assert place.sql("PIVOT (SELECT answer FROM turns) ON answer") == [(1, 1)]


def test_a_bad_query_names_the_views(place):
    assert "The views are runs, rounds" in place.text("sql", "FROM turn", status=2)


def test_columns_of_one_name_are_both_kept(place):
    assert place.sql("SELECT 1 AS a, 2 AS a") == [(1, 2)]


def test_repeated_names_and_nested_bytes_come_through(empty):
    assert empty.sql(r"SELECT 1 a, 2 a, 3 a_2, ['\xff'::BLOB]") == [(1, 2, 3, ["ff"])]
