"""The task, through the real `inspect` command."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.support.coached import Coached, said
from tests.support.provider import Raw

pytestmark = pytest.mark.skipif(not find_spec("inspect_ai"), reason="needs the inspect extra")
MODEL = "openai-api/local/player"


@pytest.fixture
def inspect(empty, provider, data, tmp_path, monkeypatch):
    Coached(empty, provider, data, subjects=9, rounds=2)
    own = {"LOCAL_BASE_URL": provider.url, "LOCAL_API_KEY": "none", "INSPECT_DISPLAY": "none"}
    for name, value in (own | dict.fromkeys(("XDG_DATA_HOME", "XDG_CACHE_HOME"), tmp_path)).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(empty.root)

    def run(*words):
        command = [sys.executable, "-m", "inspect_ai", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True).stderr

    return run


def evaluate(provider, own, **options):
    """In this process, where Inspect would keep an earlier test's server unless given another."""
    import inspect_ai

    server = {"model": MODEL, "model_base_url": provider.url, "max_retries": 0}
    given = {"task_args": {"split": "dev", **own}, "display": "none"}
    return inspect_ai.eval("harness/deep20", **given, **server, **options)[0]


def last_log(place):
    return max((place.root / "logs").iterdir(), key=os.path.getmtime)


def test_it_scores_as_eval_does_and_a_retry_finishes_its_run(empty, provider, inspect):
    from inspect_ai.log import read_eval_log

    def odd_replies():
        return [said(""), None, said("{", None), None, said("No JSON."), said("{", "length")]

    provider.script["guesser"] = odd_replies()
    asked = "--guesser", "model", "--split", "dev", "--stand-in", "--jobs", 1, "--run", "direct"
    (direct,) = empty.json("eval", *asked)["runs"]
    ours = [seen.body["response_format"]["json_schema"] for seen in provider.calls("guesser")]

    provider.seen.clear()
    provider.script["guesser"] = [*odd_replies(), *[None] * 10, Raw(401)]
    options = "-T", "split=dev", "-T", "stand_in=true", "-T", "run=mine", "--max-samples", 1
    inspect("eval", "harness/deep20", "--model", MODEL, *options)
    (partial,) = empty.json("score", "mine")["runs"]
    assert partial["score"] is None
    assert 0 < partial["rounds"] < partial["planned"]
    assert provider.seen[0].body["response_format"]["json_schema"]["schema"] == ours[0]["schema"]

    output = inspect("eval-retry", last_log(empty))
    results = read_eval_log(last_log(empty), header_only=True).results
    assert results, output
    assert results.scores[0].metrics["mean"].value == pytest.approx(direct["score"])
    assert empty.transcripts("mine") == empty.transcripts("direct")
    assert direct["format_compliance"] < 1
    assert empty.json("compare", "direct", "mine")["difference"] == 0
    assert empty.json("explain", "mine")["runs"][0]["score"] == direct["score"]


def test_bad_input_is_named_before_any_call_and_a_miss_is_no_answer(empty, provider, inspect):
    from inspect_ai._util.error import PrerequisiteError

    def error(**options):
        return evaluate(provider, options, max_samples=1).error.message

    empty.run("eval", "--guesser", "g.py:guess", "--split", "test", "--stand-in", "--run", "taken")
    provider.seen.clear()
    with pytest.raises(PrerequisiteError, match='Unknown split "deb"'):
        error(split="deb")
    assert "was not made by an Env" in error(live=True, run="taken")
    assert provider.seen == []
    assert "Add -T stand_in=true" in error()
    assert [run["run"] for run in empty.json("score")["runs"]] == ["taken"]


def test_a_run_that_stops_after_its_first_epoch_has_no_score(empty, provider, inspect):
    for run, epochs in ("fewer", 1), ("more", 3):
        evaluate(provider, {"stand_in": True, "run": run}, epochs=epochs)
    runs = {run["run"]: run for run in empty.json("score")["runs"]}
    assert [runs["fewer"][key] for key in ("rounds", "planned", "score")] == [3, 6, None]
    assert (runs["more"]["rounds"], runs["more"]["planned"]) == (9, 9)


def refusal(code):
    return Raw(400, {"error": {"code": code, "message": "Not this one."}})


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (refusal("context_length_exceeded"), "(Not this one). Lower --max-tokens"),
        (refusal("content_filter"), "(Not this one). Check its guardrails"),
        (said("") | {"usage": None}, "was blank"),
        (said("(no content)") | {"usage": None}, "was blank"),
        (said("Upstream error", "error"), "did not say that the model had finished"),
        (said('```json\n{"res', "network_error"), "did not say that the model had finished"),
    ],
)
def test_a_failure_of_the_provider_is_no_move(empty, provider, inspect, reply, words):
    provider.script["guesser"] = [reply] * 50
    assert words in evaluate(provider, {"stand_in": True}, max_samples=1).error.message
    assert empty.json("score")["runs"] == []


def test_settings_are_part_of_the_guesser(empty, provider, inspect):
    def play(subject, **settings):
        own = {"stand_in": True, "run": "mine", "rounds": 1}
        return evaluate(provider, own, sample_id=subject, **settings).error

    first, second, _ = empty.workspace.subjects.in_split("dev")
    assert not play(first, temperature=0)
    assert {seen.body["max_tokens"] for seen in provider.calls("guesser")} == {32768}
    provider.seen.clear()
    for other in ({"temperature": 1}, {"temperature": 0, "extra_body": {"min_p": 0.1}}):
        assert "Choose another name" in play(second, **other).message
    assert provider.seen == []
    assert not play(second, temperature=0, max_connections=2)
    (run,) = empty.json("score")["runs"]
    assert (run["rounds"], run["guesser"].split()[:2]) == (2, [MODEL, "temperature=0.0"])


def test_a_repeated_set_finishes_its_run_and_a_repeated_eval_begins_another(
    empty, provider, inspect
):
    def rounds():
        return [(run["rounds"], run["planned"]) for run in empty.json("score")["runs"]]

    task = "harness/deep20", "--model", MODEL, "-T", "split=dev", "-T", "stand_in=true"
    once = "--log-dir", "set", "--max-samples", 1, "--retry-attempts", 1, "--no-retry-immediate"
    provider.script["guesser"] = [*[None] * 15, Raw(401)]
    inspect("eval-set", *task, *once)
    ((done, planned),) = rounds()
    assert 0 < done < planned
    output = inspect("eval-set", *task, *once)
    assert rounds() == [(6, 6)], output
    for _ in range(2):
        evaluate(provider, {"stand_in": True})
    assert rounds() == [(6, 6)] * 3
