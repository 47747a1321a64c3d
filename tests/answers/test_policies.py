"""Rulings are shared under one answer policy, and scores compare under one game."""

import pytest

import harness
from harness import Sourcing
from tests.support.rounds import scripted, small_edition

ASKER = scripted("Alive?")
FIVE = 'answers = ["YES", "NO", "UNKNOWN", "RATHER_YES", "RATHER_NO"]'


@pytest.fixture
def place(live):
    small_edition(live)
    harness.record(live.root, ASKER, "base")
    longer = '[editions.longer]\nlimit = 9\nstreak_limit = 2\nsubjects = ["Einstein"]\nrounds = 1\n'
    live.edit("harness.toml", "[editions.small]", f"{longer}[editions.small]")
    return live


def played(place, name, **sourcing):
    return harness.evaluate(place.root, ASKER, name, sourcing=Sourcing(**sourcing)).runs[0]


def test_rulings_of_three_answers_do_not_serve_an_edition_that_now_has_five(place):
    (before,) = harness.score(place.root).runs
    place.edit("harness.toml", "[editions.small]", f"[editions.small]\n{FIVE}")
    with pytest.raises(harness.HarnessError, match="before edition small's answers were changed"):
        played(place, "five")
    after = played(place, "five", live=True)
    assert (after.answers, after.rank) == ({"new": 2}, 1)
    assert after.pools != before.pools


@pytest.mark.parametrize("is_live", [False, True])
def test_other_limits_share_the_rulings_but_not_the_scores(place, is_live):
    run = played(place, "long", edition="longer", live=is_live)
    assert (run.answers, run.rank) == ({"exact": 2}, 1)
    with pytest.raises(harness.HarnessError, match="Compare runs of one edition"):
        harness.compare(place.root, "base", "long")


def test_another_live_panel_is_a_guest_in_another_games_pool_only_if_asked(place):
    place.edit("harness.toml", "oracle-1", "oracle-2")
    asked = played(place, "guest", edition="longer", live=True, answers_from="base")
    own = played(place, "own", edition="longer", live=True)
    assert (asked.answers, own.answers, own.estimate) == ({"exact": 2}, {"new": 2}, False)
