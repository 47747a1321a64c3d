import json
import os
import threading

import openai
import pytest
import vcr
from openai.types.chat import ChatCompletion

from harness.panel.panel import LivePanel
from tests.support.provider import QUOTE, chat
from tests.support.rounds import WIN, asks, guesser_file, store

ONE = ["record", "--guesser", "model", "--run", "r", "--subject", "Einstein", "--rounds", "1"]
ROUND = "r/albert-einstein/1"


def saved_calls(place, name=ROUND):
    return json.loads((place.root / f"cassettes/{name}.http.json").read_bytes())["interactions"]


def test_thirty_concurrent_rounds_hold_only_their_own_calls(live, provider):
    together = threading.Barrier(30, timeout=60)
    provider.before = lambda seen: (
        len(seen.messages) == 2 and seen.role == "guesser" and together.wait()
    )
    subjects = [f"--subject=T-000{number}" for number in range(1, 7)]
    (run,) = live.json("record", "--guesser", "model", "--run", "r", *subjects, "--jobs", 30)[
        "runs"
    ]
    assert (run["rounds"], run["score"], len(provider.seen)) == (30, 2, 30 * 8)
    assert run["cost"]["total"] == pytest.approx(2.4)
    for played in live.workspace.store().rounds():
        requests = [call["request"] for call in saved_calls(live, played.name)]
        assert len(requests) == 8
        for request in requests:
            role = request["headers"]["x-harness-role"][0]
            assert (played.opening.token in request["body"]) == (role != "validator")
            assert (played.header.subject.name in request["body"]) == (role != "guesser")
    games = [turns for name, turns in live.transcripts("r").items() if name.startswith("garfield")]
    assert len(set(map(tuple, games))) == 5
    assert live.json("replay", "--http")["calls"] == len(provider.seen) == 240


def test_more_rounds_play_at_once_than_the_process_may_open_files_at_first(live, provider):
    pytest.importorskip("resource")
    together, provider.questions = threading.Barrier(80, timeout=60), 0
    provider.before = lambda seen: seen.role == "guesser" and together.wait()
    limit = "import resource as r; r.setrlimit(n := r.RLIMIT_NOFILE, (64, r.getrlimit(n)[1]))"
    live.write("limited/sitecustomize.py", limit)
    path = os.pathsep.join([str(live.root / "limited"), os.environ.get("PYTHONPATH", "")])
    process = live.spawn(*ONE, "--rounds", 80, "--jobs", 80, PYTHONPATH=path)
    assert process.communicate()[1] == b""
    assert (process.returncode, len(provider.calls("guesser"))) == (0, 80)


def test_stock_vcrpy_replays_our_files(live, provider):
    live.run(*ONE)
    sent = provider.seen[:]
    client = openai.OpenAI(base_url=provider.url, api_key="none", max_retries=0)
    path = str(live.root / f"cassettes/{ROUND}.http.json")
    with vcr.use_cassette(path, serializer="json", record_mode="none", match_on=["uri", "body"]):
        got = [
            client.post("/chat/completions", body=seen.body, cast_to=ChatCompletion)
            for seen in sent
        ]
    expected = [provider.usual(seen)["choices"][0]["message"]["content"] for seen in sent]
    assert [reply.choices[0].message.content for reply in got] == expected
    assert provider.seen == sent


@pytest.mark.parametrize(
    ("edition", "votes", "final"),
    [
        ("1.0", ["UNKNOWN"], "UNKNOWN"),
        ("1.0", ["NO", "NO"], "NO"),
        ("1.0", ["YES", "UNKNOWN", "NO"], "NO"),
        ("1.1", ["YES", "RATHER_YES", "RATHER_NO"], "RATHER_NO"),
    ],
)
def test_the_judge_decides_any_disagreement(live, provider, edition, votes, final):
    by_role = dict(zip(["oracle", "reviewer", "judge"], votes, strict=False))
    provider.answer = lambda seen: by_role.get(seen.role, "YES")
    live.run(*ONE, "--edition", edition)
    ruling = live.workspace.round(ROUND).turns[0].ruling
    assert ([vote.answer for vote in ruling.votes], ruling.answer) == (votes, final)
    assert len(ruling.evidence) == (final != "UNKNOWN")


def test_roles_are_blind(live, provider):
    provider.answer = lambda seen: "NO" if seen.role == "reviewer" else "YES"
    live.run(*ONE)
    for seen in provider.calls("guesser"):
        assert not any(
            secret in json.dumps(seen.body) for secret in ("Einstein", "relativity", QUOTE)
        )
    reviews = provider.calls("reviewer", "judge")
    assert len(reviews) == 4
    for seen in reviews:
        assert (len(seen.messages), list(seen.brief)) == (2, ["subject", "evidence", "question"])
        assert not any(word in json.dumps(seen.brief) for word in ("YES", "NO", "thinks"))
        assert "tools" not in seen.body


@pytest.mark.parametrize(
    ("research", "path", "tool", "confirmed"),
    [
        ("openrouter", "/v1/chat/completions", "openrouter:web_search", "quote_found"),
        ("openai", "/v1/responses", "web_search", "address_found"),
        ("notes", "/v1/chat/completions", None, "quote_found"),
    ],
)
def test_each_kind_of_research(live, provider, research, path, tool, confirmed):
    live.write("harness.toml", provider.config(research))
    live.run(*ONE)
    seen = provider.calls("oracle")[0]
    assert (seen.path, seen.body.get("tools", [{}])[0].get("type")) == (path, tool)
    assert live.sql("SELECT DISTINCT confirmed FROM evidence") == [(confirmed,)]
    assert live.json("replay", "--http")["calls"] == 8


def test_each_role_has_its_own_settings(live, provider):
    judge = (
        f'[reviewer]\nbase_url = "{provider.url}"\nmodel = "reviewer-1"\napi = "openai"\n'
        'effort = "low"\nmax_tokens = 99\nextra = { temperature = 0.5 }\nprompt = "mine.txt"\n'
    )
    live.write(
        "harness.toml", provider.config(oracle='effort = "high"', guesser="seed = true") + judge
    )
    live.write("mine.txt", "Review with $care.")
    live.run(*ONE)
    guesser, oracle, reviewer = provider.seen[:3]
    assert (guesser.body["seed"], oracle.body["reasoning"]) == (1615880776, {"effort": "high"})
    assert reviewer.messages[0]["content"] == "Review with $care."
    wanted = {"model": "reviewer-1", "reasoning_effort": "low", "max_completion_tokens": 99}
    assert (wanted | {"temperature": 0.5}).items() <= reviewer.body.items()
    assert provider.key not in reviewer.headers["authorization"]
    assert guesser.body["response_format"]["json_schema"]["strict"] is True


def test_a_growing_workspace_changes_no_request(live, provider):
    store(live, [*asks(("Alive?", "NO")), WIN])
    live.write("harness.toml", provider.config("notes", "recorded_evidence = true"))
    live.run(*ONE)
    assert "A fact." in provider.calls("oracle")[0].brief["passages"].values()
    live.edit("subjects/albert-einstein.toml", "Ulm", "Bonn")
    (live.root / "cassettes/a/albert-einstein/1.jsonl").unlink()
    assert live.json("replay", "--http")["calls"] == 8


def test_http_replay_shows_the_changed_line_with_no_key_or_server(live, provider, monkeypatch):
    live.write("harness.toml", provider.config(oracle='prompt = "oracle.txt"'))
    live.write("oracle.txt", "Be fair.\nBe brief.")
    live.run(*ONE)
    monkeypatch.delenv("TEST_KEY")
    connections = provider.connections
    live.run("replay", "--http")
    live.write("oracle.txt", "Be fair.\nBe thorough.")
    (found,) = live.json("replay", "--http", status=1)["diverged"]
    assert (found["round"], found["turn"], found["role"]) == (ROUND, 1, "oracle")
    assert '-Be brief.",\n+Be thorough.",' in found["diff"]
    assert provider.connections == connections


def test_http_replay_parses_the_saved_replies_again(live):
    live.run(*ONE)
    live.edit(f"cassettes/{ROUND}.http.json", 'YES\\\\\\"}', 'UNKNOWN\\\\\\"}')
    (found,) = live.json("replay", "--http", status=1)["diverged"]
    assert (found["role"], found["expected"], found["got"]) == ("validator", "YES", "UNKNOWN")


@pytest.mark.parametrize(
    ("replies", "violation"),
    [
        ([chat("", "length")], "output_limit_exceeded"),
        ([chat("I wonder.")], "invalid_json"),
        ([chat(None, refusal="No."), chat("")], "empty_output"),
        ([chat("{", "content_filter")] * 2, "incomplete_output"),
        ([chat(""), None], None),
    ],
)
def test_a_guessers_bad_output_is_scored(live, provider, replies, violation):
    provider.script["guesser"] = replies[:]
    (run,) = live.json(*ONE)["runs"]
    played = live.workspace.round(ROUND)
    assert (played.turns[0].violation, run["score"]) == (violation, 3 if violation else 2)
    assert played.replies[0].cost == pytest.approx(0.01 * len(replies))
    live.run("replay", "--http")


def test_a_guesser_can_have_an_imported_runs_prompt(live, provider, data):
    run = "BX-20260728-official-M0001-010"
    live.run("import", data / f"deep20bench/published/runs/{run}/subjects/T-0002")
    assert "ours stands in" in live.text(*ONE, "--prompt-from", run)
    live.run("import", data / f"deep20bench/raw/runs/M-0001/{run}/subjects/T-0002")
    provider.script["guesser"] = [chat("?")]
    assert "stands in" not in live.text(*ONE, "--run", "again", "--prompt-from", run)
    theirs = live.workspace.round(f"{run}/T-0002/2").header.guesser
    sent = [message["content"] for message in provider.calls("guesser")[-1].messages]
    assert (sent[0], sent[2]) == (theirs.prompt, theirs.format_error)


def test_a_python_guessers_crash_is_shown_and_resumable(live, provider):
    spec = guesser_file(live, "Alive?", "Male?")
    live.edit("guesser.py", "    return", "    1 / (1 - len(view.history))\n    return")
    output = live.text(*ONE, "--guesser", spec, status=3)
    assert 'guesser.py", line 5' in output
    assert "ZeroDivisionError" in output
    guesser_file(live, "Alive?", "Male?")
    (run,) = live.json(*ONE, "--guesser", spec)["runs"]
    assert (run["score"], len(provider.calls("oracle"))) == (2, 2)
    assert (run["cost"]["guesser"], run["cost"]["questions"]) == (None, 0.04)


def test_an_async_guesser_may_return_raw_text_and_print(live):
    source = "async def guess(view):\n    print(view.messages[1])\n    return 'nonsense'\n"
    live.write("talks.py", source)
    (run,) = live.json(*ONE, "--guesser", "talks:guess")["runs"]
    assert (run["score"], run["format_compliance"]) == (51, 0)


@pytest.mark.skipif("HARNESS_TEST_SERVER" not in os.environ, reason="set HARNESS_TEST_SERVER")
def test_a_short_round_against_a_real_local_server(empty):
    model = os.environ.get("HARNESS_TEST_MODEL", "local")
    server = f'base_url = "{os.environ["HARNESS_TEST_SERVER"]}"\nmodel = "{model}"\n'
    server += "max_tokens = 300\ntimeout = 600\n"
    edition = '[editions.short]\nlimit = 2\nsubjects = ["moon"]\nrounds = 1\n'
    empty.write("harness.toml", f"{edition}[oracle]\n{server}[guessers.local]\n{server}")
    (run,) = empty.json("record", "--guesser", "local", "--run", "r", "--edition", "short")["runs"]
    played = empty.workspace.round("r/moon/1")
    rulings = [ruling for _, _, ruling in played.ruled()]
    assert (run["rounds"], played.turns[0].violation) == (1, None)
    assert all(ruling.rationale and ruling.model == model for ruling in rulings)
    calls = len(played.replies) + sum(len(ruling.votes) for ruling in rulings)
    assert empty.json("replay", "--http")["calls"] >= calls > len(played.replies)


@pytest.mark.parametrize("more", [1, 5])
def test_rounds_that_are_added_during_a_trial_change_no_trial(live, provider, monkeypatch, more):
    monkeypatch.setattr("harness.panel.panel.FAN_OUT", 2)
    panels, expect = [], LivePanel.expect
    monkeypatch.setattr(LivePanel, "expect", lambda *both: panels.append(both[0]) or expect(*both))
    provider.before = lambda seen: expect(panels[0], more)
    live.run(*ONE, "--rounds", 2)
    trials = [seen.role for seen in provider.seen[:5]]
    assert trials == ["oracle", "reviewer", "judge", "validator", "guesser"]
