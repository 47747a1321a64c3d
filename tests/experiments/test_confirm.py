"""These tests try `--confirm` in a world where people's ratings are the truth."""

import json
import shlex

import pytest

import harness
from tests.support.world import World

SWEEP = "sweep", "--guesser", "g.py:guess", "--stand-in"
WASTE = *SWEEP, "--param", "waste=8,0"


@pytest.fixture
def world(live, provider, data):
    return World(live, provider, data, subjects=60, limit=20)


def splits_played(place, run):
    workspace = place.workspace
    return {workspace.subjects.split_of(s) for s, _ in workspace.store().summary(run).rounds}


def test_the_last_line_of_a_sweep_confirms_it_where_nothing_was_chosen(live, provider, world):
    text = live.text(*WASTE)
    assert "waste=0 leads on the stand-in" in text
    assert ("95%" in text, world.rulings) == (False, 0)
    stand_in_calls = len(provider.calls("stand"))
    words = shlex.split(text.splitlines()[-1])[3:]
    result = live.run(*words, "--json")
    assert "on 20 held-out subjects, in up to 400 new rounds" in result.stderr
    swept = live.json(*words)
    found, store = swept["confirmation"], live.workspace.store()
    assert (found["status"], found["test_uses"], found["held_out"]) == ("confirmed", 1, True)
    assert (
        found["ci"][0] < found["difference"] == live.json("compare", *found["runs"])["difference"]
    )
    assert len(provider.calls("stand")) == stand_in_calls
    chose = [variant["run"] for variant in swept["variants"]]
    assert [splits_played(live, run) for run in chose] == [{"train", "dev"}] * 2
    assert [splits_played(live, run) for run in found["runs"]] == [{"test"}] * 2
    seeds = [store.summary(run).header.base_seed for run in (*chose, *found["runs"])]
    assert seeds[0] == seeds[1] != seeds[2] == seeds[3]
    assert (swept["calls"], swept["variants"][0]["subjects"] <= 40) == (0, True)
    again = live.text(*SWEEP, "--param", "waste=9,1", "--confirm").splitlines()
    assert "served in 2 confirmations" in str(again)
    assert any(line.startswith("Confirmed. In new rounds, waste=1 needed") for line in again[:2])


def test_it_keeps_to_the_cap_and_resumes(live, provider, world):
    stopped = live.json(*WASTE, "--confirm", "--max-cost", 0.1, status=3)
    assert (stopped["confirmation"]["status"], stopped["spent"] <= 0.1) == ("undecided", True)
    found = live.json(*WASTE, "--confirm", "--max-cost", 5)["confirmation"]
    assert (found["status"], found["runs"]) == ("confirmed", stopped["confirmation"]["runs"])
    asked = [str(seen.brief) for seen in provider.calls("oracle")]
    assert len(asked) == len(set(asked))


def test_a_gain_on_the_training_subjects_alone_is_not_confirmed(live, world):
    swept = live.json(*SWEEP, "--param", "knows=None,train", "--split", "train", "--confirm")
    found = swept["confirmation"]
    assert found["claim"]["gap"] < 0 < found["difference"]
    assert found["status"] == "refuted"


def test_without_a_panel_nothing_is_confirmed(live, world):
    config = (live.root / "harness.toml").read_text()
    live.write("harness.toml", config.replace("[oracle]", "[panels.other.oracle]"))
    first = live.run(*WASTE, "--confirm", "--json")
    assert "first add an [oracle]" in first.stderr
    spent, found = (json.loads(first.stdout)[key] for key in ("spent", "confirmation"))
    assert (found["status"], found["ci"][1] < 0) == ("undecided", True)
    assert "before a panel is unconfirmed" in found["unconfirmed"][0]
    live.write("harness.toml", config)
    again = live.json(*WASTE, "--confirm", "--max-cost", spent + 0.01, status=3)
    assert 0 < again["spent"] <= 0.0101


def test_without_a_test_split_it_says_what_is_unconfirmed(live, world):
    sheet = live.root / "subjects/things.csv"
    sheet.write_text(sheet.read_text().replace(",test\n", ",dev\n"))
    found = live.json(*WASTE, "--confirm")["confirmation"]
    assert (found["status"], found["held_out"], found["test_uses"]) == ("confirmed", False, 1)
    assert "other subjects is unconfirmed" in found["unconfirmed"][0]


def test_a_winner_that_names_the_test_subjects_is_not_confirmed(live, world):
    live.write("g.py", f"{(live.root / 'g.py').read_text()}\nLIKELY = {world.nouns!r}\n")
    found = live.json(*WASTE, "--confirm")["confirmation"]
    assert found["status"] == "undecided"
    verdict, reason = live.run(*WASTE, "--confirm").stdout.split("in general:\n")
    assert verdict.startswith("Undecided. In new rounds")
    assert reason.startswith(found["unconfirmed"][0])
    assert "names subjects" in found["unconfirmed"][0]


def test_twins_leave_nothing_to_confirm(live, world):
    found = live.json(*SWEEP, "--param", "wrong=0,0.0000001", "--confirm")["confirmation"]
    assert (found["status"], found["runs"], world.rulings) == ("undecided", [], 0)


def test_a_sweep_refuses_to_choose_on_test_subjects(live, provider, world):
    for words in ("--split", "test"), ("--subject", world.nouns[2]):
        assert "never chooses on `test` subjects" in live.text(*WASTE, *words, status=2)
    assert provider.seen == []


def test_a_guesser_that_is_the_stand_ins_model_is_pointed_out(live, provider, world):
    table = f'[guessers.m]\nbase_url = "{provider.url}"\nmodel = "small"\n'
    live.write("harness.toml", (live.root / "harness.toml").read_text() + table)
    sourcing = harness.Sourcing(stand_in=True)
    result = harness.evaluate(live.root, "m", subjects=world.nouns[:1], sourcing=sourcing)
    assert "both small" in result.notes[0]


def test_few_held_out_subjects_leave_a_rare_kind_of_subject_open(live, provider, data):
    World(live, provider, data, subjects=21, limit=20)
    found = live.json(*SWEEP, "--param", "waste=3,0", "--confirm")["confirmation"]
    assert (found["status"], found["subjects"]) == ("undecided", 7)
    assert f"about {found['subjects_needed']} are needed" in found["unconfirmed"][0]


def test_another_editions_test_subjects_are_left_alone(starter):
    rows = "A,thing,An A.,test\nB,thing,A B.,test\n"
    starter.write("subjects/more.csv", f"name,category,description,split\n{rows}")
    words = "--guesser", "baseline", "--param", "confidence=0.9,0.3", "--confirm"
    found = starter.json("sweep", *words)["confirmation"]
    assert (found["held_out"], found["subjects"]) == (False, 6)


def test_a_confirmations_rulings_measure_the_stand_in(live, world):
    live.run(*WASTE, "--confirm")
    found = live.json("coverage", "--stand-in", "--sample", 30)
    assert (found["runs"], found["stand_in"]["all"]["questions"]) == (0, 30)
