"""A finished round is not returned for answer settings that could have changed it."""

import pytest

from harness.answers.pools import Pools
from harness.answers.source import Sourcing
from harness.engine.settings_changes import settings_changes
from harness.game.records import Ask, Reply, Reuse, Ruling
from harness.store.lines import AnswerSettings
from tests.support.rounds import WIN, asks, guesser_file, made_up, small_edition, store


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
    assert "--goldens" in place.text(*command, status=2)
    for rows in (["Male?,NO"], ["Alive?,NO"]):
        golden(place, *rows)
        assert "the goldens" in place.text(*command, "--goldens", status=2)


@pytest.mark.parametrize(
    ("match", "was", "now", "named"),
    [
        ("exact", {}, {"predict": 0.9, "stand_in": "s"}, None),
        ("exact", {"predict": 0.9, "stand_in": "s"}, {}, None),
        ("predicted", {}, {"predict": 0.9}, None),
        ("predicted", {"predict": 0.9}, {}, "--predict"),
        ("predicted", {"predict": 0.9}, {"predict": 0.99}, "--predict"),
        ("stand_in", {}, {"stand_in": "s"}, None),
        ("stand_in", {"stand_in": "s"}, {}, "the stand-in"),
        ("stand_in", {"stand_in": "s"}, {"stand_in": "other"}, "the stand-in"),
        ("stand_in", {"stand_in": "s"}, {"stand_in": "s", "predict": 0.9}, "--predict"),
        ("exact", {}, {"cap": 2}, None),
        ("exact", {}, {"cap": 1}, "--cap"),
        ("exact", {"cap": 5}, {}, "--cap"),
    ],
)
def test_an_estimate_is_returned_only_for_its_own_settings(place, match, was, now, named):
    def fields(settings):
        answers = {key: value for key, value in settings.items() if key != "cap"}
        return {"cap": settings.get("cap"), "answers": AnswerSettings(**answers)}

    ruling = Ruling(answer="NO", reuse=Reuse(match=match, by="s"))
    played = made_up([(Ask("Alive?"), ruling), WIN], **fields(was))
    played.replies = [Reply(turn=one.turn, text=one.text, ms=1) for one in played.replies]
    workspace = place.workspace
    pools = Pools(workspace, workspace.store(), workspace.rules(), Sourcing())
    found = settings_changes(played, played.header.model_copy(update=fields(now)), pools, None)
    assert [change.partition(" (")[0] for change in found] == ([named] if named else [])
