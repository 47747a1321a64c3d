"""A set-up that cannot work is found cheaply, and the run goes on once it is mended."""

import pytest

from harness.panel.panel import FAN_OUT
from tests.models.test_recording import ONE, ROUND
from tests.support.provider import Raw
from tests.support.rounds import guesser_file

MANY = [*ONE, "--rounds", 3]
PANEL = ("oracle", "reviewer", "judge", "validator")


@pytest.fixture
def place(live, provider, monkeypatch):
    """Its server knows no model called `typo`, and trial calls are made."""
    monkeypatch.setattr("harness.panel.panel.FAN_OUT", FAN_OUT)
    usual = provider.usual
    provider.usual = lambda seen: Raw(404) if seen.body["model"] == "typo" else usual(seen)
    tables = (f'[{role}]\nbase_url = "{provider.url}"\nmodel = "{role}-1"\n' for role in PANEL[1:])
    live.write("harness.toml", provider.config() + "".join(tables))
    return live


def paid(provider):
    return sum(seen.body["model"] != "typo" for seen in provider.seen)


def pools(place):
    return {name for one in place.workspace.store().scopes() for name in (one.pool, one.panel)}


@pytest.mark.parametrize("role", [*PANEL, "guesser"])
def test_a_mistyped_role_costs_only_the_trial_calls_and_can_be_mended(place, provider, role):
    place.edit("harness.toml", f"{role}-1", "typo")
    assert f"the {role.title()} failed" in place.text(*MANY, status=3)
    assert paid(provider) == [*PANEL, "guesser"].index(role)
    place.edit("harness.toml", "typo", f"{role}-1")
    (run,) = place.json(*MANY)["runs"]
    assert (run["score"], run["estimate"], paid(provider)) == (2, False, 3 * 8 + 4)
    assert run["cost"]["total"] == pytest.approx(0.28)
    assert pools(place) == set(run["pools"])
    assert [pool.startswith("oracle-1") for pool in run["pools"]] == [True]
    assert place.json("replay", "--http")["calls"] == 3 * 8


@pytest.mark.parametrize("role", ["oracle", "reviewer", "validator"])
def test_a_round_keeps_what_it_paid_for_before_it_met_the_mistake(place, provider, role):
    place.edit("harness.toml", f"{role}-1", "typo")
    place.run(*ONE, status=3)
    place.edit("harness.toml", "typo", f"{role}-1")
    (run,) = place.json(*ONE)["runs"]
    assert (paid(provider), run["estimate"], len(pools(place))) == (8, False, 1)
    assert place.json("replay", "--http")["calls"] == 8


def test_a_mistake_in_a_panel_that_has_a_pool_starts_no_second_one(place):
    place.run(*ONE, "--run", "first")
    place.edit("harness.toml", "validator-1", "typo")
    place.run(*MANY, status=3)
    place.edit("harness.toml", "typo", "validator-1")
    assert set(place.json(*MANY)["runs"][0]["pools"]) == pools(place)
    assert len(pools(place)) == 1


def test_a_role_is_tried_once_and_only_when_something_is_to_be_paid_for(place, provider):
    place.run(*ONE)
    again = ["eval", "--live", "--subject", "Einstein", "--rounds", 3, "--guesser"]
    known = place.workspace.round(ROUND).turns[0].action.question
    assert place.json(*again, guesser_file(place, known), "--run", "free")["calls"] == 0
    for run, question, trials in [("a", "Tall?", 1), ("b", "Rich?", 0)]:
        result = place.json(*again, guesser_file(place, question), "--run", run)
        assert (result["calls"], len(provider.calls("judge"))) == (2 + trials, 1)


@pytest.mark.parametrize("moves", [0, 1])
def test_a_token_cap_that_the_server_refuses_can_be_lowered(live, provider, moves):
    provider.script["guesser"] = [None] * moves + [Raw(400)]
    live.run(*ONE, status=3)
    live.write("harness.toml", provider.config(guesser="max_tokens = 8000"))
    assert ("from 32768 to 8000" in live.text(*ONE)) == bool(moves)
    live.run(*ONE, "--rounds", 2)
    caps = [reply.max_tokens for reply in live.workspace.round(ROUND).replies]
    assert caps == [32768] * moves + [8000] * (3 - moves)
    live.run("replay", "--http")
    for cap in (100, 32768):
        live.write("harness.toml", provider.config(guesser=f"max_tokens = {cap}"))
        assert f"max_tokens (8000 -> {cap})" in live.text(*ONE, status=2)


def test_a_python_guesser_goes_on_with_the_mended_panel(place):
    command = [*MANY, "--guesser", guesser_file(place, "Alive?")]
    place.edit("harness.toml", "oracle-1", "typo")
    place.run(*command, status=3)
    place.edit("harness.toml", "typo", "oracle-1")
    for _ in range(2):
        assert place.json(*command)["runs"][0]["score"] == 1
