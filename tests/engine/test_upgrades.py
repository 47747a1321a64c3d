"""A new release with other built-in prompts fails no gate, and pays for nothing again."""

import shutil

import pytest

from harness.game import briefing
from harness.panel import prompting
from harness.store import http_cassette
from tests.models.test_recording import ONE, ROUND
from tests.support.place import ROOT, Place
from tests.support.provider import Raw

CALLS = f"cassettes/{ROUND}.http.json"


@pytest.fixture
def upgrade(monkeypatch):
    def reword():
        part = prompting._part
        monkeypatch.setattr(prompting, "_part", lambda name: f"Take care. {part(name)}")
        monkeypatch.setattr(briefing, "_RULES", f"Hello. {briefing._RULES}")
        monkeypatch.setattr(http_cassette, "release", lambda: "the next")
        prompting.built_in.cache_clear()

    yield reword
    prompting.built_in.cache_clear()


def test_old_calls_are_checked_from_what_they_recorded(live, upgrade):
    live.run(*ONE)
    upgrade()
    result = live.json("replay", "--http")
    assert (result["calls"], result["earlier_calls"]) == (8, 8)
    assert "8 calls of an earlier built-in version" in live.text("replay", "--http")


def test_the_frozen_format_1_workspace_passes(tmp_path):
    frozen = shutil.copytree(ROOT / "tests/cassette/format-1", tmp_path / "frozen")
    result = Place(frozen).json("replay", "--http")
    assert result["calls"] == result["earlier_calls"] == 18


@pytest.mark.parametrize(
    ("name", "old", "new", "role"),
    [
        (CALLS, 'YES\\\\\\"}', 'NO\\\\\\"}', "validator"),
        (CALLS, "Is clue 1", "Is clue 9", "guesser"),
        (CALLS, "A physicist", "A chemist", "guesser"),
        (CALLS, "oracle-1", "oracle-2", "oracle"),
        ("oracle.txt", " Be brief.", "", "oracle"),
        ("harness.toml", 'prompt = "oracle.txt"', "", "oracle"),
        ("harness.toml", '"guesser-1"', '"guesser-1"\nprompt = "oracle.txt"', "guesser"),
    ],
)
def test_the_users_own_changes_still_fail(live, provider, upgrade, name, old, new, role):
    live.write("harness.toml", provider.config(oracle='prompt = "oracle.txt"'))
    live.write("oracle.txt", "Be fair. Be brief.")
    live.run(*ONE)
    upgrade()
    live.run("replay", "--http")
    live.edit(name, old, new)
    assert [found["role"] for found in live.json("replay", "--http", status=1)["diverged"]] == [
        role
    ]


def test_an_edited_request_of_this_release_fails(live):
    live.run(*ONE)
    live.edit(CALLS, "Most guesses", "Few guesses")
    assert live.json("replay", "--http", status=1)["diverged"][0]["role"] == "validator"


def test_a_run_resumes_in_mid_ruling_in_the_same_pool(live, provider, upgrade):
    provider.script["reviewer"] = [Raw(400)]
    live.run(*ONE, status=3)
    upgrade()
    result = live.json(*ONE, "--rounds", 2)
    assert "keeps the one it began with" in result["notes"][0]
    assert (result["calls"], len(result["runs"][0]["pools"])) == (16 - 2, 1)
    assert len({seen.messages[0]["content"] for seen in provider.calls("guesser")}) == 1
    live.run(*ONE, "--run", "later")
    assert len(live.workspace.store().scopes()) == 1
    live.run("replay", "--http")
