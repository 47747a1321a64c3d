import json
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import files
from harness.errors import FileError
from harness.game.canon import digest
from harness.importers import published, raw
from harness.importers.documents import parse_yaml
from harness.importers.draft import Skipped
from harness.importers.sources import RoundFile
from tests.support.episodes import episode

BOMB = "payload:\n a0: &a0 [x, x]\n" + "".join(
    f" a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
)


def put(place, name, document):
    return place.write(f"in/{name}", json.dumps(document))


def test_an_unknown_subject_is_added(empty):
    result = empty.json("import", put(empty, "one.json", episode()))
    assert result["subjects_added"] == ["grace-hopper"]
    assert empty.workspace.subjects["T-0099"].category == "person"


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("trial-002.json", "", "is empty"),
        ("trial-002.json", json.dumps(episode())[:500], "not valid JSON"),
        ("trial-002.json", '{"name": "x"}', "not a Deep20Bench file"),
        ("trial-002.json", "[" * 100_000, "recursion limit"),
        ("trial-002.json", json.dumps(episode() | {"schema_version": 4}), "Upgrade"),
        ("trial-002.json", json.dumps(episode() | {"edition_id": "2.0"}), "edition"),
        ("trial-002.json", json.dumps(episode(question="Male?")), "a different game"),
        ("trial-002.json", " " * (files.MAX_FILE_BYTES + 1), "limit of 16 MB"),
        ("trial-002.json", "[" + "{}," * 300_000 + "{}]", "200,000 values"),
        ("trial-002/result.yml", BOMB, "aliases expanded"),
        ("trial-002/result.yml", "payload: " + "[" * 100 + "]" * 100, "64 levels"),
        ("trial-002/result.yml", "payload: !!python/name:os.getcwd", "not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_and_the_others_are_imported(empty, name, content, complaint):
    put(empty, "trial-001.json", episode())
    bad = empty.write(f"in/{name}", content)
    result = empty.json("import", empty.root / "in", status=2)
    (problem,) = result["problems"]
    assert (result["imported"], problem["file"]) == (1, str(bad))
    assert complaint in problem["message"]


def test_a_clones_other_files_are_skipped_without_error(empty):
    put(empty, "docs/data/runs/x/trial-001.json", episode())
    put(empty, "docs/data/editions.json", {"editions": [{"execution_id": "x"}]})
    for name in ("README.md", "tsconfig.json", "ci.yml", "LICENSE.txt", ".git/HEAD"):
        empty.write(f"in/{name}", "{ // not ours")
    result = empty.json("import", empty.root / "in")
    assert (result["imported"], result["skipped"]) == (1, 5)


def test_names_cannot_leave_the_workspace_or_collide(empty):
    names = ["../../outside", "/outside", "x" * 299 + "a", "x" * 299 + "b"]
    for number, name in enumerate(names):
        put(empty, f"{number}.json", episode(run=name, subject=name.replace("../../", "../up/")))
    assert empty.json("import", empty.root / "in")["imported"] == 4
    assert list(empty.root.parent.iterdir()) == [empty.root]
    assert len(empty.json("score")["runs"]) == 4
    assert empty.json("replay", names[3])["rounds"] == 1


def test_a_truncated_import_is_no_unfinished_round(empty):
    empty.run("import", put(empty, "one.json", episode()))
    (path,) = empty.workspace.store().paths()
    path.write_bytes(path.read_bytes()[:-40])
    assert "1.jsonl: is cut off after turn 2" in empty.text("replay", status=2)


def places(value):
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in pairs:
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


odd_values = st.sampled_from([None, -1, 0, 10**30, 1.5, "", " ", "x", True, [], {}, [[]], "1e999"])


def outcome(read):
    try:
        return RoundFile("file", read).read().header.kind
    except FileError as error:
        return error.problem.file
    except Skipped:
        return "skipped"


@given(st.integers(0, 10_000), odd_values)
def test_no_value_in_an_episode_crashes_the_importer(where, value):
    document = episode()
    spots = list(places(document))
    parent, key = spots[where % len(spots)]
    parent[key] = value
    assert outcome(partial(published.read_episode, document, None, "file")) in ("import", "file")


@pytest.fixture(scope="module")
def trial(data):
    path = min(data.glob("deep20bench/raw/runs/*/*/subjects/T-0007/trials/*/result.yml"))
    return json.dumps(parse_yaml(path.read_text("utf-8"), path)["payload"])


@given(where=st.integers(0, 10_000), value=odd_values.filter(lambda value: value != 10**30))
def test_no_value_in_a_trial_crashes_the_importer(trial, where, value):
    payload = json.loads(trial)
    spots = list(places(payload))
    parent, key = spots[where % len(spots)]
    parent[key] = value
    document = {"payload": payload, "integrity_hash": digest({"payload": payload}, 64)}

    def read():
        raw.screen(document, "file")
        return raw.read_trial(document, None, "file")

    assert outcome(read) in ("import", "file", "skipped")


def test_a_run_whose_only_round_diverges_is_named_and_left_out(empty):
    document = episode()
    document["episode"]["counted_questions"] = 7
    empty.run("import", put(empty, "one.json", document))
    for command in ("score", "audit", "report"):
        assert "1.jsonl: diverges at turn 2" in empty.text(command, status=2)
    empty.run("check", status=1)
