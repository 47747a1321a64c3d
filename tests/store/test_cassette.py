import errno
import io
import json
import re
import shutil
from pathlib import Path

import pytest

import harness
from harness.errors import FileError
from harness.experiments.confirmation import confirmation
from harness.experiments.plans import ConfirmPlan, SweepPlan
from harness.store import cassette as storage
from harness.store.lines import FORMAT
from tests.support.place import ROOT, Place
from tests.support.rounds import MALFORMED, WIN, asks, made_up, scripted, store

MOVES = [*asks(("Née à Ulm?\u2028", "YES")), MALFORMED, WIN]


def test_a_round_comes_back_as_it_was_written(empty):
    cassette = storage.read(store(empty, MOVES))
    assert (cassette.recording, cassette.edit) == (made_up(MOVES), None)


def test_reformatting_is_no_edit(empty):
    path = store(empty, MOVES)
    lines = (
        json.dumps(json.loads(line), sort_keys=True) for line in path.read_bytes().splitlines()
    )
    path.write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    cassette = storage.read(path)
    assert (cassette.recording, cassette.edit) == (made_up(MOVES), None)
    assert empty.sql("SELECT count(*) FROM turns") == [(3,)]


def test_every_cut_is_a_clear_error_or_resumes_to_the_same_bytes(empty):
    path = store(empty, MOVES)
    whole, lines = path.read_bytes(), list(made_up(MOVES).lines())
    for size in [*range(0, len(whole), 7), *(n for n, byte in enumerate(whole) if byte == 10)]:
        path.write_bytes(whole[:size])
        if size < whole.index(b"\n"):
            with pytest.raises(FileError, match=r"1\.jsonl.*Restore it"):
                storage.read(path)
            continue
        cassette = storage.read(path)
        for line in lines[len(list(cassette.recording.lines())) :]:
            cassette.append(line)
        assert path.read_bytes().rstrip() == whole.rstrip()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "is empty"),
        (b'{"name": "other"}\n', "is not a cassette"),
        (b"\x89PNG\r\n\x00\xff", "not a whole line of JSON"),
        (b'{"type": "round", "format": 99}\n', "Upgrade deep20-harness"),
        (b'{"type": "round", "x": ' + b"[" * 100_000 + b"\n", "not a whole line of JSON"),
    ],
    ids=["empty", "foreign", "binary", "newer", "nested"],
)
def test_a_bad_file_is_named_and_the_rest_are_replayed(empty, content, complaint):
    store(empty, MOVES)
    empty.write("cassettes/a/albert-einstein/2.jsonl", content)
    result = empty.json("replay", status=2)
    (problem,) = result["problems"]
    assert (result["rounds"], problem["file"]) == (1, "cassettes/a/albert-einstein/2.jsonl")
    assert complaint in problem["message"]


def test_a_copied_cassette_does_not_count_twice(empty):
    path = store(empty, MOVES)
    shutil.copy(path, path.with_name("1 copy.jsonl"))
    assert "holds round a/albert-einstein/1" in empty.text("score", status=2)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_refuses_loses_nothing_and_says_so(empty, monkeypatch, code):
    store(empty, [*asks(("Alive?", "NO"), ("Male?", "YES")), WIN])
    before, room, real_open = empty.files("cassettes/a"), iter(range(3)), Path.open

    class FillingUp(io.FileIO):
        def write(self, data):
            if next(room, None) is None:
                super().write(data[:11])
                raise OSError(code, "No room")
            return super().write(data)

    def open_until_full(path, mode="r", *args, **options):
        return FillingUp(path, "a") if mode == "ab" else real_open(path, mode, *args, **options)

    def evaluate():
        return harness.evaluate(empty.workspace, scripted("Alive?", "Male?"), "b", against="a")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_until_full)
        with pytest.raises(FileError, match=r"cannot be written \(No room\).*intact"):
            evaluate()
    assert evaluate().runs[0].score == 2
    assert empty.files("cassettes/a") == before


def test_reading_commands_write_nothing(starter):
    before = starter.files()
    for command in (["replay", "--http"], ["score"], ["audit"], ["coverage"]):
        starter.run(*command)
    starter.run("ask", "thor", "Is the figure male?")
    assert starter.files() == before


def test_the_frozen_format_1_workspace_opens_whole(tmp_path):
    """Never regenerate these files: every later release must read them as they are."""
    frozen = Place(shutil.copytree(ROOT / "tests/cassette/format-1", tmp_path / "frozen"))
    replayed = frozen.json("replay")
    assert (replayed["rounds"], replayed["turns"], replayed["diverged"]) == (7, 20, [])
    scores = {run["run"]: run["score"] for run in frozen.json("score")["runs"]}
    assert scores == {"imported": 1, "recorded": 3, "filled": 2, "retried": 1, "paused": None}
    assert frozen.sql("SELECT (SELECT count(*) FROM rulings), (SELECT count(*) FROM votes)") == [
        (9, 13)
    ]
    for played in frozen.workspace.store().rounds():
        again = storage.read(storage.Cassette.create(tmp_path / "1.jsonl", played.copy()).path)
        assert again.recording.header.format == FORMAT
        assert (again.recording.turns, again.recording.costs()) == (played.turns, played.costs())


def test_the_frozen_format_2_workspace_opens_whole(tmp_path):
    """Never regenerate these files: every later release must read them as they are."""
    frozen = Place(shutil.copytree(ROOT / "tests/cassette/format-2", tmp_path / "frozen"))
    replayed = frozen.json("replay", "--http")
    assert [replayed[name] for name in ("rounds", "turns", "calls", "diverged")] == [9, 20, 19, []]
    scores = {run["run"]: (run["score"], run["estimate"]) for run in frozen.json("score")["runs"]}
    assert scores == {
        **dict.fromkeys(("BX-1", "recorded", "judged-later", "stepped"), (1, False)),
        "sweep-e-d43683": (1, True),
        "stood-in": (2, True),
    }
    views = "rulings", "votes", "quotes", "second_opinions", "stand_in_answers"
    assert [len(frozen.sql(f"FROM {view}")) for view in views] == [10, 13, 5, 1, 2]
    (said,) = frozen.json("ask", "Einstein", "French?", "--answers-from", "recorded")["answers"]
    assert said["sources"][0]["round"] == "removed/albert-einstein/1"
    (plan,) = SweepPlan.saved(frozen.root, [])
    assert (plan.against, plan.cap) == ("recorded", 1)
    lines = (
        line for path in frozen.workspace.store().paths() for line in path.read_bytes().splitlines()
    )
    assert len({json.loads(line)["type"] for line in lines}) == 13


def test_the_frozen_format_3_workspace_opens_whole(tmp_path):
    """Never regenerate these files: every later release must read them as they are."""
    frozen = Place(shutil.copytree(ROOT / "tests/cassette/format-3", tmp_path / "frozen"))
    replayed = frozen.json("replay", "--http")
    assert [replayed[name] for name in ("rounds", "turns", "calls", "diverged")] == [14, 23, 16, []]
    runs = {re.sub("-[0-9a-f]{8}", "", run["run"]): run for run in frozen.json("score")["runs"]}
    assert {name: (run["score"], run["estimate"]) for name, run in runs.items()} == {
        **dict.fromkeys(("recorded", "confirm-g-1"), (1, False)),
        **dict.fromkeys(("stepped", "stood-in", "sweep-g-1"), (1, True)),
        "confirm-g-0": (0, False),
        "sweep-g-0": (0, True),
    }
    assert (runs["recorded"]["planned"], runs["recorded"]["lost_calls"]) == (2, 1)
    views = "rulings", "votes", "second_opinions", "stand_in_answers"
    assert [len(frozen.sql(f"FROM {view}")) for view in views] == [6, 10, 1, 1]
    assert "def guess" in frozen.text("runs", "source", "stood-in")
    (plan,) = ConfirmPlan.saved(frozen.root, [])
    assert confirmation(plan, frozen.workspace.store()).difference == plan.claim.gap == -1


def test_the_frozen_format_4_workspace_opens_whole(tmp_path):
    """Never regenerate these files: every later release must read them as they are."""
    frozen = Place(shutil.copytree(ROOT / "tests/cassette/format-4", tmp_path / "frozen"))
    replayed = frozen.json("replay", "--http")
    assert [replayed[name] for name in ("rounds", "turns", "calls", "diverged")] == [21, 39, 6, []]
    runs = {re.sub("-[0-9a-f]{8}", "", run["run"]): run for run in frozen.json("score")["runs"]}
    shown = {
        name: (run["score"], run["rank"], run["cost"]["guesser"]) for name, run in runs.items()
    }
    assert shown == {"recorded": (1, 1, 0.04), "own-panel": (3, 2, 0.08), "g-2": (2, None, 0.06)}
    views = "rulings", "votes", "guesser_calls", "replies WHERE memory IS NOT NULL"
    assert [len(frozen.sql(f"FROM {view}")) for view in views] == [8, 18, 39, 39]
    assert "--rounds 1 --confirm --jobs 1 --max-cost 0.2" in frozen.text("runs")
    words = "--guesser", "g.py:guess", "--stand-in", "--rounds", 1, "--param", "turns=2"
    again = frozen.json("eval", *words)
    assert (again["runs"][0]["run"], again["calls"]) == (runs["g-2"]["run"], 0)
