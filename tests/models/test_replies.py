"""What real servers do to a reply."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Ask
from harness.game.replies import render
from harness.models import completions, structured
from harness.models.failures import Failure, classify
from harness.models.schemas import GuessVerdict, QualifiedVerdict
from harness.workspace.model_config import Prices
from tests.models.test_recording import ONE, ROUND
from tests.support.provider import chat

NO = '{"rationale": "It is {not} him.", "answer": "NO"}'
YES = '{"rationale": "A draft.", "answer": "YES"}'
MOVE = render(Ask("Alive?"))


def verdict(body):
    return structured.read(completions.read(body), GuessVerdict)


@pytest.mark.parametrize(
    "body",
    [
        chat(f"```json\n{NO}\n```"),
        chat(f"\ufeffHere it is: {NO} I hope that helps {{you}}."),
        chat(f"<think>Maybe {YES}</think>\n{NO}"),
        chat(f"Maybe {YES}</think>{NO}"),
        chat(f"{NO}\n{NO}<|im_end|>"),
        chat(NO.replace("{", '{"confidence": 1, ', 1)),
        chat(NO.replace(" him", "\nhim")),
        chat("", reasoning_content=NO),
        chat(NO, reasoning=YES),
        chat([{"type": "thinking", "text": YES}, {"type": "text", "text": NO}]),
        chat(NO.replace('"NO"', '"no"')),
        chat(NO.replace('"NO"', '" No."')),
        chat(NO, "eos"),
        chat(NO, None),
    ],
)
def test_a_verdict_is_read_through_its_wrapping(body):
    assert verdict(body).answer == "NO"


@pytest.mark.parametrize(
    "body",
    [
        chat(f"{YES} No, wait: {NO}"),
        chat(f"<think>Maybe {YES}"),
        chat("", reasoning=f"Maybe {YES}, but"),
        chat(YES, "MAX_TOKENS"),
        chat(YES[:-1]),
        chat(NO.replace('"NO"', '"not sure"')),
        chat(NO.replace('"NO"', "false")),
        chat('{"a":' * 100_000),
    ],
)
def test_a_draft_or_a_doubtful_verdict_is_no_verdict(body):
    with pytest.raises(Failure):
        verdict(body)


@given(st.text(), st.sampled_from(["{}", "```json\n{}\n```", "Sure!\n{}", "<think>Hm.</think>{}"]))
def test_no_rationale_confuses_the_reading(rationale, wrapping):
    rationale += "</think> <think>"
    text = json.dumps({"rationale": rationale, "answer": "NO"})
    assert verdict(chat(wrapping.format(text))).rationale == rationale


@pytest.mark.parametrize(
    "replies",
    [
        [chat("", reasoning_content=MOVE)],
        [chat(MOVE, "eos")],
        [chat(MOVE, None)],
        [chat(MOVE, "some_new_word")],
        [chat("", reasoning=f"I will send {MOVE}")] * 2 + [chat(MOVE)],
        [chat("", None)] * 2 + [chat(MOVE)],
        [chat("") | {"usage": {"prompt_tokens": 0, "completion_tokens": 0}}] * 2 + [chat(MOVE)],
        [chat(MOVE[:20], "network_error"), chat(MOVE[:20], None), chat(MOVE)],
    ],
)
def test_a_servers_fault_is_not_scored_against_the_guesser(live, provider, replies):
    provider.script["guesser"] = replies[:]
    assert live.json(*ONE)["runs"][0]["score"] == 2
    assert live.workspace.round(ROUND).turns[0].action == Ask("Alive?")
    assert live.json("replay", "--http")["earlier_calls"] == 0


@pytest.mark.parametrize("reply", [chat(f"```json\n{MOVE}\n```"), chat("I wonder.", None)])
def test_a_guessers_reply_is_never_repaired(live, provider, reply):
    provider.script["guesser"] = [reply]
    live.run(*ONE)
    assert live.workspace.round(ROUND).turns[0].violation == "invalid_json"


def test_real_replies(data):
    if not (path := data / "faults/real-replies.json").exists():
        pytest.skip("needs faults/real-replies.json in HARNESS_TEST_DATA")
    native, cited, limited, gemini, responses = (
        one["body"] for one in json.loads(path.read_bytes())
    )
    assert [completions.read(body).searched for body in (native, cited, responses)] == [True] * 3
    assert (completions.cost(native, None), completions.usage_of(native).backend) == (
        0.0133176,
        "OpenAI",
    )
    assert len(completions.read(cited).retrieved) == 5
    assert "rate-limited upstream" in str(classify(429, limited, {}))
    assert completions.cost(gemini, Prices(input=1, output=10)) == pytest.approx(775e-6)


def test_a_verdict_is_read_in_any_letter_case():
    said = {"evidence": ["1"], "basis": "Evidence", "rationale": "so", "answer": "Rather yes"}
    read = structured.read(completions.read(chat(json.dumps(said))), QualifiedVerdict)
    assert dict(read) == said | {"evidence": [1], "basis": "evidence", "answer": "RATHER_YES"}


@pytest.mark.parametrize(
    ("finish", "complaint"),
    [("content_filter: PROHIBITED_CONTENT", "filter"), ("SPII", "filter"), ("length", "cut off")],
)
def test_a_reply_with_no_message_is_judged_by_how_it_ended(finish, complaint):
    with pytest.raises(Failure, match=complaint):
        verdict({"choices": [{"finish_reason": finish}]})
