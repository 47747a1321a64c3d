"""`harness.ask` as another runner calls it: once for every question, from many threads."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import harness
from harness.engine.session import Session
from harness.panel.panel import LivePanel

LIVE = harness.Sourcing(live=True)


def answer(place, question, sourcing=None, subject="Moon"):
    result = harness.ask(place.root, [(subject, question)], sourcing)
    assert (result.problems, result.notes) == ([], [])
    return result.answers[0].answer


def test_threads_get_what_one_call_gets_while_the_index_is_built(starter):
    asked = starter.sql("SELECT subject, question FROM rulings")
    expected = [said.answer for said in harness.ask(starter.root, asked).answers]
    assert {"YES", "NO"} <= set(expected)
    copy = type(starter)(shutil.copytree(starter.root, starter.root.with_name("copy")))
    shutil.rmtree(copy.root / ".harness")
    with ThreadPoolExecutor(16) as threads:
        found = threads.map(lambda pair: answer(copy, pair[1], subject=pair[0]), asked)
    assert list(found) == expected


def test_threads_that_miss_on_one_question_pay_once(live, provider):
    provider.answer = lambda seen: "YES" if "2" in seen.brief["question"] else "NO"
    questions = [f"Has it {number % 4} craters?" for number in range(32)]
    with ThreadPoolExecutor(16) as threads:
        found = list(threads.map(lambda question: answer(live, question, LIVE), questions))
    assert found == ["NO", "NO", "YES", "NO"] * 8
    assert len(provider.calls("oracle")) == 4
    assert live.json("replay", "--http")["calls"] == 8


def test_calls_of_one_process_share_a_log_that_nobody_else_has_touched(live):
    def logs():
        return list(live.root.glob("cassettes/asked/moon/*.jsonl"))

    for colour in ("red", "blue", "grey"):
        answer(live, f"Is it {colour}?", LIVE)
    assert len(logs()) == 1
    shutil.rmtree(live.root / "cassettes")
    answer(live, "Is it green?", LIVE)
    live.edit("harness.toml", '"openrouter"', '"notes"')
    answer(live, "Is it pink?", LIVE)
    assert len(logs()) == 2
    assert live.json("replay", "--http")["calls"] == 4


def test_a_call_that_takes_over_the_log_of_its_own_answer_pays_nothing(live, provider, monkeypatch):
    logged = Session.logged

    def overtaken(session, sources):
        """Another thread rules on the question after this call has loaded its pools."""
        monkeypatch.setattr(Session, "logged", logged)
        answer(live, "Is it red?", LIVE)
        return logged(session, sources)

    monkeypatch.setattr(Session, "logged", overtaken)
    assert answer(live, "Is it red?", LIVE) == "YES"
    assert len(provider.calls("oracle")) == 1


def test_a_recorded_answer_sets_up_no_panel(live, monkeypatch):
    answer(live, "Is it red?", LIVE)
    monkeypatch.setattr(LivePanel, "__init__", None)
    assert answer(live, "Is it red?", LIVE) == "YES"
