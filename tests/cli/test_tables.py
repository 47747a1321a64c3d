import pytest

from harness.cli import tables


@pytest.mark.parametrize(
    "cell",
    ["plain", "two\n  lines", "漢字", "a\tb\x1b[31m", None, pytest.param("w " * 1200, id="wide")],
)
def test_a_long_table_looks_as_rich_would_print_it(capsys, monkeypatch, cell):
    printed = []
    for many in (0, 100):
        monkeypatch.setattr(tables, "_MANY_ROWS", many)
        tables.table("Title", [">#", "Run", ">Mean score", "A"], [(10, cell, 1.5, "end"), [2] * 4])
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
