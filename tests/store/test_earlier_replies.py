"""Replies that formats 1 to 3 read otherwise than the benchmark does."""

import pytest

from harness import Ask
from harness.game.records import Reply, Turn
from harness.game.replies import render
from harness.store import cassette
from harness.store.lines import FORMAT
from tests.support.rounds import WIN, made_up

ASK = render(Ask("Is he old?"))
EARLIER = [
    ("\n", "empty_output"),
    (f"\xa0{ASK}", "invalid_json"),
    (ASK.replace('"name":null', '"name":NaN'), "invalid_json"),
    (ASK.replace('"name":null', '"name":NaN,"name":null'), "invalid_json"),
]


def write(place, version, text, violation):
    """A won round whose first reply is this text, recorded as this violation."""
    played = made_up([("{", None), WIN])
    played.header = played.header.model_copy(update={"format": version})
    played.replies[0] = Reply(turn=1, text=text, finish="stop")
    played.turns[0] = Turn(turn=1, violation=violation, count=1)
    return place.write(f"cassettes/{played.name}.jsonl", cassette.encode(played)[0])


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize(("text", "violation"), EARLIER)
def test_an_earlier_round_replays_as_it_was_scored(empty, version, text, violation):
    write(empty, version, text, violation)
    assert empty.json("replay")["diverged"] == []
    played = empty.workspace.round("a/albert-einstein/1")
    assert (played.replies[0].text, played.end.outcome.count) == (text, 1)


@pytest.mark.parametrize(("text", "violation"), EARLIER)
def test_a_current_round_gets_no_such_allowance(empty, text, violation):
    write(empty, FORMAT, text, violation)
    assert len(empty.json("replay", status=1)["diverged"]) == 1


def test_a_violation_that_neither_reading_gives_still_diverges(empty):
    write(empty, 3, "\n", "invalid_action")
    assert len(empty.json("replay", status=1)["diverged"]) == 1


def test_a_line_that_a_resume_adds_is_read_by_todays_rules(empty):
    path = write(empty, 3, *EARLIER[0])
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:3]))
    opened = cassette.read(path)
    opened.append(Reply(turn=2, text="\n", finish="stop"))
    opened.append(Turn(turn=2, violation="invalid_json", count=2))
    played = empty.workspace.round("a/albert-einstein/1")
    assert [reply.reported for reply in played.replies] == ["empty_output", None]
