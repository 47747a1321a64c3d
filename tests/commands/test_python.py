"""What every public function and result has in common."""

import inspect
import json
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import get_origin, get_type_hints

import numpy
import numpy as np
import pytest
from typer.testing import CliRunner

import harness
from harness import HarnessError
from harness.arguments import checked
from harness.cli import app
from harness.results import Result
from tests.support.episodes import episode
from tests.support.rounds import WIN, asks, store

FUNCTIONS = [name for name in harness.__all__ if inspect.isfunction(getattr(harness, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_refuses_a_wrong_type_by_name(empty, name):
    function = getattr(harness, name)
    parameters = inspect.signature(function).parameters
    workspace = [str(empty.root)] * ("workspace" in parameters)
    rest = [key for key in parameters if key != "workspace"]
    with pytest.raises(HarnessError, match="object"):
        function(**dict.fromkeys(parameters, object()))
    if rest:
        with pytest.raises(HarnessError, match=rf"{name}\(\): {rest[0]} must be .*, not object"):
            function(*workspace, **dict.fromkeys(rest, object()))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_dataclass_that_is_returned_displays_briefly(name):
    returned = get_type_hints(getattr(harness, name))["return"]
    is_plain = get_origin(returned) is list or returned in (type(None), Path, str)
    assert is_plain or issubclass(returned, Result)


@checked
def lists(names: Sequence[str], pairs: list[tuple[str, str]] | None = None) -> object:
    return list(names), pairs


@pytest.mark.parametrize("names", ["ab", ["ab"], ("ab",), {"ab"}, iter(["ab"]), {"ab": 1}.keys()])
def test_one_item_is_taken_for_a_list(names):
    assert lists(names) == (["ab"], None)
    assert lists([], ("a", "b")) == ([], [("a", "b")])


@pytest.mark.parametrize(
    "arguments", [(b"ab",), (1,), ([1],), ([["ab"]],), ({"a": "b"},), ([], "ab"), ([], ["ab"])]
)
def test_nothing_is_read_letter_by_letter(arguments):
    with pytest.raises(HarnessError, match="must be"):
        lists(*arguments)


def test_what_numpy_and_json_give_is_taken(starter):
    assert lists(np.array(["ab"]), [["a", "b"]]) == (["ab"], [("a", "b")])
    assert len(harness.audit_rulings(starter.root, max_wrong=np.int64(0)).failures) == 1
    with pytest.raises(HarnessError, match="suspects must be a valid integer, not bool"):
        harness.audit_rulings(starter.root, suspects=True)


def test_a_path_and_one_name_do_for_a_workspace_and_a_list(starter):
    assert [run.run for run in harness.score(starter.root, "baseline").runs] == ["baseline"]
    assert harness.replay(str(starter.root), "baseline/thor").rounds == 2
    played = harness.evaluate(starter.root, "baseline", "mine", subjects="thor")
    assert list(played.runs[0].subjects) == ["thor"]
    assert len(harness.ask(starter.root, ("thor", "Is it a god?")).answers) == 1
    with pytest.raises(HarnessError, match=r"sourcing\.live must be a valid boolean, not str"):
        harness.ask(starter.root, [], harness.Sourcing(live="no"))


def test_one_source_is_imported_and_nothing_else(empty, monkeypatch):
    monkeypatch.chdir(empty.root)
    for folder in ("in", "i", "n"):
        empty.write(f"{folder}/trial-001.json", json.dumps(episode(run=f"from-{folder}")))
    assert harness.import_rounds(empty.root, "in").imported == 1
    assert harness.import_rounds(empty.root, Path("in")).unchanged == 1
    with pytest.raises(HarnessError, match="A source is empty"):
        harness.import_rounds(empty.root, "")
    assert empty.workspace.store().runs() == ["from-in"]


def test_results_are_short_and_are_tables(starter):
    root = starter.root
    results = [
        harness.audit_rulings(root),
        harness.check(root),
        harness.compare_several(root, "baseline", "baseline"),
        harness.label_queue(root),
        harness.replay(root),
        harness.runs(root),
        harness.search(root),
        harness.show(root, "baseline/thor/1"),
        harness.sql(root, "FROM rulings"),
    ]
    for result in results:
        assert len(repr(result)) < 500
        tables = result._repr_html_().split("<table>")[1:]
        assert bool(tables) >= bool(result.to_dicts())
        assert all(table.count("<tr>") <= 21 for table in tables)
        assert json.loads(json.dumps(result.to_dicts())) == result.to_dicts()


def test_text_in_a_table_stays_text(empty):
    store(empty, [*asks(("<img src=x onerror=alert(1)>?", "NO")), WIN])
    query = 'SELECT question AS "<b>" FROM rulings'
    for result in (harness.search(empty.root), harness.sql(empty.root, query)):
        assert "&lt;img src=x" in (page := result._repr_html_())
        assert "<img" not in page
        assert "<b>" not in page


def test_a_result_becomes_a_data_frame(starter):
    pytest.importorskip("pandas")
    result = harness.score(starter.root)
    assert result.to_pandas().set_index("run")["score"]["baseline"] == result.runs[0].score
    with pytest.raises(HarnessError, match="It has: runs, problems"):
        result.to_pandas("rows")


def test_without_pandas_it_says_what_else_to_use(starter, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(HarnessError, match=r"to_dicts\(\)"):
        harness.score(starter.root).to_pandas()


def test_the_version_needs_no_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(app, ["--version"]).output == f"harness {harness.__version__}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sco", ["score"]),
        ("runs unh", ["unhide"]),
        ("score ba", ["baseline"]),
        ("show baseline/th", ["baseline/thor/1", "baseline/thor/2"]),
    ],
)
def test_the_shell_completes_commands_runs_and_rounds(starter, typed, offered):
    words = ["harness", "-C", str(starter.root), *typed.split()]
    asked = {"COMP_WORDS": " ".join(words), "COMP_CWORD": str(len(words) - 1)}
    env = {"_HARNESS_COMPLETE": "complete_bash", **asked}
    assert CliRunner().invoke(app, env=env, prog_name="harness").output.split() == offered


def test_a_number_of_jobs_that_would_play_nothing_is_refused():
    with pytest.raises(HarnessError, match="at least 1"):
        harness.Limits(jobs=-1)


def test_a_name_too_long_for_the_disk_is_bad_input(empty):
    """Asking whether such a file exists raises only before Python 3.14, so the words differ."""
    for command in ("import", "show"):
        said = empty.run(command, "x" * 300 + "/subject/1", status=2).stderr
        assert "too long" in said or "Unknown run" in said


def test_numpy_numbers_are_numbers_in_groups_of_options_too(starter):
    one, two = numpy.arange(1, 3)
    limits = harness.Limits(max_cost=numpy.float32(2), jobs=two)
    (run,) = harness.evaluate(starter.root, "baseline", rounds=one, limits=limits).runs
    assert run.rounds == 6
    queue = partial(harness.label_queue, starter.root, by="me", sample=10)
    assert queue(share=(one, two)) == queue(share=(1, 2))
