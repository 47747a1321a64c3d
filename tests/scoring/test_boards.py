import pytest

from tests.support.world import World

PLAY = "eval", "--live", "--guesser"


@pytest.fixture
def world(live, provider, data):
    return World(live, provider, data, subjects=12)


def boards(place):
    return {run["run"]: (run["board"], run["rank"]) for run in place.json("score")["runs"]}


def test_runs_on_different_subjects_are_never_sorted_together(live, world):
    for run, split, waste in ("a", "train", 0), ("b", "train", 1), ("c", "dev", 2):
        live.run(*PLAY, "g.py:guess", "--run", run, "--split", split, "--param", f"waste={waste}")
    found = boards(live)
    assert [found[run][1] for run in "abc"] == [1, 2, 1]
    assert found["a"][0] == found["b"][0] != found["c"][0]


def test_a_guesser_that_names_its_subjects_is_marked_and_ranked_apart(live, world):
    live.write("lists.py", f"from g import guess\n\nLIKELY = {world.nouns[:3]!r}\n")
    live.run(*PLAY, "g.py:guess", "--run", "honest", "--param", "waste=2")
    (run,) = live.json(*PLAY, "lists.py:guess", "--run", "lists")["runs"]
    assert run["names_subjects"] == sorted(world.nouns[:3])
    assert [rank for _, rank in boards(live).values()] == [1, 1]


def test_a_stand_ins_interval_is_never_worded_as_the_scores(live, world):
    for run, waste in ("a", 0), ("b", 9):
        words = "--stand-in", "--run", run, "--param", f"waste={waste}"
        assert "95%" not in live.text("eval", "--guesser", "g.py:guess", *words)
    assert "95%" not in live.text("score") + live.text("compare", "a", "b")
    assert "a leads on the stand-in" in live.text("compare", "a", "b")


def test_a_few_equal_scores_give_a_new_run_no_point_for_an_interval(live, world):
    words = "g.py:guess", "--subject", world.nouns[0], "--rounds", 5
    (run,) = live.json(*PLAY, *words)["runs"]
    assert run["ci_official"] == [run["score"]] * 2
    assert run["ci"][0] < run["score"] < run["ci"][1] - 5
