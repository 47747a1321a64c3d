"""A function's or a program's own model calls are saved, counted, capped and served again."""

import asyncio
import json
import shlex
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import httpx2
import openai
import pytest

import harness
from harness import Ask, Guess, HarnessError, Limits, Sourcing
from harness.gateway.requests import MAX_REQUEST_BYTES
from harness.guessers.program import MAX_MEMORY_BYTES
from tests.support import thinker
from tests.support.provider import Raw, chat
from tests.support.thinker import thoughts

EVAL = "eval", "--guesser", "g.py:guess", "--stand-in"
WIN = Guess("Einstein", "A physicist")
HELLO = {"model": "thinker", "messages": [{"role": "user", "content": "Hello"}]}


@pytest.fixture
def place(live, provider):
    return thinker.set_up(live, provider)


def play(place, guesser, run=None, **options):
    options = {"subjects": ["Item0"], "sourcing": Sourcing(stand_in=True)} | options
    return harness.evaluate(place.root, guesser, run, **options)


def during_a_move(place, work):
    """What `work(view)` gives, or the exception that it raises."""
    found = []

    def guess(view):
        try:
            found.append(work(view))
        except Exception as error:
            found.append(error)
        return WIN

    play(place, guess, f"run{len(place.workspace.store().runs())}")
    return found[0]


def test_calls_are_counted_and_a_repeat_needs_no_key_and_no_server(place, provider, monkeypatch):
    first = place.json(*EVAL)
    assert (first["runs"][0]["cost"]["guesser"], first["spent"]) == (0.06, 0.06)
    assert "not included" not in place.text(*EVAL, "--run", "other")
    assert {seen.headers["authorization"] for seen in thoughts(provider)} == {
        f"Bearer {provider.key}"
    }
    monkeypatch.delenv("TEST_KEY")
    provider.seen.clear()
    again = place.run(*EVAL, "--json")
    assert (json.loads(again.stdout)["runs"], again.stderr) == (first["runs"], "")
    assert provider.seen == []
    assert "Set the variable TEST_KEY" in place.text(*EVAL, "--param", "turns=3", status=2)


def test_an_edit_to_the_end_pays_only_for_the_end(place, provider):
    place.run(*EVAL, "--param", "turns=5")
    place.edit("g.py", "< turns", "< turns + 1")
    result = place.json(*EVAL, "--param", "turns=5")
    assert (result["calls_taken"], len(thoughts(provider)), result["spent"]) == (12, 14, 0.02)
    assert result["runs"][0]["cost"]["guesser"] == 0.14


def test_variants_that_play_at_once_pay_for_the_longest(place, provider):
    provider.before = lambda seen: time.sleep(0.01)
    place.run("sweep", *EVAL[1:], "--param", "turns=3,4,5,6", "--rounds", 1)
    assert len(thoughts(provider)) == 2 * 7
    assert place.json("runs")["runs"][0]["cost"] == 0.14


def test_equal_requests_are_samples_that_come_back_in_their_order(place, provider):
    async def guess(view):
        create = view.async_client.chat.completions.create
        replies = await asyncio.gather(*(create(**HELLO) for _ in range(8)))
        said = [reply.choices[0].message.content for reply in replies]
        return Guess(WIN.name, WIN.description, memory=said)

    runs = {play(place, guess).runs[0].run for _ in range(3)}
    memory = place.workspace.round(runs.pop()).replies[0].memory
    assert (runs, len(set(memory)), len(thoughts(provider))) == (set(), 8, 8)


def test_an_async_call_keeps_its_own_timeout(place, provider):
    gave_up = threading.Event()
    provider.before = lambda seen: gave_up.wait(30)

    async def guess(view):
        try:
            await view.async_client.chat.completions.create(**HELLO, timeout=0.2)
        except openai.APITimeoutError:
            gave_up.set()
        return WIN

    assert play(place, guess).finished
    assert gave_up.is_set()


def test_threads_a_loop_of_its_own_and_a_blocking_coroutine_all_work(place, provider):
    def threads(view):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: view.client.chat.completions.create(**HELLO), range(4)))
        for _ in range(2):
            asyncio.run(view.async_client.chat.completions.create(**HELLO))
        return WIN

    async def blocking(view):
        with view.client as client:
            client.chat.completions.create(**HELLO)
        return WIN

    costs = [play(place, g, g.__name__).runs[0].cost.guesser for g in (threads, blocking)]
    assert costs == [0.06, 0.01]


@pytest.mark.parametrize("fault", ["cap", "provider"])
def test_a_guesser_that_catches_the_error_is_paused_all_the_same(place, provider, fault):
    def guess(view):
        try:
            for _ in range(5):
                view.client.chat.completions.create(**HELLO)
        except openai.APIError:
            pass
        return WIN

    provider.script["optimizer"] = [None, Raw(500), Raw(500)] if fault == "provider" else []
    result = play(place, guess, limits=Limits(0.03 if fault == "cap" else None))
    played = place.workspace.round(result.runs[0].run)
    assert (played.replies, played.pause.reason) == ([], "budget" if fault == "cap" else fault)
    assert play(place, guess).runs[0].cost.guesser == 0.05
    assert len(thoughts(provider)) == (5 if fault == "cap" else 7)


def test_a_call_still_in_flight_when_the_move_returns_is_saved(place, provider):
    sent = []
    provider.before = lambda seen: (sent.append(seen), time.sleep(0.1))

    def guess(view):
        ThreadPoolExecutor(1).submit(view.client.chat.completions.create, **HELLO)
        while not sent:
            time.sleep(0.001)
        return WIN

    assert play(place, guess).runs[0].cost.guesser == 0.01


def test_the_tables_settings_are_defaults_and_the_rest_passes_through(live, provider):
    place = thinker.set_up(live, provider, settings='effort = "low"\ntemperature = 0.5')
    tools = [{"type": "function", "function": {"name": "look", "parameters": {}}}]
    own = {"tools": tools, "n": 2, "logprobs": True, "temperature": 1, "max_completion_tokens": 9}
    call = {"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    provider.script["optimizer"] = [chat(None, tool_calls=[call])]
    reply = during_a_move(place, lambda view: view.client.chat.completions.create(**HELLO, **own))
    assert reply.choices[0].message.tool_calls[0].function.name == "look"
    assert thoughts(provider)[0].body == HELLO | own | {
        "model": "thinker-1",
        "reasoning_effort": "low",
    }


def test_responses_and_embeddings_are_priced(live, provider):
    place = thinker.set_up(live, provider, settings="prices = { input = 10, output = 100 }")
    message = {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]}
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm"}]}
    usage = {"input_tokens": 1000, "output_tokens": 100}
    provider.script["optimizer"] = [
        {"status": "completed", "output": [thought, message], "usage": usage},
        {"data": [{"embedding": [0.5, 1.0], "index": 0}], "usage": {"prompt_tokens": 1000}},
    ]

    def work(view):
        with view.client.responses.stream(model="thinker", input="Hello") as stream:
            deltas = [event.delta for event in stream if event.type.endswith("text.delta")]
            said = stream.get_final_response().output_text
        return deltas, said, view.client.embeddings.create(model="thinker", input="Hi").data[0]

    deltas, said, embedded = during_a_move(place, work)
    assert (deltas, said, embedded.embedding) == (["Hi"], "Hi", [0.5, 1])
    assert [seen.path for seen in thoughts(provider)] == ["/v1/responses", "/v1/embeddings"]
    assert place.json("score")["runs"][0]["cost"]["guesser"] == 0.03
    assert place.sql("SELECT reasoning, cost FROM guesser_calls") == [("Hmm", 0.02), (None, 0.01)]


def test_a_streamed_chat_gets_the_whole_reply(place, provider):
    def work(view):
        with view.client.chat.completions.stream(**HELLO) as stream:
            return stream.get_final_completion().choices[0].message.content

    assert during_a_move(place, work) == "thought 0"
    assert "stream" not in thoughts(provider)[0].body


@pytest.mark.parametrize(
    ("request_", "said"),
    [
        ({"model": "oracle-1"}, "table of harness.toml: model, thinker."),
        ({"model": "oracle"}, 'Unknown model "oracle"'),
        ({"extra_body": {"models": ["oracle-1"]}}, "cannot set models"),
        ({"extra_body": {"api_base": "http://127.0.0.1:9"}}, "cannot set api_base"),
        ({"user": "x" * MAX_REQUEST_BYTES}, "over the limit of 4 MB"),
    ],
)
def test_a_request_that_cannot_be_passed_on_is_refused(place, provider, request_, said):
    def work(view):
        return view.client.chat.completions.create(**HELLO | request_)

    assert said in during_a_move(place, work).body["message"]
    assert thoughts(provider) == []


def test_a_key_is_good_for_its_move_only(place, provider):
    url, key = during_a_move(place, lambda view: (view.base_url, view.api_key))
    assert url.startswith("http://127.0.0.1:")
    for headers in ({}, {"authorization": f"Bearer {key}"}, {"authorization": "Bearer none"}):
        reply = httpx2.post(f"{url}/chat/completions", json=HELLO, headers=headers, trust_env=False)
        assert reply.status_code == 401
    assert thoughts(provider) == []


def test_no_key_reaches_the_guesser_or_a_file(place, provider):
    provider.script["optimizer"] = [chat(f"Your key is {provider.key}")]
    told = []

    def guess(view):
        messages = [{"role": "user", "content": f"{view.api_key} {provider.key}"}]
        reply = view.client.chat.completions.create(model="thinker", messages=messages)
        told.extend([view.api_key, reply.choices[0].message.content])
        return Guess(WIN.name, WIN.description, memory=[view.api_key, provider.key])

    play(place, guess)
    stored = str(place.files("cassettes"))
    assert (told[0] in stored, provider.key in stored + told[1]) == (False, False)


def test_a_token_for_a_tools_server_is_sent_but_not_saved(place, provider, monkeypatch):
    monkeypatch.setenv("TOOLS_TOKEN", token := "made-up-0123456789-token")
    tools = [{"type": "mcp", "authorization": token}]
    during_a_move(place, lambda view: view.client.chat.completions.create(**HELLO, tools=tools))
    assert thoughts(provider)[0].body["tools"] == tools
    assert token not in str(place.files("cassettes"))


def test_a_reply_that_echoes_the_user_changes_no_later_request(place, provider):
    place.edit("g.py", 'model="thinker",', 'model="thinker", user="experiment-7",')
    provider.script["optimizer"] = [chat("Hm") | {"user": "experiment-7"}]
    assert [place.json(*EVAL)["calls"] for _ in range(2)][1] == 0


@pytest.mark.parametrize("cost", [0.05, None])
def test_a_cheap_model_makes_no_room_under_the_cap_for_a_dear_one(place, provider, cost):
    async def guess(view):
        create = view.async_client.chat.completions.create
        await create(**HELLO)
        await asyncio.gather(*(create(**HELLO | {"model": "model"}) for _ in range(20)))
        return WIN

    provider.script["optimizer"] = [chat("Hm", cost=0.0001), *[chat("Hm", cost=cost)] * 20]
    with nullcontext() if cost else pytest.raises(HarnessError, match="the calls to model"):
        play(place, guess, limits=Limits(0.25))
    assert len(provider.seen) == 1 + (4 if cost else 1)


def test_resume_is_refused_once_a_called_table_names_another_model(place):
    place.run(*EVAL, "--run", "r", "--max-cost", 0.03, status=3)
    place.edit("harness.toml", "guesser-1", "guesser-2")
    place.run(*EVAL, "--run", "r", "--resume", "--max-cost", 0.04, status=3)
    place.edit("harness.toml", "thinker-1", "thinker-2")
    assert "[guessers.thinker]" in place.text(*EVAL, "--run", "r", "--resume", status=2)


def test_a_renamed_table_prices_the_calls_that_it_takes_over(live, provider):
    place = thinker.set_up(live, provider, settings="prices = { input = 10, output = 0 }")
    provider.script["optimizer"] = [chat("Hm", cost=None)] * 6
    place.run(*EVAL)
    place.edit("harness.toml", "guessers.thinker", "guessers.sage")
    place.edit("g.py", '"thinker"', '"sage"')
    assert place.json(*EVAL)["runs"][0]["cost"]["guesser"] == 0.06


def test_a_prompt_that_holds_the_time_gets_no_second_bill(place, provider):
    place.edit("g.py", "{view.turn}.", "{__import__('time').ctime()}.")
    place.run(*EVAL)
    time.sleep(1)
    said = place.text(*EVAL, status=2)
    assert "holds the time" in said
    assert '"content": "Think, at turn' in said
    assert len(thoughts(provider)) == 6


def test_an_edit_to_a_prompt_file_is_told_before_it_is_paid_for(place, provider):
    place.edit("g.py", '{view.turn}."', '{view.turn}." + open(__file__ + ".txt").read()')
    for text in ("Be bold.", "Be careful."):
        place.write("g.py.txt", text)
        done = place.run(*EVAL)
    assert "paid for anew" in done.stderr
    assert len(thoughts(provider)) == 12


def test_the_spend_line_says_when_it_leaves_the_guesser_out(place):
    place.write("g.py", "from harness import Guess\ndef guess(view): return Guess('It', 'A')")
    assert "by itself is not included" in place.text(*EVAL)


def test_a_move_without_calls_costs_nothing_where_others_have_some(place):
    def guess(view):
        if view.turn == 2 and view.opening.number == 1:
            view.client.chat.completions.create(**HELLO)
        return WIN if view.turn == 3 else Ask(f"Is it over {view.turn} kg?")

    assert play(place, guess, rounds=2).runs[0].cost.guesser == 0.01


def test_show_sql_and_explain_give_a_moves_calls_reasoning_and_memory(place):
    place.run(*EVAL, "--run", "r", "--jobs", 1)
    shown = place.text("show", "r/item0/1#2", "--raw")
    for text in ("user: Think, at turn 2.", "Let me see.", '["thought 0", "thought 1"]', "$0.01"):
        assert text in shown
    assert "at turn 1" not in shown
    assert place.sql(
        "SELECT reply, reasoning, memory FROM guesser_calls JOIN replies USING (round, turn) "
        "WHERE round = 'r/item0/1' AND turn = 1"
    ) == [("thought 0", "Let me see.", '["thought 0"]')]
    turn = place.json("explain")["runs"][0]["for_a_turn"]
    assert turn == {"input_tokens": 1000, "output_tokens": 100, "cost": 0.01, "calls": 1}


def test_a_test_is_served_the_rounds_calls_and_told_how_to_record_others(place, provider):
    place.run(*EVAL[:3], "--live", "--run", "r")
    paid = len(provider.seen)
    harness.Rehearsal(place.root)("g.py:guess", "r/item0/1").assert_unchanged()
    place.edit("g.py", "{view.turn}.", "{view.turn}{'!' if view.turn > 2 else '.'}")
    with pytest.raises(HarnessError) as failure:
        harness.Rehearsal(place.root)("g.py:guess", "r/item0/1")
    lines = str(failure.value).splitlines()
    assert [line[0] for line in lines if "Think, at turn 3" in line] == ["-", "+"]
    assert len(provider.seen) == paid
    place.run(*shlex.split(next(line for line in lines if "harness -C" in line))[3:])
    assert len(provider.seen) == paid + 1
    assert harness.Rehearsal(place.root)("g.py:guess", "r-2/item0/1").solved


def test_a_probe_pays_once(place, provider):
    place.run(*EVAL[:3], "--live", "--run", "r")
    calls = [place.json("probe", *EVAL[1:3], "--from", "r")["calls"] for _ in range(2)]
    assert calls == [6, 0]


PROGRAM = """
import json, sys, urllib.request
for line in sys.stdin:
    view = json.loads(line)
    body = json.dumps({"model": "thinker", "messages": [{"role": "user", "content": "Hi"}]})
    key = {"authorization": "Bearer " + view["api_key"]}
    request = urllib.request.Request(view["base_url"] + "/chat/completions", body.encode(), key)
    said = json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
    move = {"action": "GUESS", "question": None, "name": "Einstein", "description": "A physicist"}
    if not view["memory"]:
        move = {"action": "ASK", "question": "Is it big?", "name": None, "description": None}
    print(json.dumps({"result": move, "memory": {"z": said, "a": view["memory"]}}))
"""


def test_a_program_calls_and_remembers_and_is_not_timed_while_it_waits(place, provider):
    place.write("program.py", PROGRAM)
    place.edit("harness.toml", "edition =", "command_timeout = 2\nedition =")
    provider.script["optimizer"] = [lambda seen: time.sleep(2.5) or chat("slow")]
    command = f"cmd:{shlex.quote(sys.executable)} program.py"
    (run,) = play(place, command).runs
    assert (run.score, run.cost.guesser, run.format_compliance) == (1, 0.02, 1)
    memory = place.workspace.round(run.run).replies[-1].memory
    assert json.dumps(memory) == '{"z": "thought 0", "a": {"z": "slow", "a": null}}'
    assert (play(place, command).runs[0].run, len(thoughts(provider))) == (run.run, 2)


class TestMemory:
    def test_it_outlasts_a_resume_a_move_without_any_and_a_change_in_place(self, place):
        seen, is_broken = {}, [True]

        def guess(view):
            seen[view.turn] = json.dumps(view.memory)
            if view.turn == 1:
                return Ask("Is it big?", memory={1: (0.5,)})
            view.memory.clear()
            if view.turn == 3 and is_broken:
                raise RuntimeError
            return WIN if view.turn == 3 else "nonsense"

        play(place, guess, "r")
        is_broken.clear()
        assert play(place, guess, "r", resume=True).runs[0].score == 2
        assert seen == {1: "null", 2: '{"1": [0.5]}', 3: '{"1": [0.5]}'}

    @pytest.mark.parametrize(
        ("memory", "said"),
        [({1}, "holds a set"), (float("nan"), "plain JSON"), ("x" * MAX_MEMORY_BYTES, "256 KB")],
        ids=["set", "nan", "long"],
    )
    def test_what_cannot_be_kept_pauses_the_round(self, place, memory, said):
        (why,) = play(place, lambda view: Ask("Is it big?", memory=memory)).paused
        assert said in why

    def test_another_memory_makes_another_guesser(self, place):
        place.run(*EVAL, "--run", "r")
        place.edit("g.py", "memory = [", "memory = [1, ")
        assert "another memory" in place.text(*EVAL, "--run", "r", status=2)

    def test_only_the_guesser_that_played_a_round_has_its_memory_in_a_fork(self, place):
        place.run(*EVAL, "--run", "r")
        place.write("other.py", thinker.GUESSER)
        lengths = []
        for file in ("g.py", "other.py"):
            fork = "fork", "r/item0/1", "--turn", 2, "--answer", "NO", "--times", 1
            result = place.json(*fork, "--guesser", f"{file}:guess", "--stand-in")
            lengths.append(len(place.workspace.round(result["runs"][0]["run"]).replies[-1].memory))
        assert lengths == [3, 1]

    def test_a_probe_gives_it_to_its_owner_alone(self, place):
        def owner(view):
            seen.append(view.memory)
            return WIN if view.turn == 2 else Ask("Is it big?", memory="mine")

        seen = []
        play(place, owner, "r")
        seen.clear()
        for guesser in (owner, lambda view: owner(view)):
            harness.probe(place.root, guesser, runs=["r"])
        assert seen == [None, "mine", None, None]

    def test_an_env_keeps_it_and_has_no_client(self, place):
        with harness.Env(place.root, Sourcing(stand_in=True)) as env:
            env.reset("Item0")
            view = env.step(Ask("Is it big?", memory={"a": 1})).view
        assert view.memory == {"a": 1}
        with pytest.raises(HarnessError, match="in an Env"):
            _ = view.client
