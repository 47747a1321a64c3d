import json
import subprocess
import sys
from dataclasses import replace

import pytest

from harness import Ask
from harness.game import replies
from harness.game.editions import EDITIONS
from harness.game.state import RoundState
from tests.support.rounds import WIN, asks, guesser_file, store

ROUND = "a/albert-einstein/1"
FILE = f"cassettes/{ROUND}.jsonl"
CHATTY = replies.render(Ask("Male?")) + " Thanks!"


@pytest.fixture
def place(empty):
    moves = [*asks(("Alive?", "NO")), (CHATTY, None), *asks(("Né à Ulm?", "YES")), WIN]
    store(empty, moves)
    assert empty.json("replay")["diverged"] == []
    return empty


def divergence(place):
    (found,) = place.json("replay", status=1)["diverged"]
    assert f"{ROUND}, turn {found['turn']}" in place.text("replay", status=1)
    return found


def test_a_changed_limit_diverges(place, monkeypatch):
    shorter = EDITIONS["1.0"].rules.model_copy(update={"limit": 2})
    monkeypatch.setitem(EDITIONS, "1.0", replace(EDITIONS["1.0"], rules=shorter))
    found = divergence(place)
    assert (found["turn"], "ask_after_question_limit" in found["got"]) == (3, True)


def test_a_counted_correct_guess_diverges(place, monkeypatch):
    end = RoundState._end

    def end_a_turn_later(state, reason):
        state.count += 1
        return end(state, reason)

    monkeypatch.setattr(RoundState, "_end", end_a_turn_later)
    found = divergence(place)
    assert (found["turn"], found["expected"], found["got"]) == (4, "count 3", "count 4")


def test_a_looser_parser_diverges(place, monkeypatch):
    strict = replies.parse
    monkeypatch.setattr(replies, "parse", lambda text, finish: strict(text[: text.rfind("}") + 1]))
    found = divergence(place)
    assert (found["turn"], found["expected"], found["got"]) == (
        2,
        "violation: invalid_json",
        "Male?",
    )


def test_an_edited_answer_diverges_and_is_not_scored(place):
    place.edit(FILE, '"answer":"YES"', '"answer":"NO"')
    assert divergence(place)["turn"] == 3
    assert place.json("score", status=2)["runs"] == []


@pytest.mark.parametrize("turn", [1, 2, 3, 4])
@pytest.mark.parametrize("kinds", [("turn",), ("reply",), ("reply", "turn")])
def test_a_deleted_turn_diverges(place, turn, kinds):
    lines = (place.root / FILE).read_bytes().splitlines(keepends=True)
    gone = [(kind, turn) for kind in kinds]
    parsed = [(json.loads(line)["type"], json.loads(line).get("turn")) for line in lines]
    place.write(
        FILE, b"".join(line for line, at in zip(lines, parsed, strict=True) if at not in gone)
    )
    assert divergence(place)["turn"] == turn


def test_a_round_that_just_stops_is_named_and_does_not_pass(place):
    place.write(FILE, (place.root / FILE).read_bytes()[:-200])
    assert f"{FILE}: stops after turn 3" in place.text("replay", status=3)
    assert place.json("score")["runs"][0]["score"] is None


def test_json_is_the_same_bytes_everywhere(place):
    store(place, [*asks(("Né à Ulm?", "YES")), WIN], run="b")
    place.edit("cassettes/b/albert-einstein/1.jsonl", '"count":1', '"count":2')
    store(place, [WIN], run="c")
    first = place.spawn("replay", "--json", PYTHONHASHSEED="1", TZ="UTC", LC_ALL="C.UTF-8")
    expected = first.communicate()[0]
    for name, content in place.files("cassettes").items():
        place.write(name, content.replace(b"\n", b"\r\n"))
    hostile = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    second = place.spawn("replay", "--json", PYTHONHASHSEED="2", TZ="Asia/Kathmandu", **hostile)
    assert second.communicate()[0] == expected
    assert json.loads(expected)["rounds"] == 3


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("replay", "openai duckdb scipy vcr rich asyncio"),
        ("--help", "openai duckdb scipy rich pydantic"),
        ("eval --guesser guesser.py:guess --run b --against a", "openai duckdb vcr"),
    ],
)
def test_commands_import_only_what_they_need(place, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "harness", "-C", place.root]
    guesser_file(place, "Alive?")
    done = subprocess.run([*command, *arguments.split()], capture_output=True, text=True)
    timings = done.stderr
    assert done.returncode == 0, timings[-500:]
    imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "typer" in imported
    assert not imported & set(unwanted.split())
