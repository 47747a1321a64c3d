import re
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

import harness
from harness import progress
from harness.game.briefing import system_prompt
from harness.game.replies import render
from tests.support.coached import BAD, GOOD, IDLE, Coached
from tests.support.manual import follow, unprinted
from tests.support.place import Place
from tests.support.provider import Raw, chat

pytest.importorskip("gepa", reason="needs the optimize extra")

OPTIMIZE = "optimize", "--guesser", "model", "--stand-in"


@pytest.fixture
def world(empty, provider, data):
    return Coached(empty, provider, data, subjects=15)


def optimize(place, candidates, *more, cap=5, **options):
    return place.json(*OPTIMIZE, "--max-cost", cap, "--candidates", candidates, *more, **options)


def played(place):
    return {path.parent.name for path in (place.root / "cassettes").glob("*/*/*.jsonl")}


def test_it_finds_the_gain_without_showing_a_name_or_playing_a_test_subject(empty, provider, world):
    found = optimize(empty, 4)
    original, idle, bad, good, again = found["candidates"]
    assert (found["best"], good["advice"], good["score"]) == (3, GOOD, original["score"] - 3)
    assert (idle["score"], bad["score"], again["remark"]) == (None, None, "repeats 1")
    text = Path(found["prompt"]).read_text("utf-8")
    assert text.startswith(system_prompt(empty.workspace.rules()))
    assert text.endswith(GOOD)
    assert f"\n+{GOOD}" in found["diff"]

    shown = [seen.messages[-1]["content"] for seen in provider.calls("optimizer")]
    assert not set(re.findall(r"\w+", str(shown).lower())) & set(world.nouns)
    assert re.search(r"Turns in an average game: .*UNKNOWN 3", shown[0])
    assert played(empty) == {noun for n, noun in enumerate(world.nouns) if n % 3 < 2}
    assert empty.json("score")["runs"] == []
    assert "Guess" in empty.text("show", f"{good['run']}/{world.nouns[1]}/1")

    provider.seen.clear()
    said = empty.text(*OPTIMIZE, "--max-cost", 5, "--candidates", 4)
    assert provider.seen == []
    assert "Candidate 3 leads on the stand-in" in said
    setting = 'prompt = "{}"'.format(re.search(r"prompts/\S+md", said)[0])
    empty.write("harness.toml", f"{(empty.root / 'harness.toml').read_text()}{setting}\n")
    used = empty.json("eval", "--guesser", "model", "--split", "dev", "--stand-in")
    assert used["runs"][0]["score"] == good["score"]


def test_confirm_tries_the_winner_on_test_subjects_and_more_money_does_not_change_it(
    empty, provider, data
):
    world = Coached(empty, provider, data, subjects=24, limit=10)
    world.offer(GOOD, f"{GOOD} {IDLE}")
    short = optimize(empty, 20, "--confirm", cap=0.4, status=3)
    assert (short["best"], len(short["candidates"])) == (1, 2)
    assert (short["confirmation"]["status"], short["spent"] <= 0.4) == ("undecided", True)
    assert any("Raise --max-cost" in why for why in short["paused"])

    provider.seen.clear()
    found = optimize(empty, 20, "--confirm")
    confirmation = found["confirmation"]
    assert (confirmation["status"], confirmation["difference"]) == ("confirmed", -3)
    assert provider.calls("optimizer", "stand") == []
    assert found["left"] == pytest.approx(5 - short["spent"] - found["spent"])
    for run in confirmation["runs"]:
        assert {name.split("/")[0] for name in empty.transcripts(run)} <= set(world.nouns[2::3])
    assert empty.json("score")["runs"] == []


def test_its_page_prints_what_it_shows(empty, provider, data, monkeypatch):
    world = Coached(empty, provider, data, subjects=24, limit=10)
    world.offer(IDLE, f"Try {world.nouns[2]} first.", GOOD)
    monkeypatch.setattr("harness.experiments.optimizing.token_hex", lambda size: "b5d1292f")
    monkeypatch.chdir(empty.root)
    assert [unprinted(*shown) for shown in follow("optimize.md", monkeypatch)] == [[], []]


def test_a_name_in_a_question_is_hidden_whole_or_in_part(empty, provider, world):
    empty.edit("subjects/things.csv", f"\n{world.nouns[0]},", f"\nGrand Vizier {world.nouns[0]},")
    question = f"Is it a VIZIER's, or like {world.nouns[2]}s?"
    move = render(harness.Ask(question))
    usual = provider.usual
    provider.usual = lambda seen: (
        chat(move if seen.role == "guesser" else '{"answer": "NO", "sure": true}', cost=0)
        if seen.role != "optimizer"
        else usual(seen)
    )
    empty.edit("harness.toml", "limit = 30", "limit = 1")
    optimize(empty, 1)
    shown = provider.calls("optimizer")[0].messages[-1]["content"]
    assert shown.count("1. Is it a [name], or like [name]?") == 1
    assert shown.count("1. Is it a VIZIER's, or like [name]?") == 4


def test_advice_that_names_a_subject_is_thrown_out(empty, provider, world):
    train, dev, test = world.nouns[:3]
    world.offer(", ".join(world.nouns), f"First try {test}.", f"It likes {train.upper()}, {dev}")
    provider.script["optimizer"] = [chat("I cannot help."), chat(f"```\n{'Ask. ' * 900}```")]
    found = optimize(empty, 5, "--confirm")
    remarks = [
        candidate["remark"].removeprefix("thrown out: it ") for candidate in found["candidates"][1:]
    ]
    assert remarks[:2] == [
        "has no advice in a code fence, or several fences",
        "has over 4,000 characters",
    ]
    assert remarks[3:] == [f"names {test}", f"names {', '.join(sorted([dev, train]))}"]
    assert {candidate["run"] for candidate in found["candidates"][1:]} == {None}
    assert Path(found["prompt"]).read_text("utf-8") == system_prompt(empty.workspace.rules())
    assert (found["confirmation"]["status"], test in played(empty)) == ("undecided", False)


def test_a_part_of_a_persons_name_counts_where_it_is_written_as_a_name(empty, world):
    empty.write("subjects/b.toml", 'name = "Count Basie"\ncategory = "person"\ndescription = "A."')
    world.offer("Guess Basie early.", "Count your turns, and keep count.")
    named, ordinary = optimize(empty, 2)["candidates"][1:]
    assert (named["remark"], ordinary["remark"]) == ("thrown out: it names Count Basie", None)


def test_a_cap_that_is_too_low_or_was_passed_is_said_to_be(empty, provider, world):
    said = empty.text(*OPTIMIZE, "--max-cost", 0.085, status=3)
    assert ("a candidate needs about $" in said, "No candidate beat" in said) == (True, False)
    assert provider.calls("optimizer") == []
    provider.script["optimizer"] = [chat(f"```\n{GOOD}\n```", cost=1)]
    assert "passed the budget by $0.5" in empty.text(*OPTIMIZE, "--max-cost", 0.5, status=3)


def test_every_stop_resumes_to_the_same_end_and_nothing_is_paid_for_twice(
    empty, provider, world, tmp_path
):
    world.offer(GOOD)
    straight = optimize(Place(shutil.copytree(empty.root, tmp_path / "straight")), 2)
    calls = Counter(seen.role for seen in provider.seen)
    provider.seen.clear()

    capped = optimize(empty, 2, cap=0.02, status=3)
    assert (capped["prompt"], "Raise --max-cost" in capped["stopped"]) == (None, True)
    assert capped["spent"] <= 0.02

    provider.script["optimizer"] = [Raw(402)]
    assert "the Optimizer failed" in optimize(empty, 2, status=3)["stopped"]

    process = empty.spawn(*OPTIMIZE, "--max-cost", 5, "--candidates", 2)
    provider.before = lambda seen: seen.role == "optimizer" and process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 3
    provider.before = lambda seen: None

    resumed = optimize(empty, 2)
    assert Counter(seen.role for seen in provider.seen) == calls + Counter(optimizer=1)
    assert resumed["left"] == pytest.approx(straight["left"])
    scores = [
        [candidate["score"] for candidate in found["candidates"]] for found in (resumed, straight)
    ]
    assert scores[0] == scores[1]


def test_it_stops_short_of_a_candidate_that_the_cap_could_not_finish(empty, world):
    world.offer(*(f"{IDLE} Take {n} breaths." for n in range(20)))
    states = []
    with progress.watching(states.append):
        found = harness.optimize(
            empty.root,
            "model",
            sourcing=harness.Sourcing(stand_in=True),
            limits=harness.Limits(max_cost=0.35),
        )
    assert (found.finished, found.best) == (True, 0)
    assert 2 < len(found.candidates) < 6
    assert 0 < found.left == pytest.approx(0.35 - found.spent)
    best = f"best score so far {found.candidates[0].shown}, ${found.left:.2f} left"
    assert best in [state for state in states if "best" in state][-1]


def test_an_edited_prompt_is_left_alone_and_a_damaged_search_is_not_paid_for_again(empty, world):
    world.offer(GOOD)
    first = Path(optimize(empty, 1)["prompt"])
    first.write_text("Mine.")
    assert Path(optimize(empty, 1)["prompt"]).read_text("utf-8").endswith(GOOD)
    assert first.read_text() == "Mine."
    (saved,) = (empty.root / "optimizations").iterdir()
    saved.write_text("{")
    assert saved.name in empty.text(*OPTIMIZE, "--max-cost", 5, status=2)


def test_it_refuses_what_could_not_work_before_any_call(live, provider):
    def refusal(*words):
        return " ".join(live.text(*words, status=2).split())

    capped = *OPTIMIZE, "--max-cost", 5
    assert "Add --max-cost" in refusal(*OPTIMIZE)
    assert "Add --stand-in" in refusal(*OPTIMIZE[:-1], "--max-cost", 5)
    assert "harness sweep" in refusal(*capped, "--guesser", "baseline")
    assert "harness init --pack" in refusal(*capped)
    rows = [f"S{n},thing,A thing.,{'train' if n % 2 else 'dev'}\n" for n in range(10)]
    live.write("subjects/few.csv", "".join(["name,category,description,split\n", *rows[1:]]))
    assert "harness init --pack" in refusal(*capped)
    live.write("subjects/few.csv", "".join(["name,category,description,split\n", *rows]))
    assert "[optimizer]" in refusal(*capped)
    assert provider.seen == []
    assert not (live.root / "optimizations").exists()


def refuse(provider, code, is_refused):
    """Have the server turn down the Guesser's requests for which `is_refused(text)`."""
    usual = provider.usual

    def reply(seen):
        if seen.role == "guesser" and is_refused(str(seen.messages)):
            return Raw(400, {"error": {"code": code, "message": "Not this one."}})
        return usual(seen)

    provider.usual = reply


@pytest.mark.parametrize("code", ["content_policy_violation", "context_length_exceeded"])
def test_a_candidate_that_is_refused_is_dropped_for_good(empty, provider, world, code):
    world.offer(IDLE, IDLE, GOOD)
    refuse(provider, code, lambda text: IDLE in text)
    found = optimize(empty, 3)
    _, dropped, again, _ = found["candidates"]
    assert (found["best"], dropped["score"], again["remark"]) == (3, None, "repeats 1")
    assert re.match("dropped: the Guesser failed: .*Not this one", dropped["remark"])
    provider.seen.clear()
    assert optimize(empty, 3)["candidates"] == found["candidates"]
    assert provider.seen == []
    assert empty.json("check")["unfinished"] == []


def test_a_leader_that_is_refused_later_cannot_win(empty, provider, data):
    world = Coached(empty, provider, data, subjects=30)
    world.offer(GOOD, IDLE, BAD)
    assert optimize(empty, 1)["best"] == 1
    refuse(provider, "content_policy_violation", lambda text: GOOD in text)
    found = optimize(empty, 3)
    assert (len(found["candidates"]), found["best"]) == (4, 0)
    assert found["candidates"][1]["remark"].startswith("dropped")
    provider.seen.clear()
    assert optimize(empty, 3)["candidates"] == found["candidates"]
    assert provider.seen == []


def test_a_refusal_of_the_original_stops_the_search(empty, provider, world):
    refuse(provider, "context_length_exceeded", lambda text: True)
    found = optimize(empty, 3, status=3)
    assert "Lower max_tokens" in found["stopped"]
    assert [candidate["remark"] for candidate in found["candidates"]] == [None]
