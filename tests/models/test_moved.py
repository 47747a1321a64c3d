"""A model is known by its server too, unless `[moved]` says that the server only moved."""

import pytest

from tests.models.test_recording import ONE
from tests.support.provider import Provider, Raw
from tests.support.stand_in import add_stand_in

ASK = "ask", "Einstein", "Did he sail?"
RETEST = "retest", "--panel", "new", "--sample", 2


@pytest.fixture
def other():
    with Provider() as server:
        yield server


def move(place, old, new, declared):
    config = (place.root / "harness.toml").read_text().replace(old.url, new.url)
    place.write("harness.toml", config + f'[moved]\n"{old.url}/" = "{new.url}"\n' * declared)


@pytest.mark.parametrize("declared", [False, True])
def test_a_panel(live, provider, other, declared):
    live.run(*ONE)
    move(live, provider, other, declared)
    live.run(*ONE, "--run", "second")
    assert len(live.sql("SELECT DISTINCT panel FROM rulings")) == (1 if declared else 2)


@pytest.mark.parametrize("declared", [False, True])
def test_half_a_ruling(live, provider, other, declared):
    provider.script["reviewer"] = [Raw(402)]
    live.run(*ASK, "--live", status=3)
    move(live, provider, other, declared)
    live.run(*ASK, "--live")
    assert len(other.calls("oracle")) == (0 if declared else 1)


def test_a_resume_names_the_line_that_lets_it_go_on(live, provider, other):
    live.run(*ONE)
    move(live, provider, other, declared=False)
    line = f'"{provider.url}" = "{other.url}"'
    assert line in " ".join(live.text(*ONE, "--rounds", 2, status=2).split())
    assert other.seen == []
    live.write("harness.toml", f"{other.config()}[moved]\n{line}\n")
    assert live.json(*ONE, "--rounds", 2)["calls"] == len(other.seen) == 8


@pytest.mark.parametrize("declared", [False, True])
def test_a_retest(live, provider, other, declared):
    live.run(*ONE)
    candidate = f'[panels.new.oracle]\nbase_url = "{provider.url}"\nmodel = "new"\n'
    live.write("harness.toml", provider.config() + candidate)
    assert (paid := live.json(*RETEST)["calls"])
    move(live, provider, other, declared)
    assert live.json(*RETEST)["calls"] == len(other.seen) == (0 if declared else paid)


@pytest.mark.parametrize("declared", [False, True])
def test_a_stand_in(live, provider, other, declared):
    add_stand_in(live, other, lambda question: ("YES", True))
    live.write("harness.toml", provider.config())
    add_stand_in(live, provider, lambda question: ("NO", True))
    live.run(*ASK, "--stand-in")
    move(live, provider, other, declared)
    (answer,) = live.json(*ASK, "--stand-in")["answers"]
    assert (answer["answer"], len(other.seen)) == (("NO", 0) if declared else ("YES", 1))
