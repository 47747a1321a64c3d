"""A finished round is not returned for answer settings that could have changed it."""

import pytest

from harness.answers.changes import source_changes
from harness.answers.order import answer_order
from harness.answers.pools import Pools
from harness.answers.source import Sourcing
from harness.game.records import Ask, Reuse, Ruling
from tests.support.rounds import WIN, asks, guesser_file, made_up, small_edition, store
from tests.support.stand_in import add_stand_in


@pytest.fixture
def place(empty):
    store(empty, [*asks(("Alive?", "NO")), WIN], edition=small_edition(empty))
    return empty


def golden(place, *rows):
    lines = "".join(f"Einstein,{row}\n" for row in rows)
    place.write("goldens/g.csv", f"subject,question,answer\n{lines}")


def test_goldens_may_be_added_unless_they_would_answer_otherwise(place):
    command = ("eval", "--guesser", guesser_file(place, "Alive?"), "--run", "mine")
    place.run(*command)
    golden(place, "Alive?,NO", "Male?,YES")
    place.run(*command, "--goldens")
    golden(place, "Alive?,YES")
    assert "mine/albert-einstein/1#1" in place.text(*command, "--goldens", status=2)
    place.run(*command)


def test_goldens_get_a_run_past_a_miss_and_are_then_part_of_it(place):
    command = ("eval", "--guesser", guesser_file(place, "Alive?", "Male?"), "--run", "mine")
    place.run(*command, status=3)
    golden(place, "Alive?,YES", "Male?,YES")
    for _ in range(2):
        assert place.json(*command, "--goldens")["runs"][0]["score"] == 2
    assert "golden is off" in place.text(*command, status=2)
    for rows in (["Male?,NO"], ["Alive?,NO"]):
        golden(place, *rows)
        assert "the goldens" in place.text(*command, "--goldens", status=2)


@pytest.mark.parametrize(
    ("match", "by", "now", "named"),
    [
        ("exact", None, {"predict": True, "stand_in": True}, None),
        ("predicted", "0.97", {"predict": True}, None),
        ("predicted", "0.97", {}, "the source"),
        ("predicted", "0.9", {"predict": True}, "the source"),
        ("stand_in", "ours", {"stand_in": True}, None),
        ("stand_in", "ours", {}, "the source"),
        ("stand_in", "another", {"stand_in": True}, "the source"),
        ("stand_in", "ours", {"stand_in": True, "predict": True}, "--predict"),
        ("coin_toss", None, {}, "the source"),
    ],
)
def test_an_estimate_is_returned_only_for_its_own_settings(place, provider, match, by, now, named):
    add_stand_in(place, provider)
    workspace = place.workspace
    sources = answer_order(Pools(workspace, workspace.store(), workspace.rules(), Sourcing(**now)))
    by = sources.stand_in.id if sources.stand_in and by == "ours" else by
    ruling = Ruling(answer="NO", reuse=Reuse(match=match, by=by, ranked=match == "exact"))
    found = source_changes(made_up([(Ask("Alive?"), ruling), WIN]), sources, None)
    assert [change.startswith(named) for change in found] == [True] * bool(named)
