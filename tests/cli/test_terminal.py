import os
import re
import sys

import pytest
from rich.cells import cell_len

from harness.cli.terminal import show
from harness.results import Line, RunId, Table, Verbatim


@pytest.fixture
def printed(capsys, monkeypatch):
    def lines(*blocks, width=None, named=str):
        if width:
            monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
            monkeypatch.setitem(os.environ, "COLUMNS", str(width))
        show(blocks, named)
        return re.sub("\x1b\\[\\d+m", "", capsys.readouterr().out).splitlines()

    return lines


def test_a_table_aligns_figures_right_and_wide_letters_too(printed):
    rows = [(10, "two\n  lines", 1.5), (2, "漢字\x1b", None)]
    assert printed(Table("Title", [">#", "Run", ">Score"], rows)) == [
        "Title",
        " #  Run       Score",
        "───────────────────",
        "10  two         1.5",
        "      lines",
        " 2  漢字\\x1b",
        "",
    ]


def test_only_a_terminal_folds_and_it_loses_no_word(printed):
    words = " ".join(f"w{number}" for number in range(100))
    blocks = Table("", ["Text", ">N"], [(words, 12345)]), Line(words, indent=4)
    assert sum(words in line for line in printed(*blocks)) == 2
    folded = printed(*blocks, width=40)
    assert max(map(cell_len, folded)) <= 40
    assert [word for word in " ".join(folded).split() if word[0] == "w"] == words.split() * 2
    assert "12345" in folded[2]


def test_only_our_own_sentences_and_cells_of_runs_are_given_names(printed):
    blocks = "a", Line("a"), Verbatim("a"), Table("", ["x", "y"], [(RunId("a"), "a")])
    assert printed(*blocks, named=str.upper) == ["A", "A", "a", "x  y", "────", "A  a", ""]


def test_remarks_go_under_an_id_before_it_is_folded(printed):
    table = Table("", ["Run", "Note", ">N"], [("a-long-id-of-a-run", "is quick", 1)], ["Note"])
    assert printed(table)[2] == "a-long-id-of-a-run  is quick  1"
    assert printed(table, width=24)[2:4] == ["a-long-id-of-a-run  1", "  is quick"]
