"""Only the latest of an imported model's official runs is ranked."""

import json

import pytest

from tests.support.episodes import listed_run


def run(name, day, model="Model One", model_id=None):
    listed = listed_run(name, model) | {"model_id": model_id, "max_questions": 30}
    listed["subjects"][0]["trials"][0]["episode"]["started_at"] = f"2026-08-{day:02}T10:00:00Z"
    return listed


@pytest.mark.parametrize(
    ("official", "lab", "ranked"),
    [
        ([run("A", 2), run("B", 1), run("C", 1, "Model Two")], [], {"A", "C"}),
        ([run("A", 1, "Old name", "M-1"), run("B", 2, "New name", "M-1")], [], {"B"}),
        ([run("A", 1, model_id="M-1"), run("B", 2, model_id="M-2")], [], {"A", "B"}),
        ([run("A", 1), run("B", 2, model_id="M-1")], [], {"B"}),
        ([run("A", 1)], [run("B", 2)], {"A"}),
    ],
    ids=["by name", "renamed", "namesakes", "earlier import", "later lab run"],
)
def test_only_the_latest_official_run_has_a_rank(empty, official, lab, ranked):
    download = {"schema_version": 9, "official_runs": official, "lab_runs": lab}
    empty.run("import", empty.write("download.json", json.dumps(download)))
    runs = empty.json("score")["runs"]
    assert {found["run"] for found in runs if found["rank"]} == ranked
    assert all(found["score"] == 1 for found in runs)
